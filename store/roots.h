/*
 * The roots of all series, by key; private to store/. The roots of one kind and of neighbouring
 * owners form a bucket, which is one or more frames under successive keys of the database.
 */
#ifndef STORE_ROOTS_H
#define STORE_ROOTS_H

#include "base/map.h"
#include "store/model.h"

struct store;

typedef VEC(struct series_root) root_list;

struct roots {
    root_list unwritten;
    uint32_t frames_written;
    VEC(root_list) buckets;     /* those that were read lately, each sorted */
    struct map place_of_bucket; /* + 1 */
    size_t held;
};

/* Enters a series, in place of any with its key. */
void roots_add(struct store *store, struct series_root root);

/* Writes out what was entered. Only then can it be found. */
void roots_flush(struct store *store);

/* The root under `key`, whose count is 0 if there is none. */
struct node_ref roots_find(struct store *store, struct series_key key);

/* Moves to the root with the next higher key. */
bool roots_next(struct store *store, struct series_root *root);

void roots_free(struct roots *roots);

#endif
