/*
 * The cache lines that one access site has touched lately. A gather that follows a few streams, as
 * that of a stencil's matrix does, finds nearly all its lines here, and a random one nearly none.
 * Instrumented code keeps the same table (collect/llvm/trace/nests.c).
 */
#ifndef BASE_RECENT_LINES_H
#define BASE_RECENT_LINES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CACHE_LINE_SHIFT = 6,
    CACHE_LINE_BYTES = 1 << CACHE_LINE_SHIFT,
    RECENT_LINES_SHIFT = 5,
    RECENT_LINES = 1 << RECENT_LINES_SHIFT
};

/* Spreads out streams that lie a power of two apart. */
#define RECENT_LINES_MIXER UINT64_C(0x9e3779b97f4a7c15)

/* A zeroed one is empty. */
struct recent_lines {
    uint32_t lines[RECENT_LINES];
};

/* Enters the line of an address, and tells whether it was missing. */
static inline bool recent_lines_miss(struct recent_lines *recent, uint64_t address)
{
    const uint64_t line = address >> CACHE_LINE_SHIFT;
    uint32_t *place = &recent->lines[line * RECENT_LINES_MIXER >> (64 - RECENT_LINES_SHIFT)];
    const bool missing = *place != (uint32_t)line;
    *place = (uint32_t)line;
    return missing;
}

#endif
