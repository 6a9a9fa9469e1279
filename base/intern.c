#include "base/intern.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/hash.h"

enum {
    FIRST_CAPACITY = 64,
    CHUNK_SIZE = 32 * 1024
};

/* The slot that holds `key`, or the empty one where it belongs. */
static inline struct intern_slot *find(const struct intern *intern, struct slice key, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct intern_slot *slot = &intern->slots[at & (intern->capacity - 1)];
        if (slot->id == 0)
            return slot;
        if (slot->hash != hash)
            continue;
        const struct slice held = intern->keys.items[slot->id - 1];
        if (held.length == key.length && memcmp(held.data, key.data, key.length) == 0)
            return slot;
    }
}

static void grow(struct intern *intern)
{
    struct intern_slot *old = intern->slots;
    const size_t old_capacity = intern->capacity;
    if (old_capacity > UINT32_MAX / 2)
        fatal("more than 2^30 distinct names or contexts");
    intern->capacity = old_capacity ? old_capacity * 2 : FIRST_CAPACITY;
    intern->slots = NEW_ARRAY(struct intern_slot, intern->capacity);
    for (size_t at = 0; at < old_capacity; at++)
        if (old[at].id)
            *find(intern, intern_key(intern, old[at].id), old[at].hash) = old[at];
    free(old);
}

static struct slice copy_to_arena(struct intern *intern, struct slice key)
{
    const size_t size = key.length + 1;
    if (size > intern->free_size) {
        intern->free_size = MAX(size, (size_t)CHUNK_SIZE);
        intern->free_space = NEW_ARRAY(char, intern->free_size);
        vec_push(&intern->chunks, intern->free_space);
    }
    const struct slice copy = {memcpy(intern->free_space, key.data, key.length), key.length};
    intern->free_space += size;
    intern->free_size -= size;
    return copy;
}

uint32_t intern_add(struct intern *intern, struct slice key)
{
    if (intern->keys.count * 2 >= intern->capacity)
        grow(intern);
    const uint32_t hash = (uint32_t)hash_slice(0, key);
    struct intern_slot *slot = find(intern, key, hash);
    if (slot->id == 0) {
        vec_push(&intern->keys, copy_to_arena(intern, key));
        *slot = (struct intern_slot){hash, (uint32_t)intern->keys.count};
    }
    return slot->id;
}

uint32_t intern_find(const struct intern *intern, struct slice key)
{
    return intern->capacity ? find(intern, key, (uint32_t)hash_slice(0, key))->id : 0;
}

struct slice intern_key(const struct intern *intern, uint32_t id)
{
    return id >= 1 && id <= intern->keys.count ? intern->keys.items[id - 1] : slice_of("");
}

void intern_free(struct intern *intern)
{
    vec_each (char *, chunk, &intern->chunks)
        free(*chunk);
    vec_free(&intern->chunks);
    vec_free(&intern->keys);
    free(intern->slots);
    *intern = (struct intern){0};
}
