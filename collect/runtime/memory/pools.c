#include "collect/runtime/memory/pools.h"

#include "base/alloc.h"
#include "base/number.h"
#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/log/writer.h"

enum {
    MOST_POOLS = 1 << 22,
    MOST_DEFERRED_BYTES = 64 << 10,
    /* A block this large that raises the peak may be what the job is killed for. */
    LARGE_BLOCK = 1 << 20
};

struct pool {
    uint32_t stream;
    frame_id frame;
    enum log_space space;
    uint32_t target;     /* the pool that takes its blocks; 0 until it has had one */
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

struct deferred_changes {
    uint64_t bytes; /* the magnitudes of all `live` */
    struct pool_change changes[32];
};

lock pools_lock;

static struct {
    struct pool *pools;
    size_t count;
    size_t capacity;
    struct footprint footprints[LOG_SPACE_COUNT];
    bool has_pooled;          /* a block at all */
    bool is_counting;         /* changes have been left out since the last checkpoint */
    uint64_t tick;            /* counts the checkpoints */
    uint64_t unreported_tick; /* changes from this tick on may be missing in the tail */
    uint64_t periodic_tick;   /* and these in the periodic checkpoints */
    struct batch batch;
} all;

static uint32_t add_pool(struct pool pool)
{
    all.count = MAX(all.count, 1);
    if (all.count == MOST_POOLS || !pages_extend(&all.pools, &all.capacity, all.count + 1))
        return 0;
    all.pools[all.count] = pool;
    return (uint32_t)all.count++;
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
    return (pool->count || pool->live) && pool->space == space && pool->changed_in >= tick;
}

static void put_peak(struct batch *batch, enum log_space space, uint64_t tick, uint64_t now)
{
    const struct footprint *footprint = &all.footprints[space];
    for (const struct pool *pool = all.pools + 1; pool < all.pools + all.count; pool++) {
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
        const struct footprint *footprint = &all.footprints[space];
        if (footprint->peak_time && footprint->peak_tick >= tick)
            put_peak(batch, space, tick, now);
        bool has_any = false;
        for (const struct pool *pool = all.pools + 1; pool < all.pools + all.count; pool++) {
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

static uint32_t choose_target(uint32_t number)
{
    if (!all.has_pooled)
        all.batch.queue = queue_of_tail;
    all.has_pooled = true;
    if (budget_left(BUDGET_POOLS)) {
        budget_spend(BUDGET_POOLS, 1);
        return number;
    }
    const struct pool pool = all.pools[number];
    struct footprint *footprint = &all.footprints[pool.space];
    if (!footprint->overflow) {
        footprint->overflow = add_pool((struct pool){pool.stream, 0, .space = pool.space});
        runtime_warn(false, "blocks come from more stacks than the log has room for, so the rest "
                            "have no stack; raise --log-limit");
    }
    return footprint->overflow ? footprint->overflow : number;
}

static void change_pool(const struct pool_change *change, const struct footprint *footprint)
{
    if (!all.pools[change->pool].target) {
        const uint32_t target = choose_target(change->pool);
        all.pools[change->pool].target = target;
    }
    struct pool *pool = &all.pools[all.pools[change->pool].target];
    if (pool->peak != footprint->peak) {
        pool->peak = footprint->peak;
        pool->live_at_peak = pool->live;
    }
    pool->count += change->count;
    pool->bytes += change->bytes;
    pool->largest = MAX(pool->largest, change->largest);
    pool->live += change->live;
    pool->changed_in = all.tick;

    all.is_counting = all.is_counting || !budget_left(BUDGET_TAIL_BLOCKS);
    if (!all.is_counting) {
        const uint64_t now = runtime_now();
        put_pool(&all.batch, pool, now);
        put(&all.batch, (struct log_record){LOG_POOL_CHECKPOINT, now, LOG_FIELDS(pool->space)});
    }
}

void pools_apply(const struct pool_change *change)
{
    struct footprint *footprint = &all.footprints[all.pools[change->pool].space];
    if (!change->is_logged)
        change_pool(change, footprint);
    footprint->live += change->live;
    if (footprint->live <= footprint->highest)
        return;
    footprint->highest = footprint->live;
    footprint->peak++;
    footprint->peak_tick = all.tick;
    footprint->peak_time = all.has_pooled ? runtime_now() : 0;
    if (footprint->live > footprint->highest_ever && change->largest >= LARGE_BLOCK)
        writer_hurry();
    footprint->highest_ever = MAX(footprint->highest_ever, footprint->live);
}

static void apply_deferred(struct thread *thread, enum checkpoint unused)
{
    (void)unused;
    struct deferred_changes *deferred = thread->deferred;
    if (!deferred)
        return;
    lock_take(&pools_lock);
    /* Frees go first, or the footprint would pass through a peak that it never had. */
    for (int sign = -1; sign <= 1; sign += 2)
        for (size_t at = 0; at < COUNT_OF(deferred->changes); at++)
            if (deferred->changes[at].pool && (deferred->changes[at].live < 0) == (sign < 0))
                pools_apply(&deferred->changes[at]);
    lock_release(&pools_lock);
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

void pools_defer(struct thread *thread, const struct pool_change *change)
{
    lock_take(&thread->guard);
    if (!thread->deferred)
        thread->deferred = pages_take(sizeof *thread->deferred);
    struct deferred_changes *deferred = thread->deferred;
    struct pool_change *slot = deferred ? slot_for(deferred, change) : NULL;
    if (slot) {
        deferred->bytes +=
            number_magnitude(slot->live + change->live) - number_magnitude(slot->live);
        *slot = (struct pool_change){change->pool,
                                     change->is_logged,
                                     slot->count + change->count,
                                     slot->bytes + change->bytes,
                                     MAX(slot->largest, change->largest),
                                     slot->live + change->live};
    }
    if (!slot || deferred->bytes > MOST_DEFERRED_BYTES)
        apply_deferred(thread, CHECKPOINT_TICK);
    if (!slot) {
        lock_take(&pools_lock);
        pools_apply(change);
        lock_release(&pools_lock);
    }
    lock_release(&thread->guard);
}

/* Checkpoints */

static void take_checkpoint(enum checkpoint kind)
{
    static struct batch periodic = {.queue = QUEUE_PERIODIC};
    const uint64_t now = runtime_now();
    if (all.is_counting && (kind != CHECKPOINT_TICK || budget_left(BUDGET_TAIL_BLOCKS))) {
        put_checkpoint(&all.batch, all.unreported_tick, now);
        all.is_counting = false;
    }
    batch_queue(&all.batch);
    all.tick++;
    if (!all.is_counting)
        all.unreported_tick = all.tick;

    if (kind == CHECKPOINT_PERIODIC) {
        put_checkpoint(&periodic, all.periodic_tick, now);
        all.periodic_tick = all.tick;
        for (struct footprint *one = all.footprints; one < all.footprints + LOG_SPACE_COUNT;
             one++) {
            one->highest = one->live;
            one->peak_time = 0;
        }
    } else if (kind == CHECKPOINT_NEW_SLOT) {
        all.batch.queue = queue_of_tail;
        put_checkpoint(&all.batch, all.periodic_tick, now);
    }
}

void pools_checkpoint(enum checkpoint kind)
{
    threads_visit(apply_deferred, kind);
    lock_take(&pools_lock);
    if (all.has_pooled)
        take_checkpoint(kind);
    lock_release(&pools_lock);
}

void pools_forget(void)
{
    memset(&all, 0, sizeof all);
    pools_lock = 0;
}
