/* What changed between two runs: the figures behind the report, the pane and the limits. */
#ifndef VIEWS_DIFF_DIFF_H
#define VIEWS_DIFF_DIFF_H

#include "base/number.h"
#include "store/store.h"

enum diff_side {
    BEFORE,
    AFTER,
    SIDE_COUNT
};

/* A figure in both runs. What a run lacks is 0 there; what it cannot tell is UNKNOWN. */
struct change {
    uint64_t of[SIDE_COUNT];
};

enum diff_total {
    DIFF_TIME,
    DIFF_SAMPLES, /* their weight */
    DIFF_PEAK,
    DIFF_TRAFFIC,
    DIFF_ALLOCATIONS,
    DIFF_ALLOCATED,
    DIFF_FINDINGS,
    DIFF_TOTAL_COUNT
};

/* Of two figures that have changed by the same share, the earlier one here leads its row. */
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

/* Where a row's subject is in one run. Of several, it is the first. */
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
    bool minor;          /* the stack, or the runtime's own memory */
    bool of_runtime;     /* a scope in a system library */
    const char *finding; /* its kind */
    struct diff_place in[SIDE_COUNT];
    struct change metrics[METRIC_COUNT]; /* both UNKNOWN where a figure does not apply */
    enum diff_metric lead;               /* the one whose change matters most */
    double share;                        /* that change, as a part of the run's total */
};

/* Thresholds are in millionths, so that a weight of just that share is not lost to rounding. */
enum {
    WHOLE_SHARE = 1000000,
    DEFAULT_HOT_THRESHOLD = WHOLE_SHARE / 10
};

/* An edge leads to a context, and weighs its calls, or else its own samples. */
struct tree_similarity {
    bool known;     /* both runs have a tree */
    double overlap; /* the sum, over all edges, of the smaller of their two shares of the weight */
    uint64_t edges[SIDE_COUNT];
    uint64_t shared_edges;
    uint64_t threshold;     /* a hot edge weighs at least this share of its tree's heaviest */
    uint64_t hot_edges;     /* of the earlier tree, which is the yardstick */
    uint64_t covered_edges; /* those of them that are hot in the later one too */
};

struct diff {
    struct store *stores[SIDE_COUNT];
    const struct model *models[SIDE_COUNT];
    bool sampled; /* scopes have the weights of samples, not time */
    bool counted; /* and those weights are calls */
    struct tree_similarity similarity;
    struct change totals[DIFF_TOTAL_COUNT];
    const char *why_not[DIFF_TOTAL_COUNT]; /* why a total cannot be compared, or NULL if it can */
    uint64_t findings_gained;              /* summed over the kinds of which there are now more */
    VEC(struct diff_row) rows;             /* most important first; the unchanged ones last */
};

/* Compares two stores, which must outlive the result. Free the result. */
struct diff diff_compute(struct store *before, struct store *after, uint64_t hot_threshold);
void diff_free(struct diff *diff);

/* Whether a row is listed. Without `all`, only what has changed in the program's own parts is. */
bool diff_row_is_listed(const struct diff_row *row, bool all);

/* The run that names a row: the later one, unless its subject is gone. */
static inline enum diff_side diff_row_side(const struct diff_row *row)
{
    return row->in[AFTER].present ? AFTER : BEFORE;
}

/* Hot-edge coverage, from 0 to 1. The likeness must be known. */
static inline double similarity_coverage(const struct tree_similarity *similarity)
{
    return (double)similarity->covered_edges / (double)similarity->hot_edges;
}

static inline bool change_is_known(struct change change)
{
    return change.of[BEFORE] != UNKNOWN && change.of[AFTER] != UNKNOWN;
}

/* How far a figure has moved, up or down; 0 if that is not known. */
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
