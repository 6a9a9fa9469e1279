/*
 * The critical path: the chain of work, over threads, streams and ranks, in which each piece had to
 * end before the next could begin. Only making it shorter ends a step sooner. docs/gpus.md has the
 * rules.
 */
#ifndef VIEWS_PATH_PATH_H
#define VIEWS_PATH_PATH_H

#include "base/number.h"
#include "views/data/steps.h"

enum path_kind {
    PATH_COMPUTE,
    PATH_KERNEL,
    PATH_COMMUNICATION,
    PATH_COPY,
    PATH_LAUNCH, /* from when a device could start some work until it does */
    PATH_SYNC,
    PATH_IO,
    PATH_IDLE,
    PATH_UNKNOWN, /* the trace has only totals there, or lacks the host */
    PATH_KIND_COUNT
};

/* Some time on the path, and the stack that has the longest piece of it. */
struct path_part {
    track_id track;
    enum path_kind kind;
    context_id context;
    struct interval when; /* of a leg, all of it; else the longest piece */
    uint64_t time;
    uint64_t longest; /* piece */
    position at;      /* where that starts */
};

typedef VEC(struct path_part) path_parts;

struct path {
    struct interval when;
    path_parts scopes; /* by track, kind and place; the longest first */
    path_parts legs;   /* the stretches on one track, in order; past a limit only the last */
    uint64_t kinds[PATH_KIND_COUNT];
};

/* Of the steps in detail that have this number, the one that holds `at`, or else the longest; or
 * NULL. Either may be UNKNOWN. */
const struct main_step *path_choose_step(const struct main_steps *steps, uint64_t number,
                                         position at);

/* The path through a step, up to the end of the last GPU work that it launches. Free the result. */
struct path path_of_step(struct store *store, const struct main_step *step);

/* The path through the query's range, to the one of its tracks that works last. Free the result. */
struct path path_of_range(struct store *store, const struct query *query);

void path_free(struct path *path);

/* words.c */

/* The name in reports, which never changes. */
const char *path_kind_name(enum path_kind kind);

/* "MPI_Allreduce in solve", or a kernel's name. */
struct label path_part_label(const struct model *model, const struct path_part *part);

/* "rank 3", "rank 3 gpu:0 stream 7". */
struct label path_track_label(const struct model *model, track_id track);

/* Appends "12 ms: kernel 60%, compute 31%, launch 9%". */
void path_append_kinds(const struct path *path, struct bytes *out);

/* Why a trace has no path, or why it may be incomplete; else NULL. */
const char *path_missing(const struct model *model);
const char *path_caveat(const struct model *model);

#endif
