/*
 * Exact percentiles of any number of values. It counts each distinct value, and n distinct
 * durations need a run of n * n / 2 ticks, so those of calls take little memory.
 */
#ifndef VIEWS_DATA_DISTRIBUTION_H
#define VIEWS_DATA_DISTRIBUTION_H

#include "base/map.h"
#include "base/vec.h"

/* A zeroed one is empty. */
struct distribution {
    uint64_t count;
    struct map counts;           /* until it is finished */
    VEC(struct map_slot) sorted; /* then: each value as a key, with its count */
};

void distribution_add(struct distribution *distribution, uint64_t value);

/* Call it after the last value, and before the rest. */
void distribution_finish(struct distribution *distribution);

/* A percentile lies `share` of the way from one value to the next, as in NumPy and Perfetto. */
struct percentile {
    uint64_t below;
    uint64_t above;
    double share;
};

/* There must be values. */
struct percentile distribution_locate(const struct distribution *distribution, double percent);

/* The same as the nearest whole number; UINT64_MAX without values. */
uint64_t distribution_percentile(const struct distribution *distribution, double percent);

void distribution_free(struct distribution *distribution);

#endif
