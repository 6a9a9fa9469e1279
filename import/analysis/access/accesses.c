/* Finds the block that an access hits, and adds the access to the counts and to the analyses. */
#include "import/analysis/access/access.h"
#include "import/analysis/dataflow/dataflow.h"
#include "import/analysis/footprint/footprint.h"
#include "import/analysis/open_loops.h"

static const struct repair_kind dead_block = {
    "access_to_dead_id", "accesses name no live block; counted, but for no buffer"};

void accesses_add_regions(struct memory *memory)
{
    vec_each (const struct sink_region, region, &memory->sink->regions) {
        struct space_state *space = &memory->spaces.items[region->space];
        struct blocks *blocks = region->kind == BUFFER_GLOBAL ? &space->globals : &space->regions;
        if (blocks_overlapping(blocks, region->address, region->size))
            continue; /* Two symbols may name one variable. */
        /* Most globals are never touched, so a region becomes a buffer at its first access. */
        blocks_add(blocks, region->address, region->size, true)->region = region;
    }
}

static void drop_all(struct memory *memory, struct blocks *blocks)
{
    vec_each (struct block *, slot, &blocks->slots)
        dataflow_forget(memory, dataflow_release(memory, *slot));
    blocks_free(blocks);
}

void accesses_drop_regions(struct memory *memory, space_id space)
{
    memory->changes++;
    drop_all(memory, &memory->spaces.items[space].globals);
    drop_all(memory, &memory->spaces.items[space].regions);
}

struct block *accesses_block_at(struct memory *memory, space_id space, uint64_t address)
{
    enum {
        PAGE = 4096
    };
    struct found_block *found = &memory->found[address / PAGE % FOUND_BLOCKS];
    if (found->changes == memory->changes && found->space == space &&
        interval_holds(found->addresses, address))
        return found->block;
    struct space_state *state = &memory->spaces.items[space];
    struct block *block = blocks_overlapping(&state->allocations, address, 1);
    if (!block)
        block = blocks_overlapping(&state->globals, address, 1);
    if (!block)
        block = blocks_overlapping(&state->regions, address, 1);
    if (!block)
        return NULL;
    if (!block->buffer)
        block->buffer = buffer_of_region(memory, block->region);
    /* Allocations and globals may lie within a region. */
    const uint64_t page = address - address % PAGE;
    if (!block->region || (!blocks_overlapping(&state->allocations, page, PAGE) &&
                           (block->region->kind == BUFFER_GLOBAL ||
                            !blocks_overlapping(&state->globals, page, PAGE))))
        *found =
            (struct found_block){block,
                                 space,
                                 memory->changes,
                                 {MAX(block->address, page),
                                  MIN(count_add(block->address, block->life.size), page + PAGE)}};
    return block;
}

static struct block *find_block(struct memory *memory, const struct sink_access *access)
{
    if (!(access->flags & ACCESS_BY_KEY))
        return accesses_block_at(memory, access->space, access->address);
    struct block *block =
        blocks_find(&memory->spaces.items[access->space].allocations, access->address);
    if (!block)
        sink_repair(memory->sink, &dead_block, 1);
    return block;
}

static void set_extent(struct block_use *use)
{
    const struct sink_access *access = use->access;
    struct extent *extent = &use->extent;
    if (access->flags & ACCESS_BY_KEY) {
        use->whole_buffer = access->end_element <= access->first_element;
        extent->start = use->whole_buffer ? 0 : access->first_element;
        extent->end = use->whole_buffer ? UINT64_MAX : access->end_element;
        extent->in_elements = true;
    } else if (access->flags & ACCESS_UNSEEN) {
        extent->end = use->block->life.size;
    } else {
        /* Vectorised string functions read past the end of a block. */
        extent->start = access->address - use->block->address;
        extent->end = extent->start +
                      MIN((uint64_t)MAX(access->width, 1U), use->block->life.size - extent->start);
    }
}

void accesses_count(struct memory *memory, uint32_t flags, uint64_t count)
{
    struct overview *overview = &memory->model->overview;
    uint64_t *total = flags & ACCESS_WRITE ? &overview->writes : &overview->reads;
    if (!(flags & (ACCESS_BY_KERNEL | ACCESS_USE_ONLY | ACCESS_UNSEEN)))
        *total = count_add(*total, count);
}

void accesses_note_use(struct memory *memory, const struct block_use *use, position at)
{
    struct block *block = use->block;
    struct allocation_item *life = &block->life;
    const bool use_only = use->access->flags & ACCESS_USE_ONLY;
    if (block->messages)
        overlap_windows_note_use(memory, use, at);
    if (!use_only && !use->extent.in_elements)
        dead_gaps_note_use(memory, block, at);
    if (!life->first_sequence) {
        life->first_use = block->needed_from = MAX(at, life->when.start);
        life->first_sequence = block->needed_from_sequence = memory->sequence;
    }
    life->last_use = MAX(at, MAX(life->last_use, life->first_use));
    life->last_sequence = memory->sequence;
    block->last_use_is_exact = use_only;
    if (!use->extent.in_elements) {
        life->touched_start =
            life->touched_end ? MIN(life->touched_start, use->extent.start) : use->extent.start;
        life->touched_end = MAX(life->touched_end, extent_limit(&use->extent));
    }
    if (use->weight != 1)
        loops_keep_block(memory, use);
}

void accesses_add_to_buffer(struct memory *memory, const struct block_use *use)
{
    const bool write = use->access->flags & ACCESS_WRITE;
    struct buffer *buffer = memory_buffer(memory, use->block->buffer);
    uint64_t *count = write ? &buffer->writes : &buffer->reads;
    uint64_t *bytes = write ? &buffer->written_bytes : &buffer->read_bytes;
    *count = count_add(*count, use->weight);
    *bytes = count_add(*bytes, use->bytes);

    /* A block allocated in a folded loop stands for many, which share the accesses. */
    struct allocation_item *life = &use->block->life;
    life->accesses =
        count_add(life->accesses, life->weight > 1 ? use->weight / life->weight : use->weight);
    if (!memory->model->sites.items[use->access->site].runtime)
        memory_buffer_state(memory, use->block->buffer)->used_by_program = true;
}

void accesses_write_item(struct memory *memory, const struct block_use *use, pattern_id pattern,
                         struct interval when, const struct extent *part, uint64_t weight)
{
    /* Items may not overlap, but a nest is written at its end, maybe after another thread's. */
    struct buffer_series *state = buffer_series(memory, use->block->buffer);
    when.start = MAX(when.start, state->accessed_until);
    when.end = state->accessed_until = MAX(when.end, when.start);
    const bool single = part->in_elements || (use->weight == 1 && !use->bounds_only);
    const struct access_item item = {
        .when = when,
        .pattern = pattern,
        .write = (use->access->flags & ACCESS_WRITE) != 0,
        .offset = part->in_elements ? UNKNOWN : part->start,
        .block_size = use->block->life.size,
        .weight = weight,
        .block = use->block->life.birth_sequence,
        .reach = single ? 0 : extent_reach(part, 0),
    };
    series_append(memory->sink->store, &state->accesses, &(union item){.access = item});
}

/* Unseen code may have read all of the block, and then written all of it. */
static void take_unseen(struct memory *memory, struct block_use use)
{
    struct buffer *buffer = memory_buffer(memory, use.block->buffer);
    buffer->unseen = true;
    /* Stack memory or a region holds many variables, and that code was given only one. */
    if (buffer->kind == BUFFER_STACK || buffer->kind == BUFFER_REGION)
        return;
    struct sink_access access = *use.access;
    use.access = &access;
    use.bounds_only = true;
    use.bytes = UNKNOWN;
    access.flags &= ~(uint32_t)ACCESS_WRITE;
    dataflow_add(memory, &use);
    access.flags |= ACCESS_WRITE;
    memory->sequence++;
    dataflow_add(memory, &use);
}

void accesses_take(struct memory *memory, const struct record *record)
{
    const struct sink_access *access = &record->access;
    struct block_use use = {
        .access = access,
        .track = record->track,
        .context = record->context,
        .when = {memory->at, memory->at},
        .weight = memory_weight(memory, record->track),
    };
    accesses_count(memory, access->flags, use.weight);
    if (access->flags & ACCESS_BY_ALLOCATOR)
        return;
    use.block = find_block(memory, access);
    if (!use.block)
        return;

    set_extent(&use);
    accesses_note_use(memory, &use, memory->at);
    if (access->flags & ACCESS_UNSEEN)
        take_unseen(memory, use);
    if (access->flags & (ACCESS_USE_ONLY | ACCESS_UNSEEN))
        return;
    use.bytes = access->width ? count_multiply(access->width, use.weight) : UNKNOWN;
    accesses_add_to_buffer(memory, &use);
    accesses_write_item(memory, &use, patterns_add(memory, &use), use.when, &use.extent,
                        use.weight);
    if (access->width && !use.extent.in_elements)
        use.bytes = count_multiply(extent_size(&use.extent), use.weight);
    dataflow_add(memory, &use);
}
