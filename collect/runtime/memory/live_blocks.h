/*
 * The size and pool of each live block, which a free does not state. The table is split by address
 * into shards, much as allocators give each thread an arena. Each shard is a hash table with linear
 * probing. Every allocation and free comes here, so the usual path is inline.
 */
#ifndef COLLECT_RUNTIME_MEMORY_LIVE_BLOCKS_H
#define COLLECT_RUNTIME_MEMORY_LIVE_BLOCKS_H

#include <stdalign.h>

#include "collect/runtime/runtime.h"

enum {
    SHARD_COUNT = 64,
    ARENA_BITS = 26, /* glibc's arenas are aligned to 64 MiB */
    SMALL_BLOCK = 1024,
    BLOCK_SIZE_BITS = 41
};

struct live_block {
    uint64_t size;
    uint32_t pool; /* see pools.h: from 1, and below 2^22 */
    bool is_logged;
};

struct live_entry {
    uint64_t key; /* 0 if the entry is empty */
    uint64_t value;
};

struct shard {
    alignas(64) struct biased_lock lock; /* needed only if threads may use the table at once */
    unsigned shift;
    size_t mask; /* its number of entries, less 1 */
    size_t used;
    struct live_entry *entries;
};

extern struct shard live_blocks[SHARD_COUNT];

/* False if the table is at its limit, and this is for a small block. */
bool shard_make_room(struct shard *shard, uint64_t block_size);

/* In the child of a fork. */
void live_blocks_forget(void);

static inline struct shard *shard_of(uintptr_t address)
{
    return &live_blocks[(address >> ARENA_BITS) % SHARD_COUNT];
}

/* An allocator may hand out the first byte of a mapping, so spaces differ in their keys. */
static inline uint64_t live_key(enum log_space space, uintptr_t address)
{
    return space == LOG_SPACE_HEAP ? address : ~(uint64_t)address;
}

static inline size_t shard_home(const struct shard *shard, uint64_t key)
{
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> shard->shift);
}

/* The entry of a key, or else the empty one for it. */
static inline struct live_entry *shard_find(const struct shard *shard, uint64_t key)
{
    size_t at = shard_home(shard, key);
    while (shard->entries[at].key && shard->entries[at].key != key)
        at = (at + 1) & shard->mask;
    return &shard->entries[at];
}

static inline struct live_block live_block_of(uint64_t value)
{
    return (struct live_block){value & ((UINT64_C(1) << BLOCK_SIZE_BITS) - 1),
                               (uint32_t)(value >> (BLOCK_SIZE_BITS + 1)),
                               value >> BLOCK_SIZE_BITS & 1};
}

/* False if there is no room. `*replaced` is any block that had the key, and else is zeroed. */
static inline bool shard_add(struct shard *shard, uint64_t key, struct live_block block,
                             struct live_block *replaced)
{
    *replaced = (struct live_block){0};
    if (block.size >> BLOCK_SIZE_BITS ||
        (shard->used >= shard->mask / 4 * 3 && !shard_make_room(shard, block.size)))
        return false;
    struct live_entry *entry = shard_find(shard, key);
    if (entry->key)
        *replaced = live_block_of(entry->value);
    else
        shard->used++;
    entry->key = key;
    entry->value = ((uint64_t)block.pool << 1 | block.is_logged) << BLOCK_SIZE_BITS | block.size;
    return true;
}

/* Removes a block and gives it, or a zeroed one. Later entries shift back into the hole. */
static inline struct live_block shard_take(struct shard *shard, uint64_t key)
{
    struct live_entry *entry = shard->entries ? shard_find(shard, key) : NULL;
    if (!entry || !entry->key)
        return (struct live_block){0};
    const struct live_block block = live_block_of(entry->value);
    struct live_entry *entries = shard->entries;
    const size_t mask = shard->mask;
    size_t hole = (size_t)(entry - entries);
    for (size_t at = (hole + 1) & mask; entries[at].key; at = (at + 1) & mask) {
        if (((at - shard_home(shard, entries[at].key)) & mask) >= ((at - hole) & mask)) {
            entries[hole] = entries[at];
            hole = at;
        }
    }
    entries[hole].key = 0;
    shard->used--;
    return block;
}

#endif
