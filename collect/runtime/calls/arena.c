#include "collect/runtime/calls/arena.h"

#include <string.h>

#include "base/vec.h"
#include "collect/runtime/system.h"

enum {
    FIRST_CHUNK_SIZE = 1 << 16,
    LARGEST_SHARED_CHUNK = 1 << 22,
    FIRST_ITEM_COUNT = 256,
    ALIGNMENT = 16
};

struct call_arena_chunk {
    struct call_arena_chunk *previous;
    size_t size;
};

void *call_arena_take(struct call_arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->last || size > arena->last->size - arena->used) {
        const size_t usual =
            arena->last ? MIN(2 * arena->last->size, LARGEST_SHARED_CHUNK) : FIRST_CHUNK_SIZE;
        const size_t chunk_size = MAX(usual, ALIGNMENT + size);
        struct call_arena_chunk *chunk = pages_take(chunk_size);
        if (!chunk)
            return NULL;
        *chunk = (struct call_arena_chunk){arena->last, chunk_size};
        *arena = (struct call_arena){chunk, ALIGNMENT};
    }
    arena->used += size;
    return (char *)arena->last + arena->used - size;
}

void *call_arena_grow(struct call_arena *arena, const void *items, size_t item_size,
                      size_t *capacity)
{
    const size_t wanted = *capacity ? 2 * *capacity : FIRST_ITEM_COUNT;
    void *larger = call_arena_take(arena, wanted * item_size);
    if (!larger)
        return NULL;
    if (items)
        memcpy(larger, items, *capacity * item_size);
    *capacity = wanted;
    return larger;
}

void call_arena_release(struct call_arena *arena)
{
    for (struct call_arena_chunk *chunk = arena->last; chunk;) {
        struct call_arena_chunk *previous = chunk->previous;
        pages_release(chunk, chunk->size);
        chunk = previous;
    }
}

static void insert(struct call_arena_table *table, struct call_arena_key *item)
{
    size_t at = call_arena_hash(item->code, item->owner);
    while (table->slots[at & table->mask])
        at++;
    table->slots[at & table->mask] = item;
    table->used++;
}

static struct call_arena_table *with_room(struct call_arena *arena, struct call_arena_table *table)
{
    const size_t count = table ? table->mask + 1 : 0;
    if (table && table->used < count / 4)
        return table;
    const size_t wanted = table ? 2 * count : FIRST_ITEM_COUNT;
    struct call_arena_table *larger =
        call_arena_take(arena, sizeof *larger + wanted * sizeof *larger->slots);
    if (!larger)
        return NULL;
    larger->mask = wanted - 1;
    for (size_t at = 0; at < count; at++)
        if (table->slots[at])
            insert(larger, table->slots[at]);
    return larger;
}

struct call_arena_key *call_arena_add(struct call_arena *arena, struct call_arena_table **table,
                                      struct call_arena_key key, size_t size)
{
    struct call_arena_table *roomy = with_room(arena, *table);
    if (!roomy)
        return NULL;
    *table = roomy;
    struct call_arena_key *item = call_arena_take(arena, size);
    if (item) {
        *item = key;
        insert(roomy, item);
    }
    return item;
}

void call_arena_clear(struct call_arena_table *table)
{
    if (!table)
        return;
    memset(table->slots, 0, (table->mask + 1) * sizeof *table->slots);
    table->used = 0;
}
