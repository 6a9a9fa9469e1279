/* A part of a block: one address range, repeated at up to three nested strides. */
#ifndef IMPORT_ANALYSIS_ACCESS_EXTENT_H
#define IMPORT_ANALYSIS_ACCESS_EXTENT_H

#include "import/sink/sink.h"

struct repeat {
    uint64_t stride;
    uint64_t count;
};

struct extent {
    uint64_t start; /* of the first address range */
    uint64_t end;
    bool in_elements; /* as a static source gives them; otherwise bytes */
    unsigned dimensions;
    struct repeat repeats[SINK_RUN_DEPTH]; /* the longest stride first; no copies overlap */
};

/*
 * Repeats all of `extent` at each of `count` strides, which may come in any order. If the copies
 * would overlap or interleave, it becomes their bounding range, and the result is false.
 */
bool extent_repeat(struct extent *extent, struct repeat *repeats, size_t count);

/* The bytes from the first to the last that the repeats from `level` inward touch. */
static inline uint64_t extent_reach(const struct extent *extent, unsigned level)
{
    uint64_t reach = extent->end - extent->start;
    for (; level < extent->dimensions; level++)
        reach += extent->repeats[level].stride * (extent->repeats[level].count - 1);
    return reach;
}

/* The end of its last address range. */
static inline uint64_t extent_limit(const struct extent *extent)
{
    return extent->start + extent_reach(extent, 0);
}

static inline uint64_t extent_size(const struct extent *extent)
{
    uint64_t size = extent->end - extent->start;
    for (unsigned level = 0; level < extent->dimensions; level++)
        size *= extent->repeats[level].count;
    return size;
}

/* `value` * `part` / `whole`, rounded down. UNKNOWN stays UNKNOWN. */
uint64_t count_share(uint64_t value, uint64_t part, uint64_t whole);

/* The quotient, rounded toward minus infinity. `divisor` is positive. */
static inline int64_t floor_divide(int64_t dividend, int64_t divisor)
{
    if (divisor <= 0)
        __builtin_unreachable();
    return dividend / divisor - (dividend % divisor < 0);
}

#endif
