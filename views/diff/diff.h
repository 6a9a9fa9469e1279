/* What changed between two runs: the data behind the report, the pane and --fail-if. */
#ifndef VIEWS_DIFF_DIFF_H
#define VIEWS_DIFF_DIFF_H

#include "base/number.h"
#include "store/store.h"

enum diff_side {
    BEFORE,
    AFTER,
    SIDE_COUNT
};

/* A value in both runs: 0 if the subject is absent from a run, UNKNOWN if it was not measured. */
struct change {
    uint64_t of[SIDE_COUNT];
};

enum diff_total {
    DIFF_TIME,
    DIFF_SAMPLES, /* their weight */
    DIFF_PEAK,
    DIFF_RESIDENT, /* the highest RSS of any process */
    DIFF_TRAFFIC,
    DIFF_ALLOCATIONS,
    DIFF_ALLOCATED,
    DIFF_FINDINGS,
    DIFF_TOTAL_COUNT
};

/* If two metrics changed by the same share, the one listed first leads the row. */
enum diff_metric {
    METRIC_SELF,
    METRIC_INCLUSIVE,
    METRIC_PEAK, /* bytes live at the peak */
    METRIC_BYTES,
    METRIC_TRAFFIC,
    METRIC_OCCURRENCES, /* calls, samples, allocations or findings */
    METRIC_COUNT
};

enum diff_kind {
    DIFF_FINDING,
    DIFF_SCOPE,
    DIFF_BUFFER,
    DIFF_KIND_COUNT
};

enum diff_status {
    DIFF_SAME,
    DIFF_CHANGED,
    DIFF_ADDED,
    DIFF_REMOVED
};

/* Where a row's scope, buffer or finding is in one run. If there are several, the first. */
struct diff_place {
    bool present;
    context_id context;
    buffer_id buffer;
    site_id site;
    bool several; /* sites that could not be told apart share the row */
};

struct diff_row {
    enum diff_kind kind;
    enum diff_status status;
    bool minor;          /* stack memory, or the runtime's own */
    bool of_runtime;     /* a scope in a system library */
    const char *finding; /* its kind */
    struct diff_place in[SIDE_COUNT];
    struct change metrics[METRIC_COUNT]; /* both UNKNOWN if a metric does not apply */
    enum diff_metric lead;               /* the metric with the largest relative change */
    double share;                        /* that change, as a part of the run's total */
};

/* Thresholds are in millionths, so that a weight exactly at the threshold compares exactly. */
enum {
    WHOLE_SHARE = 1000000,
    DEFAULT_HOT_THRESHOLD = WHOLE_SHARE / 10
};

/* Compares calling context trees. An edge's weight is its context's calls, or else samples. */
struct tree_similarity {
    bool known;     /* both runs have a tree */
    double overlap; /* the sum, over all edges, of the smaller of their two shares of the weight */
    uint64_t edges[SIDE_COUNT];
    uint64_t shared_edges;
    uint64_t threshold;     /* a hot edge weighs at least this share of its tree's heaviest */
    uint64_t hot_edges;     /* in the earlier tree, which is the reference */
    uint64_t covered_edges; /* of hot_edges: also hot in the later tree */
};

struct diff {
    struct store *stores[SIDE_COUNT];
    const struct model *models[SIDE_COUNT];
    bool sampled; /* scopes have the weights of samples, not time */
    bool counted; /* and those weights are calls */
    struct tree_similarity similarity;
    struct change totals[DIFF_TOTAL_COUNT];
    const char *why_not[DIFF_TOTAL_COUNT]; /* why a total cannot be compared, or NULL if it can */
    uint64_t findings_gained;              /* summed over the kinds that increased */
    VEC(struct diff_row) rows;             /* most important first; the unchanged ones last */
};

/* Compares two stores, which must outlive the result. Free the result. */
struct diff diff_compute(struct store *before, struct store *after, uint64_t hot_threshold);
void diff_free(struct diff *diff);

/* Whether a row is listed. Without `all`, only changed rows that are not minor are. */
bool diff_row_is_listed(const struct diff_row *row, bool all);

/* The run that a row takes its name from: the later one, unless the row was removed. */
static inline enum diff_side diff_row_side(const struct diff_row *row)
{
    return row->in[AFTER].present ? AFTER : BEFORE;
}

/* Hot-edge coverage, from 0 to 1. The similarity must be known. */
static inline double similarity_coverage(const struct tree_similarity *similarity)
{
    return (double)similarity->covered_edges / (double)similarity->hot_edges;
}

static inline bool change_is_known(struct change change)
{
    return change.of[BEFORE] != UNKNOWN && change.of[AFTER] != UNKNOWN;
}

/* The absolute difference; 0 if it is not known. */
static inline uint64_t change_size(struct change change)
{
    if (!change_is_known(change))
        return 0;
    return MAX(change.of[BEFORE], change.of[AFTER]) - MIN(change.of[BEFORE], change.of[AFTER]);
}

static inline bool change_is_growth(struct change change)
{
    return change_is_known(change) && change.of[AFTER] > change.of[BEFORE];
}

#endif
