#include "collect/runtime/trace/block_table.h"

#include "collect/runtime/log/budget.h"
#include "collect/runtime/log/writer.h"
#include "collect/runtime/trace/tracer.h"

enum {
    PAGE = 4096,
    /* A block this large may be mapped into a cached gap. Smaller ones come from the heap. */
    SMALLEST_MAPPED_BLOCK = 1 << 16,
    /* The first peaks log all live blocks; later ones only if 1/NOTABLE_RISE higher. */
    PEAKS_IN_FULL = 256,
    NOTABLE_RISE = 64,
    /* In the log: a block's uses and its free; and the part of BUDGET_BLOCKS that it takes. */
    BLOCK_END_SIZE = 72,
    BLOCK_SHARE = 160
};

struct footprint {
    uint64_t live;
    uint64_t peak;
    uint64_t peak_time;
    uint32_t peak_stream;
    uint64_t shown;  /* the highest at which all blocks were logged */
    uint64_t stated; /* the highest that any record states */
    struct block_pools pools;
    struct alloc_group without_context;
};

static struct {
    lock guard;
    struct treap_node *root;
    struct arena arena;
    struct block *spare;
    struct block *deferred; /* newest first */
    struct footprint footprints[TRACE_SPACE_COUNT];
    uint64_t peaks_shown;
    bool has_pools;
    uint64_t pools_due;
    uint64_t time;
    uint64_t last_serial;
    uint64_t lowest;
    uint64_t highest;
} table;

/* On a cache line of its own, since all threads read it constantly. */
static _Alignas(64) volatile uint64_t gap_serial;

static struct block *block_of(struct treap_node *node)
{
    return (struct block *)node;
}

/* Timestamps taken under the lock order all allocations and frees, with room for a use between. */
static uint64_t take_time(uint64_t *clock)
{
    const uint64_t now = runtime_now();
    return *clock = table.time = MAX(now, MAX(table.time, *clock) + 2);
}

static void log_allocation(struct thread *thread, struct block *block, uint64_t former)
{
    const struct alloc_group *alloc_group = block->alloc_group;
    TRACE_LOG(thread, TRACE_LOG_ALLOCATE, 0, block->stream, block->allocated_at,
              alloc_group ? alloc_group->node_number : 0,
              alloc_group ? alloc_group_point_number(alloc_group) : 0, block->space,
              block->extent.size, block->extent.start, former, block->is_pooled);
    trace_pay(BLOCK_END_SIZE);
    budget_spend(BUDGET_BLOCKS, BLOCK_SHARE);
    block->is_logged = true;
    block->is_pooled = false;
}

/* Pools */

static void change_pool(const struct block *block, int64_t sign)
{
    struct footprint *footprint = &table.footprints[block->space];
    block_pools_change(&footprint->pools, block->alloc_group, footprint->peak,
                       sign * (int64_t)block->extent.size);
}

static void add_to_pool(struct block *block)
{
    change_pool(block, 1);
    block->is_pooled = true;
    block->alloc_group->unlogged_count++;
    block->alloc_group->unlogged_bytes += block->extent.size;
}

/* Call it before a block is logged, too: with a pool's stale level, that could make a false peak.
 */
static void log_pools(struct thread *thread)
{
    if (!table.has_pools)
        return;
    const uint64_t now = take_time(&(uint64_t){0});
    size_t size = 0;
    for (struct footprint *footprint = table.footprints;
         footprint < table.footprints + TRACE_SPACE_COUNT; footprint++)
        size +=
            block_pools_log(&footprint->pools, thread, footprint->peak, footprint->peak_time, now);
    table.pools_due = aggregation_due(now, size);
}

/* Deferred blocks */

static void unlink_deferred(struct block *block)
{
    *(block->previous ? &block->previous->next : &table.deferred) = block->next;
    if (block->next)
        block->next->previous = block->previous;
}

/* A pooled block starts now, since its pool has stood for it so far. */
static void log_late(struct thread *thread, struct block *block)
{
    if (block->is_pooled) {
        change_pool(block, -1);
        log_pools(thread);
        block->allocated_at = take_time(&(uint64_t){0});
    } else {
        unlink_deferred(block);
    }
    log_allocation(thread, block, 0);
}

/* Those that do not fit go to their pools. */
static void log_deferred(struct thread *thread)
{
    while (table.deferred && budget_left(BUDGET_BLOCKS))
        log_late(thread, table.deferred);
    table.has_pools |= !budget_left(BUDGET_BLOCKS);
    for (; table.deferred; table.deferred = table.deferred->next) {
        struct block *block = table.deferred;
        add_to_pool(block);
        if (block->allocated_at <= table.footprints[block->space].peak_time)
            block->alloc_group->pool.live_at_peak += block->extent.size;
    }
    for (struct footprint *footprint = table.footprints;
         footprint < table.footprints + TRACE_SPACE_COUNT; footprint++)
        if (footprint->live == footprint->peak)
            footprint->shown = footprint->stated = footprint->peak;
}

/* Call before the footprint falls: at a new peak, logs the deferred blocks that make it up. */
static void log_peak_blocks(struct thread *thread, const struct footprint *footprint)
{
    if (footprint->live < footprint->peak || footprint->peak == footprint->shown)
        return;
    if (!table.deferred || table.peaks_shown++ < PEAKS_IN_FULL ||
        footprint->peak - footprint->shown > footprint->shown / NOTABLE_RISE)
        log_deferred(thread);
}

static void log_hidden_uses(struct thread *thread, const struct block *block, uint64_t end)
{
    if (!block->is_logged || (!block->is_untraced && !block->first_use))
        return;
    const uint64_t times[] = {block->is_untraced ? 0 : block->first_use,
                              block->is_untraced ? end : block->last_use};
    for (size_t at = 0; at < COUNT_OF(times); at++)
        TRACE_LOG_PREPAID(thread, TRACE_LOG_USE, 0, thread->stream,
                          MAX(MIN(times[at], end - 1), block->allocated_at + 1), block->space,
                          block->extent.start, block->extent.size, block->is_untraced);
}

static void release(struct block *block)
{
    if (--block->references > 0)
        return;
    block->next = table.spare;
    table.spare = block;
}

/* A realloc logs no free, since the block continues. */
static void end_block(struct thread *thread, struct block *block, uint64_t time, bool is_resized)
{
    if (block->is_logged) {
        log_hidden_uses(thread, block, time);
        if (!is_resized && block->space != TRACE_SPACE_GLOBAL)
            TRACE_LOG_PREPAID(thread, TRACE_LOG_FREE, 0, thread->stream, time, block->space,
                              block->extent.start);
    } else if (block->is_pooled) {
        change_pool(block, -1);
    } else {
        unlink_deferred(block);
        block->alloc_group->unlogged_count++;
        block->alloc_group->unlogged_bytes += block->extent.size;
    }
    table.footprints[block->space].live -= block->extent.size;
    treap_remove(&table.root, &block->extent);
    block->serial = 0;
    block->freed_at = time;
    release(block);
}

static struct block *block_starting_at(uint64_t address)
{
    struct treap_node *found = treap_around(table.root, address).below;
    return found && found->start == address ? block_of(found) : NULL;
}

static struct block *block_overlapping(uint64_t address, uint64_t size)
{
    struct treap_node *last = treap_around(table.root, address + MAX(size, 1) - 1).below;
    return last && last->start + MAX(last->size, 1) > address ? block_of(last) : NULL;
}

/* Ends overlapping blocks whose free was missed. False if the new one is not to be tracked. */
static bool make_room(struct thread *thread, uint64_t *clock, const struct new_block *new_block)
{
    for (struct block *old; (old = block_overlapping(new_block->address, new_block->size));) {
        /* Two modules may define one global, and a thread's stack may lie in a block. */
        if (new_block->space >= TRACE_SPACE_STACK && old->space != TRACE_SPACE_STACK)
            return false;
        log_peak_blocks(thread, &table.footprints[old->space]);
        end_block(thread, old, take_time(clock), false);
    }
    return true;
}

static struct block *add_block(struct thread *thread, const struct new_block *new_block,
                               uint64_t time, bool is_pooled)
{
    struct block *block = table.spare;
    if (block)
        table.spare = block->next;
    else if (!(block = arena_take(&table.arena, sizeof *block)))
        return NULL;
    *block = (struct block){.extent = {new_block->address, new_block->size, NULL, NULL},
                            .serial = ++table.last_serial,
                            .alloc_group = new_block->alloc_group,
                            .space = new_block->space,
                            .stream = thread->stream,
                            .references = 1,
                            .is_untraced = new_block->is_untraced,
                            .allocated_at = time};
    treap_insert(&table.root, &block->extent);
    if (new_block->space != TRACE_SPACE_HEAP || new_block->size >= SMALLEST_MAPPED_BLOCK)
        gap_serial++;
    table.lowest = table.lowest ? MIN(table.lowest, new_block->address) : new_block->address;
    table.highest = MAX(table.highest, new_block->address + new_block->size);

    struct footprint *footprint = &table.footprints[new_block->space];
    if (is_pooled)
        add_to_pool(block);
    footprint->live += new_block->size;
    if (footprint->live > footprint->peak) {
        footprint->peak = footprint->live;
        footprint->peak_time = time;
        footprint->peak_stream = thread->stream;
    }
    return block;
}

static void log_or_defer(struct thread *thread, const struct new_block *new_block,
                         struct block *block, uint64_t former)
{
    if (table.has_pools) {
        log_allocation(thread, block, former);
        if (block->alloc_group && !block->alloc_group->first && new_block->size) {
            block->references++;
            block->alloc_group->first = block;
        }
        return;
    }
    struct alloc_group *alloc_group =
        new_block->aggregation && !former && new_block->size ? new_block->alloc_group : NULL;
    if (alloc_group && alloc_group->first) {
        block->next = table.deferred;
        if (block->next)
            block->next->previous = block;
        table.deferred = block;
        return;
    }
    log_allocation(thread, block, former);
    if (alloc_group) {
        block->references++;
        alloc_group->first = block;
        alloc_group->next_in_aggregation = *new_block->aggregation;
        *new_block->aggregation = alloc_group;
    }
}

/* Whether a new block goes to a pool. Once there are pools, this gives every block a group. */
static bool choose_pool(struct thread *thread, struct new_block *new_block)
{
    if (!table.has_pools && !budget_left(BUDGET_BLOCKS))
        log_deferred(thread);
    if (!table.has_pools || new_block->space == TRACE_SPACE_GLOBAL)
        return false;
    const bool is_in_detail =
        new_block->alloc_group && !new_block->aggregation && mode_budget_has_detail();
    if (!new_block->alloc_group) {
        new_block->alloc_group = &table.footprints[new_block->space].without_context;
        new_block->alloc_group->space = new_block->space;
    }
    return !is_in_detail && (new_block->alloc_group->first || !new_block->size);
}

void block_table_add(struct thread *thread, uint64_t *clock, struct new_block *new_block)
{
    lock_take(&table.guard);
    const struct footprint *footprint = &table.footprints[new_block->space];
    struct block *former = new_block->former ? block_starting_at(new_block->former) : NULL;
    if (former && new_block->size < former->extent.size)
        log_peak_blocks(thread, footprint);
    const bool fits = former || make_room(thread, clock, new_block);
    const bool is_pooled = choose_pool(thread, new_block);
    const bool continues = former && former->is_logged && !is_pooled;
    if (former) {
        end_block(thread, former, take_time(clock), continues);
        make_room(thread, clock, new_block);
    }
    if (!is_pooled || table.time > table.pools_due)
        log_pools(thread);

    struct block *block = fits ? add_block(thread, new_block, take_time(clock), is_pooled) : NULL;
    if (block && new_block->space == TRACE_SPACE_GLOBAL)
        block->is_logged = true;
    else if (block && !is_pooled)
        log_or_defer(thread, new_block, block, continues ? new_block->former : 0);

    /* This allocation may trigger the OOM killer, so it is logged at once. */
    const bool is_urgent = new_block->size >= LARGE_BLOCK && footprint->live > footprint->shown;
    if (is_urgent)
        log_peak_blocks(thread, footprint);
    if (is_urgent && mode_budget_has_detail())
        log_pools(thread);
    lock_release(&table.guard);
    if (is_urgent)
        writer_hurry();
}

void block_table_remove(struct thread *thread, uint64_t *clock, uint64_t address)
{
    lock_take(&table.guard);
    struct block *block = block_starting_at(address);
    if (block) {
        log_peak_blocks(thread, &table.footprints[block->space]);
        end_block(thread, block, take_time(clock), false);
    }
    if (table.time > table.pools_due)
        log_pools(thread);
    lock_release(&table.guard);
}

struct block_lookup block_table_find(uint64_t address)
{
    lock_take(&table.guard);
    const struct neighbours around = treap_around(table.root, address);
    const uint64_t end_below = around.below ? around.below->start + around.below->size : 0;
    struct block_lookup lookup;
    if (around.below && address < end_below) {
        struct block *block = block_of(around.below);
        lookup = (struct block_lookup){block->extent.start, block->extent.size, &block->serial,
                                       block->serial, block};
    } else {
        /* Only this page: the heap may grow into the rest of the gap, but not into a used page. */
        const uint64_t page = address / PAGE * PAGE;
        const uint64_t start = MAX(page, end_below);
        const uint64_t end = around.above ? MIN(around.above->start, page + PAGE) : page + PAGE;
        lookup = (struct block_lookup){start, end - start, &gap_serial, gap_serial, NULL};
    }
    lock_release(&table.guard);
    return lookup;
}

bool block_table_may_hold(uint64_t address)
{
    return address >= table.lowest && address < table.highest;
}

struct block *block_table_hold_representative(struct thread *thread,
                                              const struct block_lookup *lookup, bool shares)
{
    lock_take(&table.guard);
    struct block *block = lookup->block->serial == lookup->serial ? lookup->block : NULL;
    if (block && !block->is_logged && shares)
        block = block->alloc_group->first;
    else if (block && !block->is_logged)
        log_late(thread, block);
    if (block)
        block->references++;
    lock_release(&table.guard);
    return block;
}

void block_table_release(struct block *block)
{
    lock_take(&table.guard);
    release(block);
    lock_release(&table.guard);
}

void block_table_flush(struct thread *thread, struct alloc_group **aggregation)
{
    lock_take(&table.guard);
    log_deferred(thread);
    log_pools(thread);
    for (struct alloc_group *alloc_group = *aggregation; alloc_group;
         alloc_group = alloc_group->next_in_aggregation) {
        block_pools_log_counts(thread, alloc_group, alloc_group->first->stream,
                               alloc_group->first->allocated_at);
        if (!table.has_pools) {
            release(alloc_group->first);
            alloc_group->first = NULL;
        }
    }
    *aggregation = NULL;
    for (enum trace_space space = 0; space < TRACE_SPACE_GLOBAL; space++) {
        struct footprint *footprint = &table.footprints[space];
        if (footprint->peak > footprint->stated)
            TRACE_LOG(thread, TRACE_LOG_PEAK, 0, footprint->peak_stream, footprint->peak_time,
                      space, footprint->peak);
        footprint->stated = footprint->peak;
    }
    lock_release(&table.guard);
}

void block_table_finish(struct thread *thread, uint64_t now)
{
    lock_take(&table.guard);
    log_deferred(thread);
    for (struct treap_node *next = treap_around(table.root, 0).above; next;
         next = treap_around(table.root, next->start).above)
        log_hidden_uses(thread, block_of(next), now);
    lock_release(&table.guard);
}

void block_table_reset(void)
{
    memset(&table, 0, sizeof table);
    gap_serial++;
}
