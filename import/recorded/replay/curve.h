/*
 * A miss-ratio curve: the misses of fully associative LRU caches of all sizes from 4 KiB to 256 MiB
 * that are powers of two, in one pass. By the inclusion property (Mattson and others, 1970), one
 * LRU list serves for all, with a marker where each cache ends.
 */
#ifndef IMPORT_RECORDED_REPLAY_CURVE_H
#define IMPORT_RECORDED_REPLAY_CURVE_H

#include "base/map.h"
#include "base/vec.h"

enum {
    CURVE_SMALLEST = 4096,
    CURVE_POINTS = 17,
    CURVE_LINE = 64
};

struct curve_line {
    uint64_t number;
    uint32_t newer; /* the list is a ring through row 0 */
    uint32_t older;
    uint32_t point; /* of the smallest cache that holds it */
};

/* A zeroed one is empty. */
struct curve {
    VEC(struct curve_line) lines;
    struct map row_of_line;
    uint32_t oldest[CURVE_POINTS]; /* in each cache that is full, else 0 */
    uint32_t spare;                /* a row evicted from the largest, or 0 */
};

/* How many of the caches miss, from the smallest on. */
size_t curve_access(struct curve *curve, uint64_t address, uint64_t width);

void curve_free(struct curve *curve);

#endif
