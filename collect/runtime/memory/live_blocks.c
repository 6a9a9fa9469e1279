/* Each shard is a hash table with linear probing, and deletes by shifting entries back. */
#include "collect/runtime/memory/live_blocks.h"

#include <stdalign.h>
#include <sys/mman.h>

enum {
    SHARD_COUNT = 64,
    ARENA_BITS = 26, /* glibc's arenas are aligned to 64 MiB */
    FIRST_BITS = 8,
    /* Past this, which holds two to three million blocks, the table grows only for larger blocks.
     */
    LARGEST_TABLE = 64 << 20,
    SMALL_BLOCK = 1024,
    SIZE_BITS = 41
};

struct entry {
    uint64_t key; /* 0 if the entry is empty */
    uint64_t value;
};

static struct shard {
    alignas(64) lock held;
    unsigned bits; /* it has 2^bits entries, or none yet */
    size_t used;
    struct entry *entries;
} shards[SHARD_COUNT];

static atomic_size_t table_size;

static struct shard *shard_of(uintptr_t address)
{
    return &shards[(address >> ARENA_BITS) % SHARD_COUNT];
}

lock *live_blocks_lock(uintptr_t address)
{
    return &shard_of(address)->held;
}

/* An allocator may hand out the first byte of a mapping, so spaces differ in their keys. */
static uint64_t key_of(enum log_space space, uintptr_t address)
{
    return space == LOG_SPACE_HEAP ? address : ~(uint64_t)address;
}

static size_t home_of(const struct shard *shard, uint64_t key)
{
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - shard->bits));
}

static size_t mask_of(const struct shard *shard)
{
    return ((size_t)1 << shard->bits) - 1;
}

static size_t find(const struct shard *shard, uint64_t key)
{
    size_t at = home_of(shard, key);
    while (shard->entries[at].key && shard->entries[at].key != key)
        at = (at + 1) & mask_of(shard);
    return at;
}

static bool grow(struct shard *shard, bool may_pass_limit)
{
    const size_t old_count = shard->entries ? mask_of(shard) + 1 : 0;
    const size_t old_size = old_count * sizeof *shard->entries;
    const unsigned bits = shard->entries ? shard->bits + 1 : FIRST_BITS;
    const size_t size = sizeof *shard->entries << bits;
    struct entry *entries =
        may_pass_limit || table_size + size - old_size <= LARGEST_TABLE ? pages_take(size) : NULL;
    if (!entries)
        return false;
#ifdef MADV_WIPEONFORK
    madvise(entries, size, MADV_WIPEONFORK);
#endif
    struct entry *old = shard->entries;
    shard->entries = entries;
    shard->bits = bits;
    for (size_t at = 0; at < old_count; at++)
        if (old[at].key)
            entries[find(shard, old[at].key)] = old[at];
    pages_release(old, old_size);
    table_size += size - old_size;
    return true;
}

bool live_blocks_add(enum log_space space, uintptr_t address, struct live_block block)
{
    struct shard *shard = shard_of(address);
    /* Small blocks leave a sixteenth of a shard that cannot grow to the larger ones. */
    const bool is_large = block.size > SMALL_BLOCK;
    const size_t sixteenths = is_large ? 13 : 12;
    if (block.size >> SIZE_BITS ||
        (shard->used >= mask_of(shard) / 16 * sixteenths && !grow(shard, is_large)))
        return false;
    const uint64_t key = key_of(space, address);
    shard->entries[find(shard, key)] = (struct entry){
        key, ((uint64_t)block.pool << 1 | block.is_logged) << SIZE_BITS | block.size};
    shard->used++;
    return true;
}

bool live_blocks_take(enum log_space space, uintptr_t address, struct live_block *block)
{
    struct shard *shard = shard_of(address);
    if (!shard->entries)
        return false;
    struct entry *entries = shard->entries;
    size_t hole = find(shard, key_of(space, address));
    if (!entries[hole].key)
        return false;
    const uint64_t value = entries[hole].value;
    *block = (struct live_block){value & ((UINT64_C(1) << SIZE_BITS) - 1),
                                 (uint32_t)(value >> (SIZE_BITS + 1)), value >> SIZE_BITS & 1};

    const size_t mask = mask_of(shard);
    for (size_t at = (hole + 1) & mask; entries[at].key; at = (at + 1) & mask) {
        if (((at - home_of(shard, entries[at].key)) & mask) >= ((at - hole) & mask)) {
            entries[hole] = entries[at];
            hole = at;
        }
    }
    entries[hole].key = 0;
    shard->used--;
    return true;
}

/* The kernel has given the child zero pages in place of the table. */
void live_blocks_forget(void)
{
    pages_resident -= table_size;
    table_size = 0;
    memset(shards, 0, sizeof shards);
}
