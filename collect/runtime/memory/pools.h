/*
 * Exact totals of the blocks that the log has no room for. Those of one stack and space form a
 * pool. For each space, the live bytes of every pool at its peak are known too.
 */
#ifndef COLLECT_RUNTIME_MEMORY_POOLS_H
#define COLLECT_RUNTIME_MEMORY_POOLS_H

#include "base/vec.h"
#include "collect/runtime/runtime.h"

struct pool {
    uint32_t stream;
    frame_id frame;
    enum log_space space;
    uint32_t target;     /* the pool that takes its blocks; 0 until it has had one */
    bool is_used;        /* as a target */
    uint64_t changed_in; /* the tick of its last change */
    uint64_t count;
    uint64_t bytes;
    uint64_t largest;
    int64_t live;
    /* Its live bytes at peak number `peak`. It has not changed since any later peak. */
    int64_t live_at_peak;
    uint64_t peak;
};

struct footprint {
    int64_t live; /* of logged blocks too */
    int64_t highest_ever;
    /* Since the last periodic checkpoint */
    int64_t highest;
    uint64_t peak; /* counts the rises of `highest` */
    uint64_t peak_time;
    uint64_t peak_tick;
    uint32_t overflow; /* the pool for the stacks past BUDGET_POOLS */
};

extern struct pools {
    struct biased_lock lock; /* guards the rest */
    struct pool *items;
    size_t count;
    size_t capacity;
    struct footprint footprints[LOG_SPACE_COUNT];
    bool has_pooled;          /* any block at all */
    bool is_counting;         /* changes have been left out since the last checkpoint */
    uint64_t tick;            /* counts the checkpoints */
    uint64_t unreported_tick; /* changes from this tick on may be missing in the tail */
    uint64_t periodic_tick;   /* and these in the periodic checkpoints */
    struct batch batch;
} pools;

/* A change to the live blocks of a space. */
struct pool_change {
    uint32_t pool;
    bool is_logged; /* the log has the block itself, so it counts only toward the peak */
    uint64_t count; /* of allocations; their bytes and the largest */
    uint64_t bytes;
    uint64_t largest;
    int64_t live;
};

/* The number of a stack's new pool, from 1; or 0 without memory. Hold the lock. */
uint32_t pools_add(const struct thread *thread, frame_id frame, enum log_space space);

/* The rare steps of pools_apply(). */
struct pool *pools_choose_target(uint32_t number);
void pools_log_change(const struct pool *pool);
void pools_note_peak(struct footprint *footprint, uint64_t largest_block);

/* Hold the lock. */
static inline void pools_apply(enum log_space space, struct pool_change change)
{
    struct footprint *footprint = &pools.footprints[space];
    if (!change.is_logged) {
        struct pool *pool = &pools.items[change.pool];
        if (pool->target != change.pool)
            pool = pools_choose_target(change.pool);
        if (pool->peak != footprint->peak) {
            pool->peak = footprint->peak;
            pool->live_at_peak = pool->live;
        }
        pool->count += change.count;
        pool->bytes += change.bytes;
        pool->largest = MAX(pool->largest, change.largest);
        pool->live += change.live;
        pool->changed_in = pools.tick;
        if (!pools.is_counting)
            pools_log_change(pool);
    }
    footprint->live += change.live;
    if (footprint->live > footprint->highest)
        pools_note_peak(footprint, change.largest);
}

/*
 * The same without the lock, for threads that would queue for it. Each thread may then hold back
 * small changes of 64 KiB in all until the next tick, by which a peak may be off.
 */
void pools_defer(struct thread *thread, struct pool_change change);

/* For the writer. */
void pools_checkpoint(enum checkpoint kind);

/* In the child of a fork. */
void pools_forget(void);

#endif
