/* Gives each distinct key a dense number, counted from 1 in order of first appearance. */
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

#include "base/slice.h"
#include "base/vec.h"

struct intern_slot {
    uint32_t hash;
    uint32_t id;
};

/* A zeroed one is empty. */
struct intern {
    VEC(struct slice) keys; /* by id - 1 */
    VEC(char *) chunks;     /* the arena that holds the keys */
    char *free_space;
    size_t free_size;
    struct intern_slot *slots;
    size_t capacity;
};

/* A key made of numbers: intern_add(&edges, INTERN_WORDS(from, to)). */
#define INTERN_WORDS(...)                                          \
    ((struct slice){(const char *)(const uint64_t[]){__VA_ARGS__}, \
                    sizeof((uint64_t[]){__VA_ARGS__})})

/* The id of `key`, which is copied if it is new. */
uint32_t intern_add(struct intern *intern, struct slice key);

/* The id of `key`, or 0 if it was never added. */
uint32_t intern_find(const struct intern *intern, struct slice key);

/* The terminated copy of a key, valid until intern_free(); "" for an id that was not given out. */
struct slice intern_key(const struct intern *intern, uint32_t id);

void intern_free(struct intern *intern);

#endif
