#include "base/map.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/hash.h"

enum {
    FIRST_CAPACITY = 8,
    /* Up to this capacity, a map is kept emptier: short searches are worth more than the bytes. */
    SMALL_CAPACITY = 1 << 16
};

static size_t home_of(const struct map *map, uint64_t key)
{
    return hash_word(0, key) & (map->capacity - 1);
}

/* The slot that holds `key`, or the empty one where it belongs. */
static inline size_t find(const struct map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return at;
}

static void grow(struct map *map)
{
    const struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    map->slots = NEW_ARRAY(struct map_slot, map->capacity);
    for (size_t at = 0; at < old.capacity; at++)
        if (old.slots[at].value)
            map->slots[find(map, old.slots[at].key)] = old.slots[at];
    free(old.slots);
}

/* Shifts later entries back into the hole, so that no search stops short and no tombstone stays. */
static void remove_at(struct map *map, size_t hole)
{
    const size_t mask = map->capacity - 1;
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        const size_t distance_from_home = (at - home_of(map, map->slots[at].key)) & mask;
        if (distance_from_home >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = 0;
    map->count--;
}

uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? map->slots[find(map, key)].value : 0;
}

uint64_t map_set(struct map *map, uint64_t key, uint64_t value)
{
    if (map->count * (map->capacity < SMALL_CAPACITY ? 8 : 4) >= map->capacity * 3)
        grow(map);
    const size_t at = find(map, key);
    const uint64_t before = map->slots[at].value;
    if (value) {
        map->count += before == 0;
        map->slots[at] = (struct map_slot){key, value};
    } else if (before) {
        remove_at(map, at);
    }
    return before;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
