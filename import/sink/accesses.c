#include "import/sink/memory.h"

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

void accesses_drop_regions(struct memory *memory)
{
    vec_each (struct space_state, space, &memory->spaces) {
        drop_all(memory, &space->globals);
        drop_all(memory, &space->regions);
    }
}

static struct block *find_block(struct memory *memory, const struct sink_access *access)
{
    const struct space_state *space = &memory->spaces.items[access->space];
    if (access->flags & ACCESS_BY_KEY) {
        struct block *block = blocks_find(&space->allocations, access->address);
        if (!block)
            sink_repair(memory->sink, &dead_block, 1);
        return block;
    }
    struct block *block = blocks_overlapping(&space->allocations, access->address, 1);
    if (!block)
        block = blocks_overlapping(&space->globals, access->address, 1);
    if (!block)
        block = blocks_overlapping(&space->regions, access->address, 1);
    if (block && !block->buffer)
        block->buffer = buffer_of_region(memory, block->region);
    return block;
}

static void set_extent(struct use *use)
{
    const struct sink_access *access = use->access;
    if (access->flags & ACCESS_BY_KEY) {
        use->whole_buffer = access->end_element <= access->first_element;
        use->extent = use->whole_buffer
                          ? (struct extent){0, UINT64_MAX, true}
                          : (struct extent){access->first_element, access->end_element, true};
        return;
    }
    /* Vectorised string functions read past the end of a block. */
    const uint64_t offset = access->address - use->block->address;
    const uint64_t width = MIN((uint64_t)MAX(access->width, 1U), use->block->life.size - offset);
    use->extent = (struct extent){offset, offset + width, false};
}

static void note_use(const struct memory *memory, const struct use *use)
{
    struct allocation_item *life = &use->block->life;
    if (!life->first_sequence) {
        life->first_use = memory->at;
        life->first_sequence = memory->sequence;
    }
    life->last_use = memory->at;
    life->last_sequence = memory->sequence;
    if (!use->extent.stated) {
        life->touched_start =
            life->touched_end ? MIN(life->touched_start, use->extent.start) : use->extent.start;
        life->touched_end = MAX(life->touched_end, use->extent.end);
    }
}

static void add_to_buffer(struct memory *memory, const struct use *use)
{
    const bool write = use->access->flags & ACCESS_WRITE;
    struct buffer *buffer = &memory->model->buffers.items[use->block->buffer];
    uint64_t *count = write ? &buffer->writes : &buffer->reads;
    uint64_t *bytes = write ? &buffer->written_bytes : &buffer->read_bytes;
    *count = figure_add(*count, use->weight);
    *bytes = figure_add(*bytes, use->bytes);
    use->block->life.accesses++;

    const struct access_item item = {
        .when = {memory->at, memory->at},
        .pattern = patterns_add(memory, use),
        .write = write,
        .offset = use->extent.stated ? UNKNOWN : use->extent.start,
        .block_size = use->block->life.size,
        .weight = use->weight,
        .block = use->block->life.birth_sequence,
    };
    struct buffer_state *state = &memory->buffers.items[use->block->buffer];
    series_append(memory->sink->store, &state->accesses, &(union item){.access = item});
    if (!memory->model->sites.items[use->access->site].runtime)
        state->used_by_program = true;
}

void accesses_take(struct memory *memory, const struct record *record)
{
    const struct sink_access *access = &record->access;
    struct overview *overview = &memory->model->overview;
    struct use use = {
        .access = access,
        .track = record->track,
        .context = record->context,
        .weight = memory_weight(memory, record->track),
    };
    if (!(access->flags & (ACCESS_BY_KERNEL | ACCESS_USE_ONLY | ACCESS_UNSEEN))) {
        uint64_t *count = access->flags & ACCESS_WRITE ? &overview->writes : &overview->reads;
        *count = figure_add(*count, use.weight);
    }
    if (access->flags & ACCESS_BY_ALLOCATOR)
        return;
    use.block = find_block(memory, access);
    if (!use.block)
        return;

    set_extent(&use);
    if (access->flags & ACCESS_UNSEEN)
        memory->model->buffers.items[use.block->buffer].unseen = true;
    if (!(access->flags & ACCESS_USE_ONLY))
        gaps_note_use(memory, &use);
    note_use(memory, &use);
    if (access->flags & (ACCESS_USE_ONLY | ACCESS_UNSEEN))
        return;
    use.bytes = access->width ? figure_multiply(access->width, use.weight) : UNKNOWN;
    add_to_buffer(memory, &use);
    /* Between two samples, anyone may have written. */
    if (overview->source.accesses != EVIDENCE_SAMPLED)
        dataflow_add(memory, &use);
}
