/* Handles ranges: accesses of which only the address bounds are known. */
#include "base/number.h"
#include "import/analysis/access/access.h"
#include "import/analysis/dataflow/dataflow.h"
#include "import/analysis/open_loops.h"

enum {
    WORD_BYTES = 8
};

struct sink_access ranges_access(const struct sink_range *range)
{
    struct sink_access access = {
        .space = range->space,
        .site = range->site,
        .flags = range->flags | (range->flags & ACCESS_POSTED ? ACCESS_USE_ONLY : 0),
        .width = range->width,
        .address = range->address,
        .reported_class = range->access_class,
    };
    if (range->flags & ACCESS_EVERY_BYTE) {
        access.width = range->width ? range->width : WORD_BYTES;
        if (range->size % access.width)
            access.width = 1;
        access.reported_class = CLASS_LINEAR;
    }
    return access;
}

uint64_t ranges_count(const struct sink_range *range, uint64_t weight)
{
    if (!(range->flags & ACCESS_EVERY_BYTE))
        return range->count;
    return count_multiply(range->size / ranges_access(range).width, weight);
}

void ranges_refine(const struct sink_range *range, struct extent *bounds)
{
    const uint64_t travel = range->size - MIN(range->size, range->width);
    const bool steady = range->access_class == CLASS_STRIDED || range->access_class == CLASS_LINEAR;
    if (!steady || !range->stride || !range->width || extent_size(bounds) != range->size)
        return;
    /* Outer strides are unknown, but all strides together add up to `travel`. */
    const uint64_t period = number_common_divisor(number_magnitude(range->stride), travel);
    if (period <= range->width || !travel)
        return;
    bounds->end = bounds->start + range->width;
    extent_repeat(bounds, &(struct repeat){period, travel / period + 1}, 1);
}

static void take_unseen_among(struct memory *memory, const struct blocks *blocks,
                              struct record *unseen, uint64_t start, uint64_t end)
{
    while (start < end) {
        const struct block *block = blocks_overlapping(blocks, start, end - start);
        if (!block)
            return;
        take_unseen_among(memory, blocks, unseen, start, block->address);
        unseen->access.address = block->address;
        memory->sequence++;
        accesses_take(memory, unseen);
        start = count_add(block->address, block->life.size);
    }
}

void ranges_take_unseen(struct memory *memory, const struct record *record, space_id space,
                        uint64_t address, uint64_t size)
{
    const struct space_state *state = &memory->spaces.items[space];
    struct record unseen = *record;
    unseen.access = (struct sink_access){.space = space, .flags = ACCESS_UNSEEN};
    take_unseen_among(memory, &state->allocations, &unseen, address, count_add(address, size));
    take_unseen_among(memory, &state->globals, &unseen, address, count_add(address, size));
}

static void take_in_block(struct memory *memory, const struct block_use *use,
                          const struct sink_range *range)
{
    accesses_note_use(memory, use, memory->at);
    if (use->access->flags & ACCESS_USE_ONLY)
        return;
    accesses_add_to_buffer(memory, use);
    const pattern_id pattern = patterns_add_range(memory, use, range);
    accesses_write_item(memory, use, pattern, use->when, &use->extent, use->weight);
    const struct extent *shape =
        use->bounds_only ? patterns_shape_within(memory, pattern, &use->extent) : NULL;
    struct block_use shaped = *use;
    shaped.from_new_site =
        (range->flags & ACCESS_AGGREGATED) && !patterns_seen_in_detail(memory, pattern);
    if (shape)
        shaped.extent = *shape;
    else if (use->bounds_only)
        ranges_refine(range, &shaped.extent);
    dataflow_add(memory, &shaped);
}

void ranges_take(struct memory *memory, const struct record *record)
{
    const struct sink_range *range = &record->range;
    const struct sink_access access = ranges_access(range);
    struct block_use use = {
        .access = &access,
        .track = record->track,
        .context = record->context,
        .when = {memory->at, memory->at},
        .bounds_only = !(range->flags & ACCESS_EVERY_BYTE),
        .weight = ranges_count(range, memory_weight(memory, record->track)),
    };
    accesses_count(memory, access.flags, use.weight);
    if (!range->size || !use.weight || (range->flags & ACCESS_BY_ALLOCATOR))
        return;
    use.bytes = access.width ? count_multiply(access.width, use.weight) : UNKNOWN;
    use.block = accesses_block_at(memory, range->space, range->address);
    if (use.block) {
        use.extent.start = range->address - use.block->address;
        use.extent.end = MIN(count_add(use.extent.start, range->size), use.block->life.size);
        take_in_block(memory, &use, range);
    }
    if ((range->flags & ACCESS_BY_MESSAGE) && !(range->flags & ACCESS_POSTED))
        overlap_windows_begin(memory, &use);
    /*
     * An aggregated range may exceed its block only because it also covers larger blocks of that
     * site.
     */
    if (extent_size(&use.extent) < range->size && !(range->flags & ACCESS_AGGREGATED))
        ranges_take_unseen(memory, record, range->space, range->address, range->size);
}
