/* The interface of each basis: it defines the parts, and adds amounts by track and context. */
#ifndef VIEWS_CYCLES_GATHER_H
#define VIEWS_CYCLES_GATHER_H

#include "store/activity.h"
#include "views/cycles/cycle_stacks.h"
#include "views/data/true_time.h"

struct gatherer {
    struct store *store;
    const struct model *model;
    const struct query *query;
    enum cycle_stack_grouping grouping;
    struct cycle_stacks *stacks;
    const struct context_activity *context_activities; /* by context */
    struct true_time true_time;                        /* set by gather_timed() */
    bool *in_scope;                /* by context; NULL if the query names no scope */
    context_id *own_scopes;        /* by context: a cache of cycle_stacks_own_scope() */
    struct map row_of_key;         /* row + 1 */
    struct scheduling *scheduling; /* while it is set, gather() leaves its amounts to that */
};

/* The scheme must be complete first. Add one track's amounts consecutively, for `most_work`. */
void gather(struct gatherer *gatherer, track_id track, context_id context, size_t part,
            uint64_t amount);
void gather_instructions(struct gatherer *gatherer, track_id track, context_id context,
                         uint64_t count);

void gather_processor_time(struct gatherer *gatherer, track_id track, context_id context,
                           uint64_t time, const struct core_set *cores);

/*
 * descheduled.c: calls `gather_track` for each track that `is_chosen`, and moves the time in which
 * the track was ready to run to a part of its own, which it adds to the scheme.
 */
void gather_with_descheduled(struct gatherer *gatherer,
                             bool (*is_chosen)(const struct gatherer *gatherer, track_id track),
                             void (*gather_track)(struct gatherer *gatherer, track_id track));
void scheduling_hold(struct scheduling *scheduling, context_id context, size_t part,
                     uint64_t amount);

void gather_note(struct gatherer *gatherer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Gives the scheme the parts of enum activity, in its order, but for `descheduled`. */
void scheme_add_activities(struct cycle_stack_scheme *scheme);

/* Each sets the scheme's unit and parts, and gathers the chosen tracks. */
void gather_timed(struct gatherer *gatherer);
void gather_sampled(struct gatherer *gatherer);
void gather_counted(struct gatherer *gatherer);
void gather_estimated(struct gatherer *gatherer);

/* On an instruction clock: adds each scope's exclusive instructions, at one cycle each. */
void gather_instructions_as_cycles(struct gatherer *gatherer, track_id track, size_t part);

/* The event whose samples carry ready-made parts (perf stat, Sniper), or 0. */
string_id stated_parts_event(const struct model *model);

#endif
