/*
 * The size and stack of each live block, which a free does not state. The table is split by address
 * into shards, much as allocators give each thread an arena.
 */
#ifndef COLLECT_RUNTIME_MEMORY_LIVE_BLOCKS_H
#define COLLECT_RUNTIME_MEMORY_LIVE_BLOCKS_H

#include "collect/runtime/runtime.h"

struct live_block {
    uint64_t size;
    uint32_t pool; /* see pools.h; below 2^22 */
    bool is_logged;
};

/* The lock of an address's shard. The caller needs it only if threads may use the table at once. */
lock *live_blocks_lock(uintptr_t address);

/* Adds a block at an address that has none. False if the table is at its limit, for a small block.
 */
bool live_blocks_add(enum log_space space, uintptr_t address, struct live_block block);

/* Removes a block and gives it to the caller. False if there is none. */
bool live_blocks_take(enum log_space space, uintptr_t address, struct live_block *block);

/* In the child of a fork. */
void live_blocks_forget(void);

#endif
