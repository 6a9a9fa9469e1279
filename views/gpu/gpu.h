/* What each GPU does, why it is idle, and who launches its work. docs/gpus.md has the definitions.
 */
#ifndef VIEWS_GPU_GPU_H
#define VIEWS_GPU_GPU_H

#include "store/store.h"
#include "store/writer.h"
#include "views/data/query.h"

typedef VEC(struct gpu_charge) gpu_charges;

struct gpu_figures {
    VEC(struct gpu_use) uses; /* by rank and device */
    /* The next two are of all devices together, and have only the longest, in that order. */
    gpu_charges idles; /* by cause, scope, call and line */
    gpu_charges gaps;  /* each has its main cause, and the stack that the host had longest */
};

static inline bool is_working_stream(const struct track *track)
{
    return track->kind == TRACK_STREAM && track->depth && !track->collector_total;
}

/* Whether any stream has work. It reads only the tracks. */
bool trace_has_gpu_work(const struct model *model);

/* Of the query's streams, in its range. Any thread may be the cause. Free the result. */
struct gpu_figures gpu_compute(struct store *store, const struct query *query);
void gpu_figures_free(struct gpu_figures *figures);

/* The time of the work in the range, by the stack that launched it, the most first. The query may
 * choose the stream or the thread. The caller frees the result. */
gpu_charges gpu_launches(struct store *store, const struct query *query);

/* Adds up the charges that host_place_key() does not tell apart, and sorts them again. */
void gpu_group_by_place(const struct model *model, gpu_charges *charges);

/* The time that each context and all below it have launched, or each site with `by_site`, where
 * recursion counts once. Free the result. */
struct map gpu_times_of(const struct model *model, const gpu_charges *launches, bool by_site);

/* The user's line behind a stack. From a kernel it leads to the launch, and from a backward
 * operator to the forward one. `track` may be 0, and `at` UNKNOWN. */
site_id gpu_line_behind(struct store *store, context_id context, track_id track, position at);

/* A scope's own site if that has a file, and else the line behind it. */
site_id gpu_source_of(struct store *store, context_id context, track_id track, position at);

/* Stores the figures of the whole run, if they would take long to compute. */
void gpu_write_rankings(struct store_writer *writer);

/* Whether the stored tables answer a query. */
static inline bool gpu_is_stored(const struct model *model, const struct query *query)
{
    return model->gpu_uses.count && !query_is_ranged(query) && !query->tracks;
}

/* The longest first. */
void gpu_sort_charges(gpu_charges *charges);

/* Adds the time and count of `more`, and keeps the longer of their longest. */
void gpu_charge_add(struct gpu_charge *charge, const struct gpu_charge *more);

static inline uint64_t gpu_span(const struct gpu_use *use)
{
    return use->end - use->start;
}

#endif
