/*
 * All live blocks of the process, and the exact peak of each space.
 *
 * While a thread aggregates, logging of its blocks is deferred. An alloc_group is the blocks from
 * one allocation site in one context. Its first block is logged, and represents the group: the
 * accesses to all are attributed to it. The others are only counted if they are freed soon, and
 * logged late if they outlive the aggregation or are live at a peak.
 *
 * Once BUDGET_BLOCKS is spent, a group keeps its representative for good, and its other blocks go
 * to its pool unless the thread is in detail.
 */
#ifndef COLLECT_RUNTIME_TRACE_BLOCK_TABLE_H
#define COLLECT_RUNTIME_TRACE_BLOCK_TABLE_H

#include "collect/runtime/runtime.h"
#include "collect/runtime/trace/block_pools.h"
#include "collect/runtime/trace/interface.h"
#include "collect/runtime/trace/treap.h"

struct alloc_group {
    struct alloc_group *next; /* of the same node */
    struct trace_point *point;
    uint64_t node_number;
    enum trace_space space;

    /* For the current aggregation; protected by the table's lock */
    struct alloc_group *next_in_aggregation;
    struct block *first;
    uint64_t unlogged_count;
    uint64_t unlogged_bytes;
    struct block_pool pool;
};

static inline uint64_t alloc_group_point_number(const struct alloc_group *alloc_group)
{
    return alloc_group->point ? alloc_group->point->number : 0;
}

struct block {
    struct treap_node extent;
    uint64_t serial; /* 0 once it is freed */
    struct alloc_group *alloc_group;
    enum trace_space space;
    uint32_t stream;
    uint32_t references; /* the struct is recycled when this reaches 0 */
    bool is_logged;
    bool is_pooled;
    bool is_untraced; /* uninstrumented code allocated it, and may use it at any time */
    uint64_t allocated_at;
    uint64_t freed_at;
    uint64_t first_use; /* of accesses attributed to the group's representative; 0 if none */
    uint64_t last_use;
    struct block *next; /* in the deferred list or the free list */
    struct block *previous;
};

/* The block, or gap between blocks, that holds an address. Valid while the serials are equal. */
struct block_lookup {
    uint64_t start;
    uint64_t size;
    const volatile uint64_t *present_serial;
    uint64_t serial;
    struct block *block; /* NULL for a gap */
};

static inline bool lookup_covers(const struct block_lookup *lookup, uint64_t address)
{
    return address - lookup->start < lookup->size && *lookup->present_serial == lookup->serial;
}

struct new_block {
    enum trace_space space;
    uint64_t address;
    uint64_t size;
    uint64_t former;                 /* the address before realloc, or 0 */
    struct alloc_group *alloc_group; /* may be NULL */
    bool is_untraced;
    struct alloc_group **aggregation; /* list of the current aggregation; NULL in detail */
};

/* All run inside the runtime. `clock` is the thread's latest timestamp, which they advance. */

void block_table_add(struct thread *thread, uint64_t *clock, struct new_block *new_block);

/* Ends the block that starts at an address, if there is one. */
void block_table_remove(struct thread *thread, uint64_t *clock, uint64_t address);

struct block_lookup block_table_find(uint64_t address);

/* Whether any block may lie at an address. It takes no lock. */
bool block_table_may_hold(uint64_t address);

/*
 * The logged block to which accesses to `lookup`'s block are attributed, with a reference for the
 * caller; NULL if the block has been freed. Unless `shares`, that is the block itself.
 */
struct block *block_table_hold_representative(struct thread *thread,
                                              const struct block_lookup *lookup, bool shares);
void block_table_release(struct block *block);

/* Logs all deferred blocks, and empties a list of alloc_groups. */
void block_table_flush(struct thread *thread, struct alloc_group **aggregation);

/* At process exit: logs the uses of live blocks that no other record covers. */
void block_table_finish(struct thread *thread, uint64_t now);

/* In the child of a fork, which starts without blocks. */
void block_table_reset(void);

#endif
