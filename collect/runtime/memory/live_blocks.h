/*
 * The size and pool of each live block, which a free does not state. The table is split by address
 * into shards, much as allocators give each thread an arena. Each shard is a hash table with linear
 * probing. Once the table is large, small blocks go to the denser shadows of shadow.h. Every
 * allocation and free comes here, so the usual path is inline.
 */
#ifndef COLLECT_RUNTIME_MEMORY_LIVE_BLOCKS_H
#define COLLECT_RUNTIME_MEMORY_LIVE_BLOCKS_H

#include <stdalign.h>

#include "base/hash.h"
#include "collect/runtime/runtime.h"

enum {
    SHARD_COUNT = 64,
    ARENA_BITS = 26, /* glibc's arenas are aligned to 64 MiB */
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
    bool has_shadows;
    size_t mask; /* its number of entries, less 1 */
    size_t used;
    struct live_entry *entries;
};

extern struct shard live_blocks[SHARD_COUNT];

/* The rare paths of shard_add() and shard_take(). A value of 0 is no block. */
bool shard_add_to_full(struct shard *shard, uint64_t key, uint64_t value, uint64_t *replaced);
uint64_t shard_take_from_shadow(struct shard *shard, uint64_t key);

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
    return hash_index(key, shard->shift);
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

/* Gives the value that the key had, or 0. The shard must have room. */
static inline uint64_t shard_put(struct shard *shard, uint64_t key, uint64_t value)
{
    struct live_entry *entry = shard_find(shard, key);
    const uint64_t replaced = entry->key ? entry->value : 0;
    shard->used += !entry->key;
    *entry = (struct live_entry){key, value};
    return replaced;
}

/* False if memory has run out. `*replaced` is any block that had the key, and else is zeroed. */
static inline bool shard_add(struct shard *shard, uint64_t key, struct live_block block,
                             struct live_block *replaced)
{
    const uint64_t value =
        ((uint64_t)block.pool << 1 | block.is_logged) << BLOCK_SIZE_BITS | block.size;
    uint64_t old = 0;
    bool is_added = !(block.size >> BLOCK_SIZE_BITS);
    if (is_added && shard->used < shard->mask / 4 * 3)
        old = shard_put(shard, key, value);
    else if (is_added)
        is_added = shard_add_to_full(shard, key, value, &old);
    *replaced = live_block_of(old);
    return is_added;
}

/* Removes a block and gives it, or a zeroed one. Later entries shift back into the hole. */
static inline struct live_block shard_take(struct shard *shard, uint64_t key)
{
    struct live_entry *entry = shard->entries ? shard_find(shard, key) : NULL;
    if (!entry || !entry->key)
        return live_block_of(shard->has_shadows ? shard_take_from_shadow(shard, key) : 0);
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
