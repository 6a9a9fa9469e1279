/* Weighted medians of any number of values. */
#ifndef IMPORT_ANALYSIS_MEDIAN_H
#define IMPORT_ANALYSIS_MEDIAN_H

#include "import/spool/spool.h"

enum median_kind {
    MEDIAN_USE_RATIO,
    MEDIAN_REUSE_DISTANCE,
    MEDIAN_COUNT
};

/* A zeroed one is empty. Each value is spooled as a key's `time`, with its weight as `tiebreak`. */
struct median {
    struct spool *values;
    uint64_t total_weight;
};

void median_add(struct median *median, double value, uint64_t weight, struct error *error);

/* The mean of the middle two where the count is even, and NAN where it is 0. Call it once. */
double median_find(struct median *median);

#endif
