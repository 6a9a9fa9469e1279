/*
 * The live small blocks of one MiB of the heap, in a thirtieth of that: a byte for every 32. The
 * byte numbers the block's kind, which is its value in the table of live blocks. Neighbours are
 * mostly of a few kinds.
 */
#ifndef COLLECT_RUNTIME_MEMORY_SHADOW_H
#define COLLECT_RUNTIME_MEMORY_SHADOW_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SHADOWED_BYTES = 1 << 20,
    SHADOW_GRAIN = 32 /* glibc's smallest chunk */
};

/* A zeroed one is empty. */
struct shadow {
    uint8_t kind_at[SHADOWED_BYTES / SHADOW_GRAIN]; /* 0 where no block starts */
    struct shadow_kind {
        uint64_t value;
        uint32_t offset; /* of the address in its grain */
        uint32_t blocks;
    } kinds[UINT8_MAX + 1];
};

/* False if another block starts in that grain, or if there are too many kinds. */
bool shadow_add(struct shadow *shadow, uintptr_t address, uint64_t value);

/* Removes a block and gives its value, or 0. */
uint64_t shadow_take(struct shadow *shadow, uintptr_t address);

#endif
