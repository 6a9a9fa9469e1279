#include "collect/runtime/memory/live_blocks.h"

#include <sys/mman.h>

#include "collect/runtime/memory/shadow.h"

enum {
    FIRST_ENTRY_COUNT = 256,
    /* Past this, which holds half a million blocks, small ones go to shadows. */
    LARGE_TABLE = 16 << 20,
    SMALL_BLOCK = 1024
};

struct shard live_blocks[SHARD_COUNT];
static atomic_size_t table_size; /* with the shadows */

static void *take_pages(size_t size)
{
    void *pages = pages_take(size);
    if (!pages)
        return NULL;
#ifdef MADV_WIPEONFORK
    madvise(pages, size, MADV_WIPEONFORK);
#endif
    table_size += size;
    return pages;
}

static size_t entry_count(const struct shard *shard)
{
    return shard->entries ? shard->mask + 1 : 0;
}

static bool grow(struct shard *shard)
{
    struct live_entry *old = shard->entries;
    const size_t old_count = entry_count(shard);
    const size_t count = old ? 2 * old_count : FIRST_ENTRY_COUNT;
    struct live_entry *entries = take_pages(count * sizeof *old);
    if (!entries)
        return false;
    shard->entries = entries;
    shard->mask = count - 1;
    shard->shift = (unsigned)__builtin_clzll(shard->mask);
    for (size_t at = 0; at < old_count; at++)
        if (old[at].key)
            *shard_find(shard, old[at].key) = old[at];
    pages_release(old, old_count * sizeof *old);
    table_size -= old_count * sizeof *old;
    return true;
}

/* The table finds the shadows too. No block has such a key: it is odd, and not a complement. */
static uint64_t shadow_key(uint64_t key)
{
    return key / SHADOWED_BYTES * SHADOWED_BYTES + 1;
}

static struct shadow *find_shadow(const struct shard *shard, uint64_t key)
{
    const struct live_entry *entry = shard_find(shard, shadow_key(key));
    return entry->key ? (void *)memory_at(entry->value) : NULL;
}

static bool would_be_large(const struct shard *shard)
{
    return shard->entries && table_size + entry_count(shard) * sizeof *shard->entries > LARGE_TABLE;
}

/* Shadows, and blocks that fit in none, have the last eighth before they make a shard grow. */
static bool make_room(struct shard *shard)
{
    return (would_be_large(shard) && shard->used < shard->mask / 8 * 7) || grow(shard);
}

static bool add_to_shadow(struct shard *shard, uint64_t key, uint64_t value, uint64_t *replaced)
{
    struct shadow *shadow = find_shadow(shard, key);
    if (!shadow && make_room(shard) && (shadow = take_pages(sizeof *shadow))) {
        shard_put(shard, shadow_key(key), (uintptr_t)shadow);
        shard->has_shadows = true;
    }
    *replaced = shadow ? shadow_take(shadow, key) : 0;
    return shadow && shadow_add(shadow, key, value);
}

bool shard_add_to_full(struct shard *shard, uint64_t key, uint64_t value, uint64_t *replaced)
{
    const bool is_small_of_heap = live_block_of(value).size <= SMALL_BLOCK && key <= INT64_MAX;
    if (is_small_of_heap && would_be_large(shard) && add_to_shadow(shard, key, value, replaced))
        return true;
    if (!make_room(shard))
        return false;
    const uint64_t in_table = shard_put(shard, key, value);
    *replaced = in_table ? in_table : *replaced;
    return true;
}

uint64_t shard_take_from_shadow(struct shard *shard, uint64_t key)
{
    struct shadow *shadow = key <= INT64_MAX ? find_shadow(shard, key) : NULL;
    return shadow ? shadow_take(shadow, key) : 0;
}

/* The kernel has given the child zero pages in place of the table. */
void live_blocks_forget(void)
{
    pages_resident -= table_size;
    table_size = 0;
    memset(live_blocks, 0, sizeof live_blocks);
}
