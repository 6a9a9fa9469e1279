/* Accesses: each is logged, or added to its block's totals. Those outside any block are dropped. */
#include "collect/runtime/trace/tracer.h"

enum {
    LOOKUP_CACHE_GRAIN = 256,
    /* A slot has separate totals for this many blocks of an alloc_group; the rest share. */
    MOST_TOTALS_PER_ALLOC_GROUP = 8,
    FEWEST_STEPS = 3
};

struct block_lookup accesses_lookup(struct tracer *tracer, uint64_t address)
{
    struct block_lookup *known = &tracer->lookups[address / LOOKUP_CACHE_GRAIN % LOOKUP_CACHE_SIZE];
    if (!lookup_covers(known, address))
        *known = block_table_find(address);
    return *known;
}

/* In detail */

const struct block *accesses_block_at(struct tracer *tracer, struct thread *thread,
                                      uint64_t address)
{
    const struct block_lookup lookup = accesses_lookup(tracer, address);
    if (!lookup.block || lookup.block->is_logged)
        return lookup.block;
    struct block *held = block_table_hold_representative(thread, &lookup, false);
    if (held)
        block_table_release(held);
    return held;
}

void accesses_log_range(struct tracer *tracer, struct thread *thread, struct trace_point *group,
                        const struct range *range, uint64_t time)
{
    const struct block *block = accesses_block_at(tracer, thread, range->lowest);
    if (block)
        TRACE_LOG_EVENT(tracer, thread, TRACE_LOG_RANGE, time, point_number(group), block->space,
                        thread_address_step(thread, range->lowest), range->highest - range->lowest,
                        range->count,
                        range->is_steady || (group->flags & TRACE_AFFINE) ? TRACE_STEPS_STEADY
                                                                          : TRACE_STEPS_UNKNOWN,
                        zigzag_encode(range->stride), range->jumps * 100 / range->count);
}

/* Finding an access's totals */

/* Records the time of last use for the slot's cached block, and clears the cache. */
static void leave_block(struct slot *slot)
{
    struct block *block = slot->lookup.block;
    if (slot->is_own)
        slot->total->last_time = slot->time;
    else if (block->serial == slot->lookup.serial)
        block->last_use = slot->time;
    slot->total = NULL;
    slot->lookup.size = 0;
}

static struct access_total *known_total(const struct slot *slot, const struct block *block)
{
    const struct block *representative = block->is_logged ? block : block->alloc_group->first;
    struct access_total *of_alloc_group = NULL;
    size_t alloc_group_count = 0;
    for (struct access_total *total = slot->totals; total; total = total->next_of_slot) {
        if (total->block == representative)
            return total;
        if (block->alloc_group && total->block->alloc_group == block->alloc_group &&
            alloc_group_count++ == 0)
            of_alloc_group = total;
    }
    return alloc_group_count >= MOST_TOTALS_PER_ALLOC_GROUP ? of_alloc_group : NULL;
}

static struct access_total *add_total(struct tracer *tracer, struct thread *thread,
                                      struct node *node, struct trace_point *group,
                                      const struct block_lookup *lookup, uint64_t since)
{
    if (!tracer_has_room())
        return NULL;
    if (!tracer->spare_totals)
        tracer->spare_totals = arena_take(&tracer->arena, sizeof *tracer->spare_totals);
    struct access_total *total = tracer->spare_totals;
    struct block *block = total ? block_table_hold_representative(thread, lookup, true) : NULL;
    if (!block)
        return NULL;
    tracer->spare_totals = total->next;
    struct slot *slot = &node->slots[group->slot];
    *total = (struct access_total){.lowest = UINT64_MAX,
                                   .first_time = since,
                                   .block = block,
                                   .group = group,
                                   .node = node,
                                   .next_of_slot = slot->totals};
    slot->totals = total;
    struct aggregation *aggregation = &tracer->aggregation;
    *(aggregation->last_total ? &aggregation->last_total->next : &aggregation->first_total) = total;
    aggregation->last_total = total;
    aggregation->size += trace_pay(ACCESS_TOTAL_SIZE);
    point_number(group);
    return total;
}

/* Points a group's slot at the block or gap that holds `address`. */
static void retarget_slot(struct tracer *tracer, struct thread *thread, struct node *node,
                          struct trace_point *group, uint64_t address, uint64_t since)
{
    struct slot *slot = &node->slots[group->slot];
    tracer->probes += PROBES_PER_LOOKUP;
    if (slot->total)
        leave_block(slot);
    const struct block_lookup lookup = accesses_lookup(tracer, address);
    struct block *block = lookup.block;
    struct access_total *total = block ? known_total(slot, block) : NULL;
    if (block && !total)
        total = add_total(tracer, thread, node, group, &lookup, since);
    if (block && !total)
        return;
    slot->lookup = lookup;
    slot->total = total;
    slot->is_own = total && total->block == block;
    if (total && !slot->is_own) {
        block->first_use = block->first_use ? block->first_use : since;
        block->last_use = UINT64_MAX;
    }
}

/* Aggregating */

static inline void count_access(struct tracer *tracer, struct slot *slot, uint64_t address)
{
    struct access_total *total = slot->total;
    tracer->probes++;
    if (!total)
        return;
    const uint64_t offset = address - slot->lookup.start;
    const uint64_t step = address - slot->address;
    slot->address = address;
    slot->time = tracer->clock;
    total->lowest = MIN(total->lowest, offset);
    total->highest = MAX(total->highest, offset);
    total->count += tracer->top->weight;
    total->watched++;
    if (step != total->stride || (total->group->flags & TRACE_GATHERED))
        total->jumps += recent_lines_miss(&slot->recent, address);
    /* Boyer-Moore majority vote: finds the delta that more than half have, if there is one. */
    if (step == total->stride) {
        total->votes++;
        total->agreeing++;
    } else if (total->votes) {
        total->votes--;
    } else {
        total->stride = step;
        total->votes = total->agreeing = 1;
    }
}

__attribute__((noinline)) static void access_slowly(struct trace_frame *frame,
                                                    struct trace_point *group, uint64_t address)
{
    struct tracer *tracer = frame->head.tracer;
    struct thread *thread = tracer_enter(tracer);
    if (!thread)
        return;
    struct slot *slot = &frame->node->slots[group->slot];
    if (accesses_lookup(tracer, address).block && frames_prepare_access(tracer, thread, frame)) {
        const struct block *block = accesses_block_at(tracer, thread, address);
        if (block)
            TRACE_LOG_EVENT(tracer, thread, TRACE_LOG_ACCESS, tracer_time(tracer),
                            point_number(group), block->space,
                            thread_address_step(thread, address));
    } else {
        retarget_slot(tracer, thread, frame->node, group, address, tracer->clock);
        count_access(tracer, slot, address);
    }
    tracer_leave(tracer, thread);
}

void hook_access(struct trace_frame *function, struct trace_point *group, uint64_t address)
{
    struct trace_frame *frame = frame_at(function, group->depth);
    if (!frame || group->slot >= frame->node->slot_count)
        return;
    struct slot *slot = &frame->node->slots[group->slot];
    if (lookup_covers(&slot->lookup, address))
        count_access(frame->head.tracer, slot, address);
    else
        access_slowly(frame, group, address);
}

void accesses_count_range(struct tracer *tracer, struct thread *thread, struct node *node,
                          struct trace_point *group, const struct range *range, uint64_t since)
{
    if (group->slot >= node->slot_count)
        return;
    struct slot *slot = &node->slots[group->slot];
    if (!lookup_covers(&slot->lookup, range->lowest)) {
        struct thread *entered = thread ? thread : tracer_enter(tracer);
        if (!entered)
            return;
        retarget_slot(tracer, entered, node, group, range->lowest, since);
        if (!thread)
            tracer_leave(tracer, entered);
    }
    struct access_total *total = slot->total;
    if (!total)
        return;
    slot->time = tracer->clock;
    total->lowest = MIN(total->lowest, range->lowest - slot->lookup.start);
    total->highest = MAX(total->highest, range->highest - slot->lookup.start);
    total->count += range->count * tracer->top->weight;
    total->watched += range->count;
    tracer->probes++;
    total->stride = range->stride;
    total->agreeing = range->is_steady ? total->watched : 0;
    total->jumps += range->jumps;
}

void accesses_take_range(struct tracer *tracer, struct thread *thread, struct trace_point *group,
                         const struct range *range)
{
    if (!tracer->top->node->is_wanted || !accesses_lookup(tracer, range->lowest).block)
        return;
    if (frames_prepare_access(tracer, thread, tracer->top))
        accesses_log_range(tracer, thread, group, range, tracer_time(tracer));
    else
        accesses_count_range(tracer, thread, tracer->top->node, group, range, tracer->clock);
}

void hook_access_bytes(struct trace_frame *function, struct trace_point *access, uint64_t address,
                       uint64_t size)
{
    struct trace_frame *frame = frame_at(function, access->depth);
    if (!frame || !size)
        return;
    struct tracer *tracer = frame->head.tracer;
    const struct range range = {address, address + size - 1, .count = size};
    if (frame->state >= FRAME_COUNTED) {
        accesses_count_range(tracer, NULL, frame->node, access, &range, tracer->clock);
        return;
    }
    struct thread *thread = tracer_enter(tracer);
    if (thread) {
        frames_pop_to(tracer, thread, frame, 0);
        accesses_take_range(tracer, thread, access, &range);
        tracer_leave(tracer, thread);
    }
}

/* Logging the totals */

static enum trace_steps steps_of(const struct access_total *total)
{
    if (total->group->flags & TRACE_AFFINE)
        return TRACE_STEPS_STEADY;
    if (!total->agreeing || total->watched <= FEWEST_STEPS)
        return TRACE_STEPS_UNKNOWN;
    return total->agreeing * 4 >= (total->watched - 1) * 3 ? TRACE_STEPS_STEADY
                                                           : TRACE_STEPS_ERRATIC;
}

/* An alloc_group's totals may exceed its representative's lifetime and size, so clamp them. */
static void log_total(const struct tracer *tracer, struct thread *thread,
                      const struct access_total *total, uint64_t end)
{
    const struct block *block = total->block;
    const uint64_t earliest = block->allocated_at + 1;
    const uint64_t latest = block->freed_at ? block->freed_at - 1 : MAX(end, earliest);
    const uint64_t first = MIN(MAX(total->first_time, earliest), latest);
    const uint64_t last = block->freed_at ? MIN(MAX(total->last_time, first), latest) : latest;
    const uint64_t highest = MIN(total->highest, block->extent.size - 1);
    const uint64_t lowest = MIN(total->lowest, highest);
    const bool has_own_stride = total->agreeing && (total->group->flags & TRACE_AFFINE);
    TRACE_LOG_PREPAID(
        thread, TRACE_LOG_ACCESS_TOTAL, 0, tracer->stream, first, node_number(total->node), last,
        point_number(total->group), block->space, block->extent.start + lowest, highest - lowest,
        total->count, steps_of(total),
        zigzag_encode(has_own_stride ? (uint64_t)total->group->stride : total->stride),
        total->watched ? total->jumps * 100 / total->watched : 0, total->count != total->watched);
}

void accesses_log_totals(struct tracer *tracer, struct thread *thread, uint64_t end)
{
    struct aggregation *aggregation = &tracer->aggregation;
    for (struct access_total *total = aggregation->first_total; total;) {
        struct slot *slot = &total->node->slots[total->group->slot];
        if (slot->total)
            leave_block(slot);
        slot->totals = NULL;
        log_total(tracer, thread, total, end);
        block_table_release(total->block);

        struct access_total *next = total->next;
        total->next = tracer->spare_totals;
        tracer->spare_totals = total;
        total = next;
    }
    aggregation->first_total = aggregation->last_total = NULL;
}
