/*
 * Queries on a series: the items of one row of the timeline, in order of their start.
 * Where the store is damaged, a query gives less than it should and store_error() says so.
 */
#ifndef STORE_SERIES_H
#define STORE_SERIES_H

#include "store/columns.h"
#include "store/grid.h"
#include "store/sums.h"

/* A value from store_series(), valid as long as its store. It needs no release. */
struct series {
    struct nodes *nodes;
    enum series_kind kind;
    struct node_ref root;  /* root.count is the number of items */
    struct node_ref block; /* the block last used, which makes stepping cheap */
    uint64_t block_first;  /* the index of its first item */
    struct matrix items;   /* of that block, unless the cache has since had more `evictions` */
    uint64_t evictions;
};

/* Copies out the item at `index`. Fails past the end. */
bool series_get(struct series *series, uint64_t index, union item *item);

/* The number of items that start before `at`, which is the index of the first that does not. */
uint64_t series_count_before(const struct series *series, position at);

/* The index of the first item that reaches into the time from `at` on. Not for allocations. */
uint64_t series_first_from(struct series *series, position at);

/* Finds the level that holds once all events up to and including `at` have happened. */
bool series_level_at(struct series *series, position at, struct level_item *level);

/* Adds the series to `grid`. From a tile, an item may also show in a cell next to its own. */
void series_paint(const struct series *series, struct grid *grid);

/* Adds the spans or samples in `range` to `sums`, exactly, clipping spans at its edges. */
void series_sum(const struct series *series, struct interval range, struct sums *sums);

/*
 * These two take spans or samples, and a flag for each context.
 * The first counts the wanted items before index `end`.
 * The second moves `*index` to the nearest wanted item, itself included, or fails.
 */
uint64_t series_count_wanted(const struct series *series, const bool *wanted, uint64_t end);
bool series_find_wanted(const struct series *series, const bool *wanted, bool forward,
                        uint64_t *index);

/*
 * Moves `*index` forward, short of `end`, to the first wanted item that is at least `least_length`
 * long, or fails. `wanted` may be NULL for all. It leaves unread the nodes that hold none.
 */
bool series_skip(const struct series *series, const bool *wanted, uint64_t least_length,
                 uint64_t *index, uint64_t end);

/* The highest level in `range`, exactly; 0 if there is none. */
uint64_t series_highest(const struct series *series, struct interval range);

/* Reads every node. Returns false if one is damaged. */
bool series_verify(const struct series *series);

#endif
