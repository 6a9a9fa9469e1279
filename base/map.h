/* A hash map from 64-bit keys to 64-bit values, in which the value 0 means "absent". */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map_slot {
    uint64_t key;
    uint64_t value;
};

/* A zeroed one is empty. To visit it, walk `slots` and pass over those whose value is 0. */
struct map {
    struct map_slot *slots;
    size_t capacity;
    size_t count;
};

/* One key made of two ids. */
static inline uint64_t map_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

uint64_t map_get(const struct map *map, uint64_t key);

/* Adds or replaces an entry. The value 0 removes it. Returns the value before. */
uint64_t map_set(struct map *map, uint64_t key, uint64_t value);

/* Releases the memory and leaves the map empty. */
void map_free(struct map *map);

#endif
