/* Builds the tree of a series bottom-up from its blocks, in one pass. Private to store/. */
#ifndef STORE_PYRAMID_H
#define STORE_PYRAMID_H

#include "store/node.h"

/* The nodes of one height that have no parent yet. */
struct pyramid_level {
    struct tile_children children;
    struct sums sums; /* of all their items, in a series that has sums */
    bool lacks_sums;  /* there were too many */
};

/* Set `key` and leave the rest zeroed. */
struct pyramid {
    struct series_key key;
    VEC(struct pyramid_level) levels; /* blocks first */
};

/* Writes the next block, and takes over `items.words`. */
void pyramid_add_block(struct nodes *nodes, struct pyramid *pyramid, struct matrix items);

/* Gives the root of a tree that has at least one block, and releases what the tree owns. */
struct node_ref pyramid_finish(struct nodes *nodes, struct pyramid *pyramid);

#endif
