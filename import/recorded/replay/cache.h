/*
 * A hierarchy of set-associative LRU caches. They are write-allocate, a level sees only the misses
 * of the level before it, and nothing is prefetched.
 */
#ifndef IMPORT_RECORDED_REPLAY_CACHE_H
#define IMPORT_RECORDED_REPLAY_CACHE_H

#include "base/error.h"
#include "base/slice.h"

enum {
    MOST_CACHE_LEVELS = 4,
    MOST_HIERARCHIES = 16
};

struct cache_shape {
    uint64_t size;
    uint64_t ways;
    uint64_t line;
};

struct hierarchy_shape {
    size_t count;
    struct cache_shape levels[MOST_CACHE_LEVELS];
};

/* What an import is to simulate. */
struct cache_request {
    size_t count;
    struct hierarchy_shape hierarchies[MOST_HIERARCHIES];
    bool only_misses; /* the store needs no scopes and accesses */
};

/* Reads "SIZE:WAYS:LINE[,...]", where a size may end in K, M or G. */
bool hierarchy_parse(const char *text, struct hierarchy_shape *shape, struct error *error);

struct cache {
    uint64_t *lines; /* by set, the most recently used first; each its number + 1, or 0 */
    uint64_t sets;
    uint64_t ways;
    unsigned line_bits;
};

struct hierarchy {
    size_t count;
    struct cache levels[MOST_CACHE_LEVELS];
};

/* It starts empty. */
struct hierarchy hierarchy_create(const struct hierarchy_shape *shape);

/* How many levels miss. An access that spans lines misses once if any of them does. */
size_t hierarchy_access(struct hierarchy *hierarchy, uint64_t address, uint64_t width);

void hierarchy_free(struct hierarchy *hierarchy);

#endif
