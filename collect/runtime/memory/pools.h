/*
 * Exact totals of the blocks that the log has no room for. Those of one stack and space form a
 * pool. For each space, the live bytes of every pool at its peak are known too.
 */
#ifndef COLLECT_RUNTIME_MEMORY_POOLS_H
#define COLLECT_RUNTIME_MEMORY_POOLS_H

#include "collect/runtime/runtime.h"

/* A change to the live blocks of a space. */
struct pool_change {
    uint32_t pool;
    bool is_logged; /* the log has the block itself, so it counts only toward the peak */
    uint64_t count; /* of allocations; their bytes and the largest */
    uint64_t bytes;
    uint64_t largest;
    int64_t live;
};

/* Guards all pools. */
extern lock pools_lock;

/* The number of a stack's pool, from 1; or 0 without memory. Take the lock, and keep the result. */
uint32_t pools_add(const struct thread *thread, frame_id frame, enum log_space space);

/* Hold the lock. */
void pools_apply(const struct pool_change *change);

/*
 * The same without the lock, for threads that would queue for it. Each thread may then hold back
 * small changes of 64 KiB in all until the next tick, by which a peak may be off.
 */
void pools_defer(struct thread *thread, const struct pool_change *change);

/* For the writer. */
void pools_checkpoint(enum checkpoint kind);

/* In the child of a fork. */
void pools_forget(void);

#endif
