/*
 * Blocks for which the log has no room. Those of an alloc_group form a pool, whose live bytes are
 * logged from time to time, and for the moment of its space's peak. The block table's lock guards
 * all of this.
 */
#ifndef COLLECT_RUNTIME_TRACE_BLOCK_POOLS_H
#define COLLECT_RUNTIME_TRACE_BLOCK_POOLS_H

#include "collect/runtime/runtime.h"

struct alloc_group;

struct block_pool {
    uint64_t live;
    uint64_t shown; /* the live bytes that the log has */
    /* Its live bytes when the space reached `peak`. It has not changed since any higher one. */
    uint64_t live_at_peak;
    uint64_t peak;
    struct alloc_group *next_changed;
    bool has_changed;
    bool is_marked; /* as having uses that the log does not show */
};

/* The pools of one space. */
struct block_pools {
    struct alloc_group *changed; /* since they were logged */
    uint64_t logged_at;
};

/* Call it before the space's peak rises by this change. */
void block_pools_change(struct block_pools *pools, struct alloc_group *alloc_group, uint64_t peak,
                        int64_t bytes);

/* Logs the pools that have changed, as they were at the peak and as they are. Returns the bytes. */
size_t block_pools_log(struct block_pools *pools, struct thread *thread, uint64_t peak,
                       uint64_t peak_time, uint64_t now);

/* Logs and clears the number and bytes of a group's blocks that were only counted. */
size_t block_pools_log_counts(struct thread *thread, struct alloc_group *alloc_group,
                              uint32_t stream, uint64_t time);

#endif
