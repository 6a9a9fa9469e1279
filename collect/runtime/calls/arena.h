/*
 * A per-thread arena, and hash tables in it. Nothing is moved or freed before the thread exits: a
 * signal handler may grow a table while the interrupted code still reads the old one. Only
 * call_arena_find() may be called outside the guard.
 */
#ifndef COLLECT_RUNTIME_CALLS_ARENA_H
#define COLLECT_RUNTIME_CALLS_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed one is empty. */
struct call_arena {
    struct call_arena_chunk *last;
    size_t used; /* of the last chunk */
};

/* Zeroed memory, or NULL. */
void *call_arena_take(struct call_arena *arena, size_t size);

/* A copy of an array with twice the capacity, which updates `*capacity`; or NULL. */
void *call_arena_grow(struct call_arena *arena, const void *items, size_t item_size,
                      size_t *capacity);

/* Frees all of its memory, which may include `call_arena` itself. */
void call_arena_release(struct call_arena *arena);

/* The first member of whatever a table holds. */
struct call_arena_key {
    uintptr_t code;
    const void *owner;
};

struct call_arena_table {
    size_t mask;
    size_t used;
    struct call_arena_key *slots[];
};

static inline size_t call_arena_hash(uintptr_t code, const void *owner)
{
    return (size_t)(((uint64_t)code + (uint64_t)(uintptr_t)owner * 31) *
                        UINT64_C(0x9e3779b97f4a7c15) >>
                    32);
}

/* The item with that key, or NULL. The table may be NULL. */
static inline struct call_arena_key *call_arena_find(const struct call_arena_table *table,
                                                     uintptr_t code, const void *owner)
{
    if (!table)
        return NULL;
    for (size_t at = call_arena_hash(code, owner);; at++) {
        struct call_arena_key *item = table->slots[at & table->mask];
        if (!item || (item->code == code && item->owner == owner))
            return item;
    }
}

/* Adds a zeroed item of `size` bytes with a new key. NULL if there is no memory. */
struct call_arena_key *call_arena_add(struct call_arena *arena, struct call_arena_table **table,
                                      struct call_arena_key key, size_t size);

/* Empties the table. Its items stay valid. Accepts NULL. */
void call_arena_clear(struct call_arena_table *table);

#endif
