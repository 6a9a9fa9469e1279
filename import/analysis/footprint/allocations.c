/* Matches frees to allocations, and keeps the footprint and the peak of each space. */
#include "base/alloc.h"
#include "import/analysis/dataflow/dataflow.h"
#include "import/analysis/footprint/cold_blocks.h"
#include "import/analysis/footprint/footprint.h"
#include "import/analysis/open_loops.h"

static const struct repair_kind missed_free = {
    "alloc_on_live_id", "allocations took the place of a live block; that block ends there"};
static const struct repair_kind unknown_free = {"free_of_dead_id",
                                                "frees match no live block; dropped"};
static const struct repair_kind impossible_size = {
    "allocation_too_large", "allocations are larger than any address space; dropped"};

/* Keeps sums of sizes far from overflow. */
#define LARGEST_FOOTPRINT (UINT64_C(1) << 62)

void allocations_note_peak(struct memory *memory, space_id space, uint64_t bytes)
{
    struct space *row = &memory->model->spaces.items[space];
    if (row->peak != UNKNOWN && bytes <= row->peak)
        return;
    row->peak = bytes;
    row->peak_at = memory->at;
    row->peak_sequence = memory->sequence;
}

/* Adds a block to the footprint. Its buffer and size must be set. */
static void begin_life(struct memory *memory, struct block *block, bool is_pool)
{
    struct store_writer *store = memory->sink->store;
    struct buffer *buffer = memory_buffer(memory, block->buffer);
    struct level *live = &memory->spaces.items[buffer->space].live;
    const uint64_t size = block->life.size;
    block->life.when.start = memory->at;
    block->life.birth_sequence = memory->sequence;
    if (!is_pool)
        buffer->largest = MAX(buffer->largest, size);
    level_raise(store, live, memory->at, size);
    allocations_note_peak(memory, buffer->space, live->value);
}

static void complete_life(struct memory *memory, struct block *block, bool freed)
{
    block->life.when.end = memory->at;
    block->life.death_sequence = memory->sequence;
    block->life.freed = freed;
    lifetimes_add(memory, block);
}

static void end_life(struct memory *memory, struct block *block)
{
    struct store_writer *store = memory->sink->store;
    const space_id space = memory_buffer(memory, block->buffer)->space;
    level_lower(store, &memory->spaces.items[space].live, memory->at, block->life.size);
    complete_life(memory, block, true);
}

/* Ends and frees a block. Returns its history, for the caller to reuse or dataflow_forget(). */
static struct history *remove_block(struct memory *memory, struct space_state *space,
                                    struct block *block)
{
    struct history *history = dataflow_release(memory, block);
    end_life(memory, block);
    blocks_remove(&space->allocations, block);
    return history;
}

static uint64_t bytes_held_before(const struct space_state *space)
{
    return space->held_before ? space->held_before->life.size : 0;
}

/*
 * Resizes the "held before recording" block so that the footprint equals the allocator's `level`.
 */
static void match_level(struct memory *memory, space_id id, uint64_t level)
{
    struct space_state *space = &memory->spaces.items[id];
    const uint64_t recorded = space->live.value - bytes_held_before(space);
    const uint64_t held = MIN(level - MIN(level, recorded), LARGEST_FOOTPRINT);
    const bool from_the_start = !space->level_seen && space->live.blocks == 0;
    space->level_seen = true;
    if (held == bytes_held_before(space))
        return;

    if (space->held_before)
        end_life(memory, space->held_before);
    else
        space->held_before = NEW(struct block);
    const position now = memory->at;
    if (from_the_start)
        memory->at = space->live.since;
    const struct sink_region region = {
        .space = id,
        .kind = BUFFER_HELD_BEFORE,
        .name = sink_string(memory->sink, slice_of("(held before recording)")),
    };
    *space->held_before =
        (struct block){.buffer = buffer_of_region(memory, &region), .life.size = held};
    begin_life(memory, space->held_before, false);
    struct buffer *buffer = memory_buffer(memory, space->held_before->buffer);
    buffer->bytes = buffer->largest;
    memory->at = now;
    memory->sequence++;
}

static uint64_t static_array_size(const struct block *global)
{
    return global && !global->region->minor && !global->region->unsized &&
                   global->region->size >= SINK_LEAST_STATIC_ARRAY
               ? global->region->size
               : 0;
}

void allocations_add_static_arrays(struct memory *memory, space_id id)
{
    struct space_state *space = &memory->spaces.items[id];
    uint64_t total = 0;
    vec_each (struct block *, global, &space->globals.slots)
        total = count_add(total, static_array_size(*global));
    if (total < SINK_LEAST_STATIC_TOTAL || total > LARGEST_FOOTPRINT ||
        !memory_input_of(memory, id)->source.static_arrays ||
        memory_input_of(memory, id)->source.allocations == EVIDENCE_NONE)
        return;
    memory->model->spaces.items[id].static_bytes = total;
    vec_each (struct block *, global, &space->globals.slots) {
        if (!static_array_size(*global))
            continue;
        vec_push(&space->static_arrays,
                 (struct block){.buffer = buffer_of_region(memory, (*global)->region),
                                .life.size = static_array_size(*global)});
        begin_life(memory, vec_last(&space->static_arrays), false);
    }
}

static void end_blocks_in_the_way(struct memory *memory, struct space_state *space,
                                  const struct sink_block *request)
{
    for (;;) {
        struct block *old = blocks_find(&space->allocations, request->address);
        if (!old)
            old = blocks_overlapping(&space->allocations, request->address, request->size);
        if (!old)
            return;
        sink_repair(memory->sink, &missed_free, 1);
        dataflow_forget(memory, remove_block(memory, space, old));
    }
}

static void count_blocks(struct memory *memory, buffer_id id, uint64_t count, uint64_t bytes)
{
    struct buffer *buffer = memory_buffer(memory, id);
    struct overview *overview = &memory->model->overview;
    buffer->allocations = count_add(buffer->allocations, count);
    buffer->bytes = count_add(buffer->bytes, bytes);
    overview->allocations = count_add(overview->allocations, count);
}

static uint64_t size_of_one(const struct sink_block *request)
{
    if (request->flags & BLOCK_UNSIZED)
        return UNKNOWN;
    return request->flags & BLOCK_SEVERAL && request->copies ? request->size / request->copies
                                                             : request->size;
}

/* The child of a fork may free its parent's blocks, which are not in its own log. */
static void note_unknown_free(struct memory *memory, space_id space)
{
    const process_id process = memory->model->spaces.items[space].process;
    if (!memory->model->processes.items[process].exit_info.forked)
        sink_repair(memory->sink, &unknown_free, 1);
}

void allocations_begin(struct memory *memory, const struct record *record)
{
    const struct sink_block *request = &record->block;
    struct space_state *space = &memory->spaces.items[request->space];
    if (request->flags & BLOCK_MISSED) {
        space->live.is_stale = true;
        return;
    }
    if (request->flags & BLOCK_ONLY_COUNTED) {
        const buffer_id id = buffer_of_allocation(memory, request, record->context);
        count_blocks(memory, id, request->level, request->size);
        uint64_t *largest = &memory_buffer(memory, id)->largest;
        *largest = MAX(*largest, request->largest);
        return;
    }
    if (count_add(space->live.value, request->size) > LARGEST_FOOTPRINT) {
        sink_repair(memory->sink, &impossible_size, 1);
        return;
    }

    /* The analyses of accesses keep pointers to blocks. */
    if (!memory->has_uses && !memory->model->overview.source.addresses)
        blocks_spill_if_many(&space->allocations, memory->sink->error);

    struct block *resized = NULL;
    if (request->flags & BLOCK_RESIZED) {
        resized = blocks_find(&space->allocations, request->previous);
        if (!resized)
            note_unknown_free(memory, request->space);
    }
    const buffer_id id =
        resized ? resized->buffer : buffer_of_allocation(memory, request, record->context);
    struct history *history = resized ? remove_block(memory, space, resized) : NULL;

    const bool addressed = !(request->flags & BLOCK_SHARED_KEY);
    if (addressed)
        end_blocks_in_the_way(memory, space, request);
    if (request->flags & BLOCK_LEVEL_KNOWN)
        match_level(memory, request->space, request->level - MIN(request->level, request->size));

    struct block *block = blocks_add(&space->allocations, request->address, request->size,
                                     addressed && memory->model->overview.source.addresses);
    block->buffer = id;
    block->history = history;
    const bool is_pool = request->flags & BLOCK_POOL;
    block->life.weight = is_pool ? 0 : memory_weight(memory, record->track);
    begin_life(memory, block, is_pool);

    count_blocks(memory, id, block->life.weight,
                 count_multiply(size_of_one(request), block->life.weight));
    if (request->flags & BLOCK_UNSIZED) {
        memory_buffer(memory, id)->largest = UNKNOWN;
        space->has_unsized = true;
    }
}

void allocations_end(struct memory *memory, const struct record *record)
{
    const struct sink_block *request = &record->block;
    struct space_state *space = &memory->spaces.items[request->space];
    const bool level_known = request->flags & BLOCK_LEVEL_KNOWN;
    if (level_known && !space->level_seen)
        match_level(memory, request->space, count_add(request->level, request->size));

    /*
     * If the allocator's total is known, an unmatched free releases memory from before recording.
     */
    struct block *block = blocks_find(&space->allocations, request->address);
    if (block)
        dataflow_forget(memory, remove_block(memory, space, block));
    else if (!level_known)
        note_unknown_free(memory, request->space);
    if (level_known)
        match_level(memory, request->space, request->level);
}

static void leave_live(struct memory *memory, struct block *block)
{
    if (!block)
        return;
    memory_buffer(memory, block->buffer)->live_at_end += block->life.size;
    dataflow_forget(memory, dataflow_release(memory, block));
    complete_life(memory, block, false);
}

void allocations_finish(struct memory *memory, space_id id)
{
    struct space_state *space = &memory->spaces.items[id];
    struct block cold;
    for (size_t at = 0; cold_blocks_next(space->allocations.cold, &at, &cold);)
        leave_live(memory, &cold);
    vec_each (struct block *, slot, &space->allocations.slots)
        leave_live(memory, *slot);
    leave_live(memory, space->held_before);
    free(space->held_before);
    space->held_before = NULL;
    vec_each (struct block, array, &space->static_arrays)
        leave_live(memory, array);
    vec_free(&space->static_arrays);
    blocks_free(&space->allocations);
    level_finish(memory->sink->store, &space->live);
    if (space->has_unsized)
        memory->model->spaces.items[id].peak = UNKNOWN;
}
