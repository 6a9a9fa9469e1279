#include "collect/runtime/memory/blocks.h"

#include <malloc.h>
#include <sched.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/log/writer.h"
#include "collect/runtime/memory/live_blocks.h"
#include "collect/runtime/memory/pools.h"
#include "collect/runtime/timed/calls.h"

enum {
    LARGE_BLOCK = 1 << 20,
    /* A logged block's free is logged too, however late, so its allocation pays for that. */
    FREE_RECORD_SIZE = 12,
    /* Threads that have met at the pools' lock this often defer their changes from then on. */
    MOST_COLLISIONS = 10000,
    LOGGED_FAILURES = 100
};

static atomic_uintptr_t being_resized[1024];
static THREAD_LOCAL uint64_t allocation_count;

/* These change under the pools' lock. */
static atomic_uint collisions;
static _Atomic uint32_t untracked_pool; /* of the blocks that live_blocks has no room for */

static atomic_uintptr_t *resize_slot(uintptr_t address)
{
    return &being_resized[hash_word(0, address) % COUNT_OF(being_resized)];
}

size_t blocks_begin_resize(uintptr_t former)
{
    for (uintptr_t none = 0; !atomic_compare_exchange_weak(resize_slot(former), &none, former);
         none = 0)
        sched_yield();
    return untracked_pool ? malloc_usable_size(memory_at(former)) : 0;
}

void blocks_end_resize(uintptr_t former)
{
    atomic_store_explicit(resize_slot(former), 0, memory_order_release);
}

/* Returns the size of the record. */
static size_t log_event(struct thread *thread, const struct block_event *event, frame_id frame,
                        uint64_t time)
{
    const uint64_t address = thread_address_step(thread, event->address);
    if (event->kind == LOG_FREE)
        return thread_log(thread,
                          &(struct log_record){LOG_FREE, time, LOG_FIELDS(event->space, address)});
    const bool resized = event->kind == LOG_RESIZE;
    const uint64_t fields[] = {frame, event->space, address, event->size,
                               resized ? thread_address_step(thread, event->former) : 0};
    return thread_log(thread, &(struct log_record){event->kind, time, COUNT_OF(fields) - !resized,
                                                   .fields = fields});
}

/* One event on its way through the table of live blocks and the pools. */
struct update {
    struct thread *thread;
    bool holds_pools; /* their lock then guards the table too */
    enum log_space space;
};

static bool is_contended(void)
{
    return atomic_load_explicit(&collisions, memory_order_relaxed) >= MOST_COLLISIONS;
}

static struct update begin_update(struct thread *thread, enum log_space space)
{
    if (is_contended())
        return (struct update){thread, false, space};
    const bool collided = atomic_load_explicit(&pools_lock, memory_order_relaxed);
    lock_take(&pools_lock);
    if (collided)
        collisions++;
    if (is_contended())
        lock_release(&pools_lock);
    return (struct update){thread, !is_contended(), space};
}

static void apply(const struct update *update, struct pool_change change)
{
    if (update->holds_pools)
        pools_apply(&change);
    else
        pools_defer(update->thread, &change);
}

static uint32_t pool_of(const struct update *update, frame_id frame)
{
    uint32_t *pool = stack_pool_of(update->thread, frame, update->space);
    if (!pool || *pool)
        return pool ? *pool : 0;
    if (!update->holds_pools)
        lock_take(&pools_lock);
    *pool = pools_add(update->thread, frame, update->space);
    if (!update->holds_pools)
        lock_release(&pools_lock);
    return *pool;
}

/* Ends the block at an address, if the table has one. */
static bool end_block(const struct update *update, uintptr_t address, struct live_block *block)
{
    if (!update->holds_pools)
        lock_take(live_blocks_lock(address));
    const bool found = live_blocks_take(update->space, address, block);
    if (!update->holds_pools)
        lock_release(live_blocks_lock(address));
    if (found)
        apply(update,
              (struct pool_change){block->pool, block->is_logged, .live = -(int64_t)block->size});
    return found;
}

static size_t usable_size_at(enum log_space space, uintptr_t address)
{
    return space == LOG_SPACE_HEAP ? malloc_usable_size(memory_at(address)) : 0;
}

/* Without an entry, a block has no stack and is as large as the allocator says, at both its ends.
 */
static void count_untracked(const struct update *update, int64_t usable_size)
{
    if (usable_size > 0 && !untracked_pool && !atomic_exchange(&untracked_pool, pool_of(update, 0)))
        runtime_warn(false, "millions of small blocks are live at once, so those past the "
                            "recorder's table have no stack, and the allocator's rounded sizes");
    if (untracked_pool && usable_size)
        apply(update, (struct pool_change){untracked_pool, .live = usable_size});
}

/* Returns whether the log is to have the block itself. */
static bool begin_block(const struct update *update, uintptr_t address, struct live_block block)
{
    if (!block.pool)
        return false;
    if (!update->holds_pools)
        lock_take(live_blocks_lock(address));
    const bool is_tracked = live_blocks_add(update->space, address, block);
    if (!update->holds_pools)
        lock_release(live_blocks_lock(address));
    apply(update, (struct pool_change){block.pool, block.is_logged && is_tracked, 1, block.size,
                                       block.size, is_tracked ? (int64_t)block.size : 0});
    if (!is_tracked)
        count_untracked(update, (int64_t)usable_size_at(update->space, address));
    return block.is_logged && is_tracked;
}

static void log_free(const struct update *update, uintptr_t address, uint64_t time)
{
    log_event(update->thread, &(struct block_event){LOG_FREE, update->space, .address = address}, 0,
              time);
}

static void take_free(struct thread *thread, const struct block_event *event)
{
    const struct update update = begin_update(thread, event->space);
    struct live_block block;
    const bool found = end_block(&update, event->address, &block);
    if (!found && untracked_pool)
        count_untracked(&update,
                        -(int64_t)(event->former ? event->former_usable_size
                                                 : usable_size_at(event->space, event->address)));
    /* The importer counts a free that matches nothing. */
    const bool is_logged = found ? block.is_logged : budget_left(BUDGET_BLOCKS) && !untracked_pool;
    const uint64_t time = is_logged ? thread_time(thread) : 0;
    if (update.holds_pools)
        lock_release(&pools_lock);
    if (is_logged)
        log_free(&update, event->address, time);
    if (is_logged && !found)
        budget_spend(BUDGET_BLOCKS, FREE_RECORD_SIZE);
}

/* Times are read under the lock, so that logged blocks fall on the right side of a pool's peak. */
static void take_allocation(struct thread *thread, const struct block_event *event, frame_id frame)
{
    const struct update update = begin_update(thread, event->space);
    struct live_block former = {0};
    struct live_block stale = {0}; /* whose free went unseen */
    if (event->kind == LOG_RESIZE && !end_block(&update, event->former, &former))
        count_untracked(&update, -(int64_t)event->former_usable_size);
    end_block(&update, event->address, &stale);

    const bool has_budget = budget_left(BUDGET_BLOCKS);
    const bool logs_any = has_budget || former.is_logged || stale.is_logged;
    const uint64_t time = logs_any ? thread_time(thread) : 0;
    const uint32_t pool = former.pool ? former.pool : pool_of(&update, frame);
    const bool is_logged =
        begin_block(&update, event->address, (struct live_block){event->size, pool, has_budget});
    if (update.holds_pools)
        lock_release(&pools_lock);

    if (is_logged)
        budget_spend(BUDGET_BLOCKS, log_event(thread, event, frame, time) +
                                        (former.is_logged ? 0 : FREE_RECORD_SIZE));
    if (!is_logged && former.is_logged)
        log_free(&update, event->former, time);
    if (!is_logged && stale.is_logged)
        log_free(&update, event->address, time);
}

void blocks_log(struct thread *thread, const struct block_event *event)
{
    const bool is_free = event->kind == LOG_FREE;
    allocation_count += !is_free;
    if (thread->call_count)
        calls_return_to(thread, STACK_MARK);
    while (!is_free && event->address != event->former &&
           *resize_slot(event->address) == event->address)
        sched_yield();
    if (runtime_mode->totals_only ||
        (runtime_mode->on_block && !runtime_mode->on_block(thread, event)))
        return;

    const frame_id frame = is_free ? 0 : stack_capture(thread);
    if (!budget_limit()) {
        log_event(thread, event, frame, thread_time(thread));
        if (event->size >= LARGE_BLOCK)
            writer_hurry();
    } else if (is_free) {
        take_free(thread, event);
    } else {
        take_allocation(thread, event, frame);
    }
}

uint64_t blocks_allocation_count(void)
{
    return allocation_count;
}

void blocks_log_failure(struct thread *thread, size_t size)
{
    static atomic_uint_fast64_t failures;
    /* Past the head, ever fewer are logged: a program may probe for memory without end. */
    const uint64_t number = ++failures;
    if (!budget_left(BUDGET_BLOCKS) && number > LOGGED_FAILURES && (number & (number - 1)))
        return;
    budget_spend(BUDGET_BLOCKS, 2 * FREE_RECORD_SIZE);
    calls_end_polling(thread);
    const frame_id frame = stack_capture(thread);
    thread_log(thread, &(struct log_record){LOG_FAILED_ALLOCATION, thread_time(thread),
                                            LOG_FIELDS(frame, size)});
    writer_hurry();
}

void blocks_forget(void)
{
    for (size_t at = 0; at < COUNT_OF(being_resized); at++)
        being_resized[at] = 0;
    collisions = 0;
    untracked_pool = 0;
    live_blocks_forget();
    pools_forget();
    mappings_forget();
}
