#include "collect/runtime/memory/blocks.h"

#include <sched.h>

#include "base/alloc.h"
#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/log/writer.h"
#include "collect/runtime/memory/live_blocks.h"
#include "collect/runtime/memory/pools.h"
#include "collect/runtime/timed/calls.h"

#define RARE __attribute__((noinline))

enum {
    /* A logged block's free is logged too, however late, so its allocation pays for that. */
    FREE_RECORD_SIZE = 12,
    /* Threads that wait for the pools' lock this often in a tick defer their changes from then on.
     */
    MOST_COLLISIONS = 1000,
    LOGGED_FAILURES = 100
};

static atomic_uintptr_t being_resized[1024];
static THREAD_LOCAL uint64_t allocation_count;

static atomic_bool is_deferring;
static atomic_uint_fast64_t failures;

static atomic_uintptr_t *resize_slot(uintptr_t address)
{
    return &being_resized[address / 16 % COUNT_OF(being_resized)];
}

void blocks_begin_resize(uintptr_t former)
{
    for (uintptr_t none = 0; !atomic_compare_exchange_weak(resize_slot(former), &none, former);
         none = 0)
        sched_yield();
}

void blocks_end_resize(uintptr_t former)
{
    atomic_store_explicit(resize_slot(former), 0, memory_order_release);
}

/* Returns the size of the record. */
RARE static size_t log_event(struct thread *thread, struct block_event event, frame_id frame,
                             uint64_t time)
{
    const uint64_t address = thread_address_step(thread, event.address);
    if (event.kind == LOG_FREE)
        return thread_log(thread,
                          &(struct log_record){LOG_FREE, time, LOG_FIELDS(event.space, address)});
    const bool resized = event.kind == LOG_RESIZE;
    const uint64_t fields[] = {frame, event.space, address, event.size,
                               resized ? thread_address_step(thread, event.former) : 0};
    return thread_log(thread, &(struct log_record){event.kind, time, COUNT_OF(fields) - !resized,
                                                   .fields = fields});
}

/* One event on its way through the table of live blocks and the pools. */
struct update {
    struct thread *thread;
    enum log_space space;
    bool holds_pools; /* their lock then guards the table too */
};

static bool is_contended(void)
{
    return atomic_load_explicit(&is_deferring, memory_order_relaxed);
}

static struct update begin_update(struct thread *thread, enum log_space space)
{
    if (is_contended())
        return (struct update){thread, space, false};
    biased_lock_take(&pools.lock, &thread->holds_pools);
    const bool holds_pools =
        !is_contended() &&
        atomic_load_explicit(&pools.lock.collisions, memory_order_relaxed) < MOST_COLLISIONS;
    if (!holds_pools) {
        is_deferring = true;
        biased_lock_release(&pools.lock, &thread->holds_pools);
    }
    return (struct update){thread, space, holds_pools};
}

static void end_update(struct update update)
{
    if (update.holds_pools)
        biased_lock_release(&pools.lock, &update.thread->holds_pools);
}

static void apply(struct update update, struct pool_change change)
{
    if (update.holds_pools)
        pools_apply(update.space, change);
    else
        pools_defer(update.thread, change);
}

static void apply_free(struct update update, struct live_block block)
{
    if (block.pool)
        apply(update,
              (struct pool_change){block.pool, block.is_logged, .live = -(int64_t)block.size});
}

static struct shard *lock_shard(struct update update, uintptr_t address)
{
    struct shard *shard = shard_of(address);
    if (!update.holds_pools)
        biased_lock_take(&shard->lock, &update.thread->holds_shard);
    return shard;
}

static void unlock_shard(struct update update, struct shard *shard)
{
    if (!update.holds_pools)
        biased_lock_release(&shard->lock, &update.thread->holds_shard);
}

RARE static uint32_t add_pool(struct update update, frame_id frame)
{
    struct thread *thread = update.thread;
    if (!pages_extend(&thread->frames, &thread->frame_capacity, frame + 1U))
        return 0;
    uint32_t *pool = &thread->frames[frame].pools[update.space];
    if (*pool)
        return *pool;
    if (!update.holds_pools)
        biased_lock_take(&pools.lock, NULL);
    *pool = pools_add(update.thread, frame, update.space);
    if (!update.holds_pools)
        biased_lock_release(&pools.lock, NULL);
    return *pool;
}

static uint32_t pool_of(struct update update, frame_id frame)
{
    const struct thread *thread = update.thread;
    const uint32_t pool =
        frame < thread->frame_capacity ? thread->frames[frame].pools[update.space] : 0;
    return pool ? pool : add_pool(update, frame);
}

/* Gives the block that the table has at the address, or a zeroed one. */
static struct live_block end_block(struct update update, uintptr_t address)
{
    struct shard *shard = lock_shard(update, address);
    const struct live_block block = shard_take(shard, live_key(update.space, address));
    unlock_shard(update, shard);
    apply_free(update, block);
    return block;
}

static void log_free(struct update update, uintptr_t address, uint64_t time)
{
    log_event(update.thread, (struct block_event){LOG_FREE, update.space, .address = address}, 0,
              time);
}

static void take_free(struct thread *thread, struct block_event event)
{
    const struct update update = begin_update(thread, event.space);
    const struct live_block block = end_block(update, event.address);
    /* The importer counts a free that matches nothing. */
    const bool is_stray = !block.pool && budget_left(BUDGET_BLOCKS);
    const uint64_t time = block.is_logged || is_stray ? thread_time(thread) : 0;
    end_update(update);
    if (time)
        log_free(update, event.address, time);
    if (is_stray)
        budget_spend(BUDGET_BLOCKS, FREE_RECORD_SIZE);
}

/* Times are read under the lock, so that logged blocks fall on the right side of a pool's peak. */
static void take_allocation(struct thread *thread, struct block_event event, frame_id frame)
{
    const struct update update = begin_update(thread, event.space);
    struct live_block former = {0};
    if (event.kind == LOG_RESIZE)
        former = end_block(update, event.former);
    struct live_block block = {event.size, former.pool ? former.pool : pool_of(update, frame),
                               budget_left(BUDGET_BLOCKS)};

    struct live_block stale = {0}; /* whose free went unseen */
    struct shard *shard = lock_shard(update, event.address);
    const bool is_tracked =
        block.pool && shard_add(shard, live_key(event.space, event.address), block, &stale);
    unlock_shard(update, shard);
    apply_free(update, stale);
    block.is_logged &= is_tracked;
    const bool logs_any = block.is_logged || former.is_logged || stale.is_logged;
    const uint64_t time = logs_any ? thread_time(thread) : 0;
    if (block.pool)
        apply(update, (struct pool_change){block.pool, block.is_logged, 1, block.size, block.size,
                                           is_tracked ? (int64_t)block.size : 0});
    end_update(update);

    if (block.is_logged)
        budget_spend(BUDGET_BLOCKS, log_event(thread, event, frame, time) +
                                        (former.is_logged ? 0 : FREE_RECORD_SIZE));
    if (!block.is_logged && former.is_logged)
        log_free(update, event.former, time);
    if (!block.is_logged && stale.is_logged)
        log_free(update, event.address, time);
}

RARE static bool mode_leaves_block(struct thread *thread, struct block_event event)
{
    return runtime_mode->on_block(thread, &event);
}

static void take_event(struct thread *thread, struct block_event event)
{
    const bool is_free = event.kind == LOG_FREE;
    allocation_count += !is_free;
    if (thread->call_count)
        calls_return_to(thread, STACK_MARK);
    while (!is_free && event.address != event.former &&
           *resize_slot(event.address) == event.address)
        sched_yield();
    if (runtime_mode->totals_only || (runtime_mode->on_block && !mode_leaves_block(thread, event)))
        return;

    const frame_id frame = is_free ? 0 : stack_capture(thread);
    if (!budget_limit) {
        log_event(thread, event, frame, thread_time(thread));
        if (event.size >= LARGE_BLOCK)
            writer_hurry();
    } else if (is_free) {
        take_free(thread, event);
    } else {
        take_allocation(thread, event, frame);
    }
}

void blocks_log(struct thread *thread, const struct block_event *event)
{
    take_event(thread, *event);
}

/* `flatten` gives each of these its own copy of the path, without the other kinds' branches. */
__attribute__((flatten)) void blocks_log_malloc(struct thread *thread, uintptr_t address,
                                                size_t size)
{
    take_event(thread, (struct block_event){LOG_ALLOCATE, .address = address, .size = size});
}

__attribute__((flatten)) void blocks_log_free(struct thread *thread, uintptr_t address)
{
    take_event(thread, (struct block_event){LOG_FREE, .address = address});
}

uint64_t blocks_allocation_count(void)
{
    return allocation_count;
}

void blocks_log_failure(struct thread *thread, size_t size)
{
    /* Past the head, ever fewer are logged: a program may probe for memory without end. */
    const uint64_t number = ++failures;
    if (!budget_left(BUDGET_BLOCKS) && number > LOGGED_FAILURES && (number & (number - 1)))
        return;
    budget_spend(BUDGET_BLOCKS, 2 * FREE_RECORD_SIZE);
    calls_end_polling(thread);
    const frame_id frame = stack_capture(thread);
    thread_log(thread, &(struct log_record){LOG_FAILED_ALLOCATION, thread_time(thread),
                                            LOG_FIELDS(frame, size, number)});
    writer_hurry();
}

void blocks_forget(void)
{
    for (size_t at = 0; at < COUNT_OF(being_resized); at++)
        being_resized[at] = 0;
    is_deferring = false;
    failures = 0;
    live_blocks_forget();
    pools_forget();
    mappings_forget();
}
