/*
 * The nodes of a series, private to store/. A series is a tree in the pack. Its leaves are blocks
 * of items (in store/, "block" means such a leaf). Each inner node is a zoom tile: references to
 * its children, a downsampled picture of them, and their sums by context if those are small enough.
 * No query reads more than a few nodes of each level, however long the trace.
 */
#ifndef STORE_NODE_H
#define STORE_NODE_H

#include "base/progress.h"
#include "store/columns.h"
#include "store/grid.h"
#include "store/pack.h"
#include "store/sums.h"

enum {
    BLOCK_ITEMS = 1024,
    TILE_CHILDREN = 8,
    TILE_CELLS = 512 /* at most; at least half as many, so a tile is finer than any screen */
};

struct tile_children {
    size_t count;
    struct node_ref refs[TILE_CHILDREN];
};

/* Drawing needs a third of a span's words, and none of a tile's sums, which may be most of it. */
enum node_detail {
    NODE_TO_DRAW,
    NODE_WHOLE
};

struct node {
    uint64_t offset;
    enum series_kind kind; /* that it was decoded and checked as */
    bool only_to_draw;
    struct matrix items; /* a block has these, and nothing else */
    struct tile_children children;
    struct grid picture;
    VEC(struct sum) sums;
};

/* The progress callback for reads from the pack, and its state. See store_watch(). */
struct watch {
    progress_function progress;
    bool stopped;
    uint64_t bytes_read;
    const char *stage; /* NULL unless set by store_set_progress() */
    uint64_t done;
    uint64_t total;
};

/* Reports a read. Returns false once the work is stopped. */
bool watch_read(struct watch *watch, uint64_t bytes);

/* A pack, with the nodes that were last read from it. */
struct nodes {
    struct pack pack;
    const struct model *model; /* the ids in items are checked against it */
    bool are_trusted;          /* this process wrote them, so ids are not checked */
    struct map slot_of_offset; /* slot + 1 */
    VEC(struct node) slots;    /* a ring, emptied oldest first */
    size_t oldest;
    size_t held;
    size_t held_bytes;
    size_t budget;
    uint64_t evictions;        /* while this stays the same, so do the nodes in memory */
    activity_cache activities; /* in a writer, told with each block: see struct write_task */
    struct node part;          /* of a shared block, as last loaded; it owns nothing */
    struct bytes encoded;
    struct watch watch;
};

/* The number of words in an item of this kind. */
size_t item_width(enum series_kind kind);

/* Sets up the cache, which keeps about `budget` bytes. The caller initialises `pack`. */
void nodes_init(struct nodes *nodes, const struct model *model, size_t budget);

/* Releases the cache and closes the pack. */
void nodes_close(struct nodes *nodes);

/*
 * The decoded node, valid until the next load. NULL if the work was stopped or, with the pack's
 * error set, if the node is damaged.
 */
const struct node *node_load(struct nodes *nodes, enum series_kind kind, struct node_ref ref,
                             enum node_detail detail);

/* Puts a block that was just written in the cache, which takes over `items.words`. */
void node_keep_block(struct nodes *nodes, enum series_kind kind, struct node_ref ref,
                     struct matrix items);

/* Drops a node from the cache, if it is there. */
void node_forget(struct nodes *nodes, struct node_ref ref);

/* One item of a block, in place. Only the words that its kind has may be read. */
static inline const union item *item_in(const struct matrix *items, size_t row)
{
    return (const union item *)matrix_row(items, row);
}

/* Appends a block of at least one item. */
struct node_ref node_write_block(struct nodes *nodes, enum series_kind kind,
                                 const struct matrix *items);

/* Appends a tile that has its children, picture and sums filled in. */
struct node_ref node_write_tile(struct nodes *nodes, const struct node *tile);

/* What a block, or a tile over these children, covers. Its place in the pack is left 0. */
struct node_ref block_extent(const struct matrix *items);
struct node_ref tile_extent(const struct tile_children *children);

/* Releases what a node owns. */
void node_free(struct node *node);

#endif
