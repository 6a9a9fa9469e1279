/* The single calls of some scopes: the longest, and exact statistics of all, in bounded memory. */
#ifndef VIEWS_CALLS_CALLS_H
#define VIEWS_CALLS_CALLS_H

#include "base/bytes.h"
#include "base/number.h"
#include "views/data/distribution.h"
#include "views/data/query.h"
#include "views/draw/canvas.h"

enum call_grouping {
    CALLS_SINGLY,
    CALLS_BY_NAME,
    CALLS_BY_RANK,
    CALLS_BY_TRACK,
    CALLS_BY_CALLER,
    CALLS_BY_ARGUMENT
};

/* For --by. The last is followed by a key. */
extern const char *const call_grouping_names[];

struct call {
    struct interval when;
    args_id args;
    context_id context;
    track_id track;
};

struct call_group {
    const char *name;
    struct distribution durations;
    uint64_t total;
    struct call longest;
};

struct calls {
    struct store *store;
    struct call_group all;
    VEC(struct call) rows;         /* longest first; fewer than all if there are too many */
    VEC(struct call_group) groups; /* if they are grouped: by their totals */
    bool is_grouped;
    bool has_several_names;
    bool is_sampled;     /* the scope has no known calls, so these are the timed ones beneath it */
    uint64_t aggregated; /* further calls, which the trace has only as totals */
    struct intern group_names;
};

/* The calls that start in the query's range: of its scope, or else of all. Free the result. */
struct calls calls_compute(struct store *store, const struct query *query);
void calls_free(struct calls *calls);

static inline uint64_t call_duration(const struct model *model, const struct call *call)
{
    return model_time(model, call->when.end) - model_time(model, call->when.start);
}

/* Sets `out` to a call's arguments. One that has messages also gets `bytes` and `peer`. */
struct slice call_arguments(struct store *store, const struct call *call, struct bytes *out);

/* text.c */

/* "rank 3", with the track's name where its process has several. */
struct label label_call_track(const struct model *model, track_id track);

/* The scope that makes a call, with the line. */
struct label label_caller(const struct model *model, context_id context);

/* Appends a sentence on what the list leaves out, if anything. */
void calls_append_caveat(const struct calls *calls, struct bytes *out);

/* histogram.c */

enum {
    CALL_SUMMARY_ROWS = 3 /* beside the bars */
};

/* Fills an area with the statistics and the histogram. `marked` is a duration, or UNKNOWN. */
void calls_draw_summary(const struct calls *calls, const char *title, uint64_t marked,
                        struct area area);

#endif
