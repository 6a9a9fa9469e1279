/* The live blocks of one memory space, found by their key or by any address inside them. */
#ifndef IMPORT_ANALYSIS_FOOTPRINT_BLOCKS_H
#define IMPORT_ANALYSIS_FOOTPRINT_BLOCKS_H

#include "base/error.h"
#include "base/map.h"
#include "store/items.h"

struct block {
    buffer_id buffer;
    uint64_t address;
    struct allocation_item life;
    struct history *history;
    size_t deferred;                  /* deferred accesses; see dataflow.c */
    const struct sink_region *region; /* if it is one */
    size_t messages;                  /* pending; see overlap_windows.c */
    /* See open_loops.c. */
    size_t keeping_loops;
    uint64_t latest_keeping_loop; /* the entry_sequence of the last loop that kept it */
    uint64_t needed_from_sequence;
    position needed_from;
    bool last_use_is_exact;
    bool hides_gaps;
    bool in_tree;
    uint32_t slot;  /* its index in blocks.slots, + 1 */
    uint32_t older; /* the slot of the block before it with the same key */
};

/* A zeroed one is empty. */
struct blocks {
    VEC(struct block *) slots;  /* NULL where free */
    VEC(struct block *) spares; /* one for each free slot, which it keeps */
    struct map slot_of_key;
    void *tree;               /* of tsearch(), by address range */
    struct cold_blocks *cold; /* older than all the others; may be NULL */
};

/*
 * Adds a zeroed block with this key and size. With `searchable`, the key is an address and
 * blocks_overlapping() will find the block, which must then overlap no other.
 */
struct block *blocks_add(struct blocks *blocks, uint64_t key, uint64_t size, bool searchable);

/* Moves the blocks to disk if they are many. None may be searchable, or pointed to. */
void blocks_spill_if_many(struct blocks *blocks, struct error *error);

/* The youngest block with this key, or NULL. */
struct block *blocks_find(struct blocks *blocks, uint64_t key);

/* Some searchable block that shares a byte with the `size` bytes at `address`, or NULL. */
struct block *blocks_overlapping(const struct blocks *blocks, uint64_t address, uint64_t size);

/* Frees a block, which must be the youngest with its key. */
void blocks_remove(struct blocks *blocks, struct block *block);

/* Frees all blocks. */
void blocks_free(struct blocks *blocks);

#endif
