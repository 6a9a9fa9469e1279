#include "collect/runtime/memory/live_blocks.h"

#include <sys/mman.h>

enum {
    FIRST_ENTRY_COUNT = 256,
    /* Past this, which holds two to three million blocks, the table grows only for larger blocks.
     */
    LARGEST_TABLE = 64 << 20
};

struct shard live_blocks[SHARD_COUNT];
static atomic_size_t table_size;

bool shard_make_room(struct shard *shard, uint64_t block_size)
{
    struct live_entry *old = shard->entries;
    const size_t old_count = old ? shard->mask + 1 : 0;
    const size_t count = old ? 2 * old_count : FIRST_ENTRY_COUNT;
    const size_t growth = (count - old_count) * sizeof *old;
    /* The larger blocks have the last sixteenth, before they make a full table grow. */
    if (table_size + growth > LARGEST_TABLE &&
        (block_size <= SMALL_BLOCK || shard->used < old_count / 16 * 13))
        return block_size > SMALL_BLOCK;
    struct live_entry *entries = pages_take(count * sizeof *old);
    if (!entries)
        return false;
#ifdef MADV_WIPEONFORK
    madvise(entries, count * sizeof *old, MADV_WIPEONFORK);
#endif
    shard->entries = entries;
    shard->mask = count - 1;
    shard->shift = (unsigned)__builtin_clzll(shard->mask);
    for (size_t at = 0; at < old_count; at++)
        if (old[at].key)
            *shard_find(shard, old[at].key) = old[at];
    pages_release(old, old_count * sizeof *old);
    table_size += growth;
    return true;
}

/* The kernel has given the child zero pages in place of the table. */
void live_blocks_forget(void)
{
    pages_resident -= table_size;
    table_size = 0;
    memset(live_blocks, 0, sizeof live_blocks);
}
