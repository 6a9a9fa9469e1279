#include "collect/runtime/memory/pools.h"

#include "base/alloc.h"
#include "base/number.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/log/writer.h"

enum {
    MOST_POOLS = 1 << 22,
    MOST_DEFERRED_BYTES = 64 << 10
};

struct deferred_changes {
    uint64_t bytes; /* the magnitudes of all `live` */
    struct pool_change changes[32];
};

struct pools pools;

static uint32_t add_pool(struct pool pool)
{
    pools.count = MAX(pools.count, 1);
    if (pools.count == MOST_POOLS || !pages_extend(&pools.items, &pools.capacity, pools.count + 1))
        return 0;
    pools.items[pools.count] = pool;
    return (uint32_t)pools.count++;
}

uint32_t pools_add(const struct thread *thread, frame_id frame, enum log_space space)
{
    return add_pool((struct pool){thread->stream, frame, .space = space});
}

/* Records */

static void put(struct batch *batch, struct log_record record)
{
    const size_t size = batch_add(batch, &record);
    if (batch->queue != QUEUE_PERIODIC)
        budget_spend(BUDGET_TAIL_BLOCKS, size);
    if (batch_is_full(batch))
        batch_queue(batch);
}

/* Deferred frees may have been applied before their allocations. */
static uint64_t bytes_of(int64_t live)
{
    return (uint64_t)MAX(live, 0);
}

static void put_pool(struct batch *batch, const struct pool *pool, uint64_t time)
{
    put(batch,
        (struct log_record){LOG_POOL, time,
                            LOG_FIELDS(pool->stream, pool->frame, pool->space, bytes_of(pool->live),
                                       pool->count, pool->bytes, pool->largest)});
}

static bool has_changed(const struct pool *pool, enum log_space space, uint64_t tick)
{
    return pool->is_used && pool->space == space && pool->changed_in >= tick;
}

static void put_peak(struct batch *batch, enum log_space space, uint64_t tick, uint64_t now)
{
    const struct footprint *footprint = &pools.footprints[space];
    for (const struct pool *pool = pools.items + 1; pool < pools.items + pools.count; pool++) {
        const int64_t live = pool->peak == footprint->peak ? pool->live_at_peak : pool->live;
        if (has_changed(pool, space, tick))
            put(batch,
                (struct log_record){LOG_POOL, now,
                                    LOG_FIELDS(pool->stream, pool->frame, space, bytes_of(live))});
    }
    put(batch,
        (struct log_record){LOG_POOL_CHECKPOINT, now, LOG_FIELDS(space, footprint->peak_time)});
}

/* Reports the pools that have changed from `tick` on: at the peak if it is that late, and now. */
static void put_checkpoint(struct batch *batch, uint64_t tick, uint64_t now)
{
    for (enum log_space space = 0; space < LOG_SPACE_COUNT; space++) {
        const struct footprint *footprint = &pools.footprints[space];
        if (footprint->peak_time && footprint->peak_tick >= tick)
            put_peak(batch, space, tick, now);
        bool has_any = false;
        for (const struct pool *pool = pools.items + 1; pool < pools.items + pools.count; pool++) {
            if (has_changed(pool, space, tick)) {
                put_pool(batch, pool, now);
                has_any = true;
            }
        }
        if (has_any)
            put(batch, (struct log_record){LOG_POOL_CHECKPOINT, now, LOG_FIELDS(space)});
    }
    batch_queue(batch);
}

/* Changes */

struct pool *pools_choose_target(uint32_t number)
{
    if (!pools.has_pooled)
        pools.batch.queue = queue_of_tail;
    pools.has_pooled = true;
    const struct pool pool = pools.items[number];
    struct footprint *footprint = &pools.footprints[pool.space];
    uint32_t target = pool.target;
    if (!target && budget_left(BUDGET_POOLS)) {
        budget_spend(BUDGET_POOLS, 1);
    } else if (!target) {
        if (!footprint->overflow) {
            footprint->overflow = add_pool((struct pool){pool.stream, 0, .space = pool.space});
            runtime_warn(false, "blocks come from more stacks than the log has room for, so the "
                                "rest have no stack; raise --log-limit");
        }
        target = footprint->overflow;
    }
    pools.items[number].target = target ? target : number;
    struct pool *chosen = &pools.items[pools.items[number].target];
    chosen->is_used = true;
    return chosen;
}

void pools_log_change(const struct pool *pool)
{
    pools.is_counting = !budget_left(BUDGET_TAIL_BLOCKS);
    if (!pools.is_counting) {
        const uint64_t now = runtime_now();
        put_pool(&pools.batch, pool, now);
        put(&pools.batch, (struct log_record){LOG_POOL_CHECKPOINT, now, LOG_FIELDS(pool->space)});
    }
}

void pools_note_peak(struct footprint *footprint, uint64_t largest_block)
{
    footprint->highest = footprint->live;
    footprint->peak++;
    footprint->peak_tick = pools.tick;
    footprint->peak_time = pools.has_pooled ? runtime_now() : 0;
    if (footprint->live > footprint->highest_ever && largest_block >= LARGE_BLOCK)
        writer_hurry();
    footprint->highest_ever = MAX(footprint->highest_ever, footprint->live);
}

static void apply(const struct pool_change *change)
{
    pools_apply(pools.items[change->pool].space, *change);
}

static void apply_deferred(struct thread *thread, enum checkpoint unused)
{
    (void)unused;
    struct deferred_changes *deferred = thread->deferred;
    if (!deferred)
        return;
    biased_lock_take(&pools.lock, NULL);
    /* Frees go first, or the footprint would pass through a peak that it never had. */
    for (int sign = -1; sign <= 1; sign += 2)
        for (size_t at = 0; at < COUNT_OF(deferred->changes); at++)
            if (deferred->changes[at].pool && (deferred->changes[at].live < 0) == (sign < 0))
                apply(&deferred->changes[at]);
    biased_lock_release(&pools.lock, NULL);
    memset(deferred, 0, sizeof *deferred);
}

static struct pool_change *slot_for(struct deferred_changes *deferred,
                                    const struct pool_change *change)
{
    for (size_t at = 0; at < COUNT_OF(deferred->changes); at++) {
        struct pool_change *slot =
            &deferred->changes[(change->pool + at) % COUNT_OF(deferred->changes)];
        if (!slot->pool || (slot->pool == change->pool && slot->is_logged == change->is_logged))
            return slot;
    }
    return NULL;
}

void pools_defer(struct thread *thread, struct pool_change change)
{
    thread_lock(thread);
    if (!thread->deferred)
        thread->deferred = pages_take(sizeof *thread->deferred);
    struct deferred_changes *deferred = thread->deferred;
    struct pool_change *slot = deferred ? slot_for(deferred, &change) : NULL;
    if (slot) {
        deferred->bytes +=
            number_magnitude(slot->live + change.live) - number_magnitude(slot->live);
        slot->pool = change.pool;
        slot->is_logged = change.is_logged;
        slot->count += change.count;
        slot->bytes += change.bytes;
        slot->largest = MAX(slot->largest, change.largest);
        slot->live += change.live;
    }
    if (!slot || deferred->bytes > MOST_DEFERRED_BYTES)
        apply_deferred(thread, CHECKPOINT_TICK);
    if (!slot) {
        biased_lock_take(&pools.lock, NULL);
        apply(&change);
        biased_lock_release(&pools.lock, NULL);
    }
    thread_unlock(thread);
}

/* Checkpoints */

static void take_checkpoint(enum checkpoint kind)
{
    static struct batch periodic = {.queue = QUEUE_PERIODIC};
    const uint64_t now = runtime_now();
    if (pools.is_counting && (kind != CHECKPOINT_TICK || budget_left(BUDGET_TAIL_BLOCKS))) {
        put_checkpoint(&pools.batch, pools.unreported_tick, now);
        pools.is_counting = false;
    }
    batch_queue(&pools.batch);
    pools.tick++;
    if (!pools.is_counting)
        pools.unreported_tick = pools.tick;

    if (kind == CHECKPOINT_PERIODIC) {
        periodic.length = periodic.clock = 0; /* A fork may have come while it was being filled. */
        put_checkpoint(&periodic, pools.periodic_tick, now);
        pools.periodic_tick = pools.tick;
        for (struct footprint *one = pools.footprints; one < pools.footprints + LOG_SPACE_COUNT;
             one++) {
            one->highest = one->live;
            one->peak_time = 0;
        }
    } else if (kind == CHECKPOINT_NEW_SLOT) {
        pools.batch.queue = queue_of_tail;
        put_checkpoint(&pools.batch, pools.periodic_tick, now);
    }
}

void pools_checkpoint(enum checkpoint kind)
{
    threads_visit(apply_deferred, kind);
    biased_lock_take(&pools.lock, NULL);
    pools.lock.collisions = 0;
    if (pools.has_pooled)
        take_checkpoint(kind);
    biased_lock_release(&pools.lock, NULL);
}

void pools_forget(void)
{
    memset(&pools, 0, sizeof pools);
}
