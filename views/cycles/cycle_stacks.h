/* The cycle stacks of one store: of the whole run, and of each track, rank or scope. */
#ifndef VIEWS_CYCLES_CYCLE_STACKS_H
#define VIEWS_CYCLES_CYCLE_STACKS_H

#include "store/writer.h"
#include "views/cycles/cycle_stack.h"
#include "views/data/cores.h"
#include "views/data/query.h"

enum cycle_stack_grouping {
    STACKS_BY_TRACK,
    STACKS_BY_PROCESS,
    STACKS_BY_SCOPE, /* the innermost user scope, including the libraries that it calls */
    STACKS_BY_CALL   /* the same, with a row of its own for each call that is no computation */
};

/* The names of all but the last, then NULL. They are what --by takes, so they never change. */
extern const char *const cycle_stack_grouping_names[];

/* Shown when the total is 0 and no note explains why. */
#define NOTHING_RUNS "Nothing runs in this range, scope and choice of tracks."

struct cycle_stack_row {
    struct cycle_stack stack;
    uint64_t key;       /* the same for the same row of any query on this store */
    track_id track;     /* the first track that contributes */
    context_id context; /* by scope or call: the first one; 0 outside every scope */
    site_id call;       /* by call; 0 for the scope's exclusive time */
    site_id call_site;  /* that call's site in the user's code, if known */

    uint64_t processor_time; /* 0 if not known; a scope's is its share of its tracks' */
    struct core_set cores;   /* that a track or process was allowed */

    /* Useful work (part 0): the busiest track's, and the running total of `last_track`. */
    uint64_t most_work;
    uint64_t work_of_last;
    track_id last_track;
};

struct cycle_stacks {
    struct cycle_stack_scheme scheme;
    struct cycle_stack all;
    VEC(struct cycle_stack_row) rows; /* tracks and processes in order, and scopes largest first */
    struct bytes notes;               /* lines of text: what is left out, or why there is nothing */
    bool has_estimated_waits;
    uint64_t processor_time; /* of all; 0 if not known */
};

/* The basis of a store's cycle stacks. It reads only the tables. */
enum cycle_stack_basis cycle_stacks_basis(const struct model *model);

/* Fails, saying why, if latencies are given but do not match the store's cache levels. */
bool cycle_stacks_check_latencies(const struct model *model, const struct latencies *latencies,
                                  struct error *error);

/* Uses the query's range, tracks, event, scope and latencies. Free the result. */
struct cycle_stacks cycle_stacks_compute(struct store *store, const struct query *query,
                                         enum cycle_stack_grouping grouping);
void cycle_stacks_free(struct cycle_stacks *stacks);

/* Stores those of the whole run by track, where they come from times or samples. */
void cycle_stacks_write_rankings(struct store_writer *writer, struct rankings *rankings);

/*
 * The row of the scope whose work is spread least evenly over `threads`: it keeps the others
 * waiting or idle longest. NULL if there is none.
 */
const struct cycle_stack_row *cycle_stacks_most_imbalanced(const struct cycle_stacks *stacks,
                                                           uint64_t threads);

/* "rank 3", "rank 3 worker" or "worker": the shortest that identifies the track. */
struct label cycle_stacks_track_label(const struct model *model, track_id track);

/* The innermost enclosing context in the user's code, or else the outermost context. */
context_id cycle_stacks_own_scope(const struct model *model, context_id context);

#endif
