/*
 * A per-thread arena, and hash tables in it. Nothing is moved or freed before the thread exits: a
 * signal handler may grow a table while the interrupted code still reads the old one. Only
 * pool_find() may be called outside the guard.
 */
#ifndef COLLECT_RUNTIME_CALLS_POOL_H
#define COLLECT_RUNTIME_CALLS_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed one is empty. */
struct pool {
    struct pool_chunk *last;
    size_t used; /* of the last chunk */
};

/* Zeroed memory, or NULL. */
void *pool_take(struct pool *pool, size_t size);

/* A copy of an array with twice the capacity, which updates `*capacity`; or NULL. */
void *pool_grow(struct pool *pool, const void *items, size_t item_size, size_t *capacity);

/* Frees all of its memory, which may include `pool` itself. */
void pool_release(struct pool *pool);

/* The first member of whatever a table holds. */
struct pool_key {
    uintptr_t code;
    const void *owner;
};

struct pool_table {
    size_t mask;
    size_t used;
    struct pool_key *slots[];
};

static inline size_t pool_hash(uintptr_t code, const void *owner)
{
    return (size_t)(((uint64_t)code + (uint64_t)(uintptr_t)owner * 31) *
                        UINT64_C(0x9e3779b97f4a7c15) >>
                    32);
}

/* The item with that key, or NULL. The table may be NULL. */
static inline struct pool_key *pool_find(const struct pool_table *table, uintptr_t code,
                                         const void *owner)
{
    if (!table)
        return NULL;
    for (size_t at = pool_hash(code, owner);; at++) {
        struct pool_key *item = table->slots[at & table->mask];
        if (!item || (item->code == code && item->owner == owner))
            return item;
    }
}

/* Adds a zeroed item of `size` bytes with a new key. NULL if there is no memory. */
struct pool_key *pool_add(struct pool *pool, struct pool_table **table, struct pool_key key,
                          size_t size);

/* Empties the table. Its items stay valid. Accepts NULL. */
void pool_clear(struct pool_table *table);

#endif
