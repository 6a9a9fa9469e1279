#include "collect/runtime/calls/pool.h"

#include <string.h>

#include "base/vec.h"
#include "collect/runtime/system.h"

enum {
    FIRST_CHUNK_SIZE = 1 << 16,
    LARGEST_SHARED_CHUNK = 1 << 22,
    FIRST_ITEM_COUNT = 256,
    ALIGNMENT = 16
};

struct pool_chunk {
    struct pool_chunk *previous;
    size_t size;
};

void *pool_take(struct pool *pool, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!pool->last || size > pool->last->size - pool->used) {
        const size_t usual =
            pool->last ? MIN(2 * pool->last->size, LARGEST_SHARED_CHUNK) : FIRST_CHUNK_SIZE;
        const size_t chunk_size = MAX(usual, ALIGNMENT + size);
        struct pool_chunk *chunk = pages_take(chunk_size);
        if (!chunk)
            return NULL;
        *chunk = (struct pool_chunk){pool->last, chunk_size};
        *pool = (struct pool){chunk, ALIGNMENT};
    }
    pool->used += size;
    return (char *)pool->last + pool->used - size;
}

void *pool_grow(struct pool *pool, const void *items, size_t item_size, size_t *capacity)
{
    const size_t wanted = *capacity ? 2 * *capacity : FIRST_ITEM_COUNT;
    void *larger = pool_take(pool, wanted * item_size);
    if (!larger)
        return NULL;
    if (items)
        memcpy(larger, items, *capacity * item_size);
    *capacity = wanted;
    return larger;
}

void pool_release(struct pool *pool)
{
    for (struct pool_chunk *chunk = pool->last; chunk;) {
        struct pool_chunk *previous = chunk->previous;
        pages_release(chunk, chunk->size);
        chunk = previous;
    }
}

static void insert(struct pool_table *table, struct pool_key *item)
{
    size_t at = pool_hash(item->code, item->owner);
    while (table->slots[at & table->mask])
        at++;
    table->slots[at & table->mask] = item;
    table->used++;
}

static struct pool_table *with_room(struct pool *pool, struct pool_table *table)
{
    const size_t count = table ? table->mask + 1 : 0;
    if (table && table->used < count / 4)
        return table;
    const size_t wanted = table ? 2 * count : FIRST_ITEM_COUNT;
    struct pool_table *larger = pool_take(pool, sizeof *larger + wanted * sizeof *larger->slots);
    if (!larger)
        return NULL;
    larger->mask = wanted - 1;
    for (size_t at = 0; at < count; at++)
        if (table->slots[at])
            insert(larger, table->slots[at]);
    return larger;
}

struct pool_key *pool_add(struct pool *pool, struct pool_table **table, struct pool_key key,
                          size_t size)
{
    struct pool_table *roomy = with_room(pool, *table);
    if (!roomy)
        return NULL;
    *table = roomy;
    struct pool_key *item = pool_take(pool, size);
    if (item) {
        *item = key;
        insert(roomy, item);
    }
    return item;
}

void pool_clear(struct pool_table *table)
{
    if (!table)
        return;
    memset(table->slots, 0, (table->mask + 1) * sizeof *table->slots);
    table->used = 0;
}
