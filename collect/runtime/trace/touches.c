/* Accesses: each is logged, or added to the tally of its block. Those to no block are dropped. */
#include "collect/runtime/trace/tracer.h"

enum {
    SIGHTING_GRAIN = 256,
    /* One group counts for so many blocks of a crowd apart, and then for the rest together. */
    MOST_TALLIES_OF_CROWD = 8,
    FEWEST_STEPS = 3
};

struct sighting touches_sight(struct tracer *tracer, uint64_t address)
{
    struct sighting *known = &tracer->sightings[address / SIGHTING_GRAIN % KNOWN_SIGHTINGS];
    if (!sighting_covers(known, address))
        *known = ledger_find(address);
    return *known;
}

/* In detail */

const struct block *touches_block_at(struct tracer *tracer, struct thread *thread, uint64_t address)
{
    const struct sighting sighting = touches_sight(tracer, address);
    if (!sighting.block || sighting.block->is_logged)
        return sighting.block;
    struct block *held = ledger_hold_taker(thread, &sighting, false);
    if (held)
        ledger_release(held);
    return held;
}

void touches_log_range(struct tracer *tracer, struct thread *thread, struct trace_point *group,
                       const struct range *range, uint64_t time)
{
    const struct block *block = touches_block_at(tracer, thread, range->lowest);
    if (block)
        TRACE_LOG_EVENT(tracer, thread, TRACE_LOG_RANGE, time, point_number(group), block->space,
                        thread_address_step(thread, range->lowest), range->highest - range->lowest,
                        range->count,
                        range->is_steady || (group->flags & TRACE_AFFINE) ? TRACE_STEPS_STEADY
                                                                          : TRACE_STEPS_UNKNOWN,
                        zigzag_encode(range->stride), range->jumps * 100 / range->count);
}

/* Choosing a tally */

/* Tells the block that a slot has been on when it was used last. */
static void leave_block(struct slot *slot)
{
    struct block *block = slot->sighting.block;
    if (slot->is_own)
        slot->tally->last_time = slot->time;
    else if (block->serial == slot->sighting.serial)
        block->last_use = slot->time;
    slot->tally = NULL;
    slot->sighting.size = 0;
}

static struct tally *known_tally(const struct slot *slot, const struct block *block)
{
    const struct block *taker = block->is_logged ? block : block->crowd->first;
    struct tally *of_crowd = NULL;
    size_t crowd_count = 0;
    for (struct tally *tally = slot->tallies; tally; tally = tally->next_of_slot) {
        if (tally->block == taker)
            return tally;
        if (block->crowd && tally->block->crowd == block->crowd && crowd_count++ == 0)
            of_crowd = tally;
    }
    return crowd_count >= MOST_TALLIES_OF_CROWD ? of_crowd : NULL;
}

static struct tally *add_tally(struct tracer *tracer, struct thread *thread, struct node *node,
                               struct trace_point *group, const struct sighting *sighting,
                               uint64_t since)
{
    if (!tracer->spare_tallies)
        tracer->spare_tallies = arena_take(&tracer->arena, sizeof *tracer->spare_tallies);
    struct tally *tally = tracer->spare_tallies;
    struct block *block = tally ? ledger_hold_taker(thread, sighting, true) : NULL;
    if (!block)
        return NULL;
    tracer->spare_tallies = tally->next;
    struct slot *slot = &node->slots[group->slot];
    *tally = (struct tally){.lowest = UINT64_MAX,
                            .first_time = since,
                            .block = block,
                            .group = group,
                            .node = node,
                            .next_of_slot = slot->tallies};
    slot->tallies = tally;
    struct summary *summary = &tracer->summary;
    *(summary->last_tally ? &summary->last_tally->next : &summary->first_tally) = tally;
    summary->last_tally = tally;
    return tally;
}

/* Puts a group's slot on what holds `address`. */
static void aim(struct tracer *tracer, struct thread *thread, struct node *node,
                struct trace_point *group, uint64_t address, uint64_t since)
{
    struct slot *slot = &node->slots[group->slot];
    if (slot->tally)
        leave_block(slot);
    const struct sighting sighting = touches_sight(tracer, address);
    struct block *block = sighting.block;
    struct tally *tally = block ? known_tally(slot, block) : NULL;
    if (block && !tally)
        tally = add_tally(tracer, thread, node, group, &sighting, since);
    if (block && !tally)
        return;
    slot->sighting = sighting;
    slot->tally = tally;
    slot->is_own = tally && tally->block == block;
    if (tally && !slot->is_own) {
        block->first_use = block->first_use ? block->first_use : since;
        block->last_use = UINT64_MAX;
    }
}

/* Counting */

static inline void count_access(const struct tracer *tracer, struct slot *slot, uint64_t address)
{
    struct tally *tally = slot->tally;
    if (!tally)
        return;
    const uint64_t offset = address - slot->sighting.start;
    const uint64_t step = address - slot->address;
    slot->address = address;
    slot->time = tracer->clock;
    tally->lowest = MIN(tally->lowest, offset);
    tally->highest = MAX(tally->highest, offset);
    tally->count++;
    if (step != tally->stride || (tally->group->flags & TRACE_GATHERED))
        tally->jumps += recent_lines_miss(&slot->recent, address);
    /* Boyer and Moore's vote finds the step that more than half take, if there is one. */
    if (step == tally->stride) {
        tally->votes++;
        tally->agreeing++;
    } else if (tally->votes) {
        tally->votes--;
    } else {
        tally->stride = step;
        tally->votes = tally->agreeing = 1;
    }
}

__attribute__((noinline)) static void touch_slowly(struct trace_frame *frame,
                                                   struct trace_point *group, uint64_t address)
{
    struct tracer *tracer = frame->head.tracer;
    struct thread *thread = tracer_enter(tracer);
    if (!thread)
        return;
    struct slot *slot = &frame->node->slots[group->slot];
    if (touches_sight(tracer, address).block && frames_settle(tracer, thread, frame)) {
        const struct block *block = touches_block_at(tracer, thread, address);
        if (block)
            TRACE_LOG_EVENT(tracer, thread, TRACE_LOG_ACCESS, tracer_time(tracer),
                            point_number(group), block->space,
                            thread_address_step(thread, address));
    } else {
        aim(tracer, thread, frame->node, group, address, tracer->clock);
        count_access(tracer, slot, address);
    }
    tracer_leave(tracer, thread);
}

void hook_touch(struct trace_frame *function, struct trace_point *group, uint64_t address)
{
    struct trace_frame *frame = frame_at(function, group->depth);
    if (!frame || group->slot >= frame->node->slot_count)
        return;
    struct slot *slot = &frame->node->slots[group->slot];
    if (sighting_covers(&slot->sighting, address))
        count_access(frame->head.tracer, slot, address);
    else
        touch_slowly(frame, group, address);
}

void touches_count_range(struct tracer *tracer, struct thread *thread, struct node *node,
                         struct trace_point *group, const struct range *range, uint64_t since)
{
    if (group->slot >= node->slot_count)
        return;
    struct slot *slot = &node->slots[group->slot];
    if (!sighting_covers(&slot->sighting, range->lowest)) {
        struct thread *entered = thread ? thread : tracer_enter(tracer);
        if (!entered)
            return;
        aim(tracer, entered, node, group, range->lowest, since);
        if (!thread)
            tracer_leave(tracer, entered);
    }
    struct tally *tally = slot->tally;
    if (!tally)
        return;
    slot->time = tracer->clock;
    tally->lowest = MIN(tally->lowest, range->lowest - slot->sighting.start);
    tally->highest = MAX(tally->highest, range->highest - slot->sighting.start);
    tally->count += range->count;
    tally->stride = range->stride;
    tally->agreeing = range->is_steady ? tally->count : 0;
    tally->jumps += range->jumps;
}

void touches_take_range(struct tracer *tracer, struct thread *thread, struct trace_point *group,
                        const struct range *range)
{
    if (!touches_sight(tracer, range->lowest).block)
        return;
    if (frames_settle(tracer, thread, tracer->top))
        touches_log_range(tracer, thread, group, range, tracer_time(tracer));
    else
        touches_count_range(tracer, thread, tracer->top->node, group, range, tracer->clock);
}

void hook_touch_bytes(struct trace_frame *function, struct trace_point *access, uint64_t address,
                      uint64_t size)
{
    struct trace_frame *frame = frame_at(function, access->depth);
    if (!frame || !size)
        return;
    struct tracer *tracer = frame->head.tracer;
    const struct range range = {address, address + size - 1, .count = size};
    if (frame->state >= FRAME_COUNTED) {
        touches_count_range(tracer, NULL, frame->node, access, &range, tracer->clock);
        return;
    }
    struct thread *thread = tracer_enter(tracer);
    if (thread) {
        frames_pop_to(tracer, thread, frame, 0);
        touches_take_range(tracer, thread, access, &range);
        tracer_leave(tracer, thread);
    }
}

/* Logging the tallies */

static enum trace_steps steps_of(const struct tally *tally)
{
    if (tally->group->flags & TRACE_AFFINE)
        return TRACE_STEPS_STEADY;
    if (!tally->agreeing || tally->count <= FEWEST_STEPS)
        return TRACE_STEPS_UNKNOWN;
    return tally->agreeing * 4 >= (tally->count - 1) * 3 ? TRACE_STEPS_STEADY : TRACE_STEPS_ERRATIC;
}

/* A crowd's tally may reach beyond the block that takes it, in both time and space. */
static void log_tally(const struct tracer *tracer, struct thread *thread, const struct tally *tally,
                      uint64_t end)
{
    const struct block *block = tally->block;
    const uint64_t earliest = block->birth + 1;
    const uint64_t latest = block->death ? block->death - 1 : MAX(end, earliest);
    const uint64_t first = MIN(MAX(tally->first_time, earliest), latest);
    const uint64_t last = block->death ? MIN(MAX(tally->last_time, first), latest) : latest;
    const uint64_t highest = MIN(tally->highest, block->stretch.size - 1);
    const uint64_t lowest = MIN(tally->lowest, highest);
    const bool has_own_stride = tally->agreeing && (tally->group->flags & TRACE_AFFINE);
    TRACE_LOG(thread, TRACE_LOG_TALLY, 0, tracer->stream, first, node_number(tally->node), last,
              point_number(tally->group), block->space, block->stretch.start + lowest,
              highest - lowest, tally->count, steps_of(tally),
              zigzag_encode(has_own_stride ? (uint64_t)tally->group->stride : tally->stride),
              tally->count ? tally->jumps * 100 / tally->count : 0);
}

void touches_log_tallies(struct tracer *tracer, struct thread *thread, uint64_t end)
{
    struct summary *summary = &tracer->summary;
    for (struct tally *tally = summary->first_tally; tally;) {
        struct slot *slot = &tally->node->slots[tally->group->slot];
        if (slot->tally)
            leave_block(slot);
        slot->tallies = NULL;
        log_tally(tracer, thread, tally, end);
        ledger_release(tally->block);

        struct tally *next = tally->next;
        tally->next = tracer->spare_tallies;
        tracer->spare_tallies = tally;
        tally = next;
    }
    summary->first_tally = summary->last_tally = NULL;
}
