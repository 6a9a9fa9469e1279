#include "collect/runtime/trace/block_pools.h"

#include "collect/runtime/trace/tracer.h"

void block_pools_change(struct block_pools *pools, struct alloc_group *alloc_group, uint64_t peak,
                        int64_t bytes)
{
    struct block_pool *pool = &alloc_group->pool;
    if (pool->peak != peak) {
        pool->peak = peak;
        pool->live_at_peak = pool->live;
    }
    pool->live += (uint64_t)bytes;
    if (!pool->has_changed) {
        pool->has_changed = true;
        pool->next_changed = pools->changed;
        pools->changed = alloc_group;
    }
}

size_t block_pools_log_counts(struct thread *thread, struct alloc_group *alloc_group,
                              uint32_t stream, uint64_t time)
{
    if (!alloc_group->unlogged_count)
        return 0;
    const size_t size =
        TRACE_LOG(thread, TRACE_LOG_SHORT_LIVED, 0, stream, time, alloc_group->node_number,
                  alloc_group_point_number(alloc_group), alloc_group->space,
                  alloc_group->unlogged_bytes, alloc_group->unlogged_count);
    alloc_group->unlogged_count = alloc_group->unlogged_bytes = 0;
    return size;
}

/* Pools that fall come before those that rise, so that no false peak arises. */
static size_t log_levels(const struct block_pools *pools, struct thread *thread, uint64_t peak,
                         uint64_t time)
{
    size_t size = 0;
    for (int rises = 0; rises < 2; rises++) {
        for (struct alloc_group *group = pools->changed; group; group = group->pool.next_changed) {
            struct block_pool *pool = &group->pool;
            const uint64_t live = pool->peak == peak ? pool->live_at_peak : pool->live;
            if (rises ? live <= pool->shown : live >= pool->shown)
                continue;
            size += TRACE_LOG(thread, TRACE_LOG_POOL, 0, thread->stream, time, group->node_number,
                              alloc_group_point_number(group), group->space, live, pool->shown,
                              (uintptr_t)group);
            pool->shown = live;
        }
    }
    return size;
}

size_t block_pools_log(struct block_pools *pools, struct thread *thread, uint64_t peak,
                       uint64_t peak_time, uint64_t now)
{
    size_t size = peak_time > pools->logged_at ? log_levels(pools, thread, peak, peak_time) : 0;
    size += log_levels(pools, thread, UINT64_MAX, now);
    for (; pools->changed; pools->changed = pools->changed->pool.next_changed) {
        struct alloc_group *group = pools->changed;
        size += block_pools_log_counts(thread, group, thread->stream, now);
        group->pool.has_changed = false;
        /* When each block was used is lost, so no finding about the group's lifetimes is exact. */
        if (group->first && !group->pool.is_marked)
            TRACE_LOG(thread, TRACE_LOG_USE, 0, thread->stream, group->first->allocated_at + 1,
                      group->space, group->first->extent.start, group->first->extent.size, true);
        group->pool.is_marked = group->first != NULL;
    }
    pools->logged_at = now;
    return size;
}
