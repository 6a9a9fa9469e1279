/* A part of a block: one stretch, or one that is repeated at up to three nested strides. */
#ifndef IMPORT_ANALYSIS_ACCESS_EXTENT_H
#define IMPORT_ANALYSIS_ACCESS_EXTENT_H

#include "import/sink/sink.h"

struct repeat {
    uint64_t stride;
    uint64_t count;
};

struct extent {
    uint64_t start; /* of the first stretch */
    uint64_t end;
    bool stated; /* it counts elements, as a static source does, and not bytes */
    unsigned rank;
    struct repeat repeats[SINK_RUN_DEPTH]; /* the longest stride first; no copies overlap */
};

/*
 * Repeats all of `extent` at each of `count` strides, which may come in any order. Where the copies
 * would overlap or interleave, it becomes the one stretch that holds them, and the result is false.
 */
bool extent_repeat(struct extent *extent, struct repeat *repeats, size_t count);

/* From the start to the end of what the repeats from `level` inward make. */
static inline uint64_t extent_reach(const struct extent *extent, unsigned level)
{
    uint64_t reach = extent->end - extent->start;
    for (; level < extent->rank; level++)
        reach += extent->repeats[level].stride * (extent->repeats[level].count - 1);
    return reach;
}

/* The end of its last stretch. */
static inline uint64_t extent_limit(const struct extent *extent)
{
    return extent->start + extent_reach(extent, 0);
}

static inline uint64_t extent_size(const struct extent *extent)
{
    uint64_t size = extent->end - extent->start;
    for (unsigned level = 0; level < extent->rank; level++)
        size *= extent->repeats[level].count;
    return size;
}

/* `figure` times `part` over `whole`, rounded down. UNKNOWN stays so. */
uint64_t count_share(uint64_t figure, uint64_t part, uint64_t whole);

/* The quotient, rounded toward minus infinity. `divisor` is positive. */
static inline int64_t floor_divide(int64_t dividend, int64_t divisor)
{
    if (divisor <= 0)
        __builtin_unreachable();
    return dividend / divisor - (dividend % divisor < 0);
}

#endif
