/*
 * Handles heap profiles that have no single blocks: totals of the run (DHAT) or snapshots (Massif).
 *
 * Only some snapshots list their parts. The buffers of a space always add up to its footprint,
 * because an extra buffer gets the bytes that no part accounts for.
 */
#include "base/alloc.h"
#include "base/number.h"
#include "import/analysis/footprint/footprint.h"

enum {
    /* A snapshot this close to the peak may stand for it. Massif itself allows 1%. */
    PEAK_TOLERANCE_PERCENT = 2
};

struct part {
    buffer_id buffer;
    uint64_t bytes;
};

/* The parts of one snapshot. A buffer may have several. */
struct listing {
    VEC(struct part) parts;
    uint64_t bytes;
};

struct snapshots {
    struct listing arriving;
    struct listing shown; /* in the buffers' series now */
    struct listing largest;
    bool shown_is_latest;
    buffer_id remainder;
};

/* No single block was seen, so the size of the largest is not known. */
static buffer_id profile_buffer(struct memory *memory, const struct sink_block *blocks,
                                context_id context)
{
    const buffer_id id = buffer_of_allocation(memory, blocks, context);
    memory_buffer(memory, id)->largest = UNKNOWN;
    return id;
}

static void add_to(uint64_t *value, uint64_t amount)
{
    *value = count_add(*value, amount);
}

void heap_profile_add_total(struct memory *memory, const struct record *record)
{
    const buffer_id id = profile_buffer(memory, &record->block, record->context);
    struct buffer *buffer = memory_buffer(memory, id);
    const uint64_t amount = record->block.size;
    struct space *space = &memory->model->spaces.items[buffer->space];
    switch (record->total) {
    case TOTAL_ALLOCATIONS:
        add_to(&buffer->allocations, amount);
        add_to(&memory->model->overview.allocations, amount);
        break;
    case TOTAL_BYTES:
        add_to(&buffer->bytes, amount);
        break;
    case TOTAL_READ_BYTES:
        add_to(&buffer->read_bytes, amount);
        break;
    case TOTAL_WRITTEN_BYTES:
        add_to(&buffer->written_bytes, amount);
        break;
    case TOTAL_LIVE_AT_PEAK:
        add_to(&buffer->live_at_peak, amount);
        allocations_note_peak(memory, buffer->space,
                              count_add(space->peak == UNKNOWN ? 0 : space->peak, amount));
        break;
    case TOTAL_LIVE_AT_END:
        add_to(&buffer->live_at_end, amount);
        break;
    }
}

static struct snapshots *snapshots_of(struct memory *memory, space_id space)
{
    struct space_state *state = &memory->spaces.items[space];
    if (!state->snapshots)
        state->snapshots = NEW(struct snapshots);
    return state->snapshots;
}

/* Snapshots do not show what was allocated and freed between them. */
static buffer_id snapshot_buffer(struct memory *memory, const struct sink_block *blocks,
                                 context_id context)
{
    const buffer_id id = profile_buffer(memory, blocks, context);
    struct buffer *buffer = memory_buffer(memory, id);
    buffer->allocations = buffer->bytes = UNKNOWN;
    return id;
}

static buffer_id remainder_of(struct memory *memory, space_id space)
{
    struct snapshots *snapshots = snapshots_of(memory, space);
    if (!snapshots->remainder) {
        const struct sink_block blocks = {
            .space = space, .name = sink_string(memory->sink, slice_of("(site not recorded)"))};
        snapshots->remainder = snapshot_buffer(memory, &blocks, 0);
    }
    return snapshots->remainder;
}

void heap_profile_add_part(struct memory *memory, const struct record *record)
{
    struct listing *arriving = &snapshots_of(memory, record->block.space)->arriving;
    const buffer_id id = snapshot_buffer(memory, &record->block, record->context);
    vec_push(&arriving->parts, (struct part){id, record->block.size});
    arriving->bytes += record->block.size;
}

static void set_level(struct memory *memory, struct level *level, uint64_t bytes)
{
    if (bytes != level->value)
        level_set(memory->sink->store, level, memory->at, bytes, bytes ? UNKNOWN : 0);
}

static void copy_listing(struct listing *to, const struct listing *from)
{
    to->parts.count = 0;
    vec_each (const struct part, part, &from->parts)
        vec_push(&to->parts, *part);
    to->bytes = from->bytes;
}

/* Writes the newly arrived parts to the buffers' series, in place of the previous parts. */
static void show_arrived(struct memory *memory, struct snapshots *snapshots)
{
    struct map bytes_of = {0};
    vec_each (const struct part, part, &snapshots->arriving.parts)
        map_set(&bytes_of, part->buffer, map_get(&bytes_of, part->buffer) + part->bytes);
    const struct listing *const changed[] = {&snapshots->shown, &snapshots->arriving};
    for (size_t at = 0; at < COUNT_OF(changed); at++)
        vec_each (const struct part, part, &changed[at]->parts)
            set_level(memory, &buffer_series(memory, part->buffer)->live,
                      map_get(&bytes_of, part->buffer));
    map_free(&bytes_of);

    copy_listing(&snapshots->shown, &snapshots->arriving);
    snapshots->arriving.parts.count = 0;
    snapshots->arriving.bytes = 0;
}

void heap_profile_add_snapshot(struct memory *memory, const struct record *record)
{
    const space_id space = record->block.space;
    const uint64_t footprint = record->block.level;
    struct snapshots *snapshots = snapshots_of(memory, space);
    memory->model->overview.allocations = UNKNOWN;
    set_level(memory, &memory->spaces.items[space].live, footprint);
    allocations_note_peak(memory, space, footprint);

    /* Earlier parts stay valid until new ones arrive, or the footprint drops below their sum. */
    snapshots->shown_is_latest = snapshots->arriving.parts.count > 0;
    if (snapshots->shown_is_latest || footprint < snapshots->shown.bytes)
        show_arrived(memory, snapshots);
    if (snapshots->shown.bytes > snapshots->largest.bytes)
        copy_listing(&snapshots->largest, &snapshots->shown);

    const uint64_t unlisted = footprint - snapshots->shown.bytes;
    if (unlisted || snapshots->remainder) {
        const buffer_id remainder = remainder_of(memory, space);
        set_level(memory, &buffer_series(memory, remainder)->live, unlisted);
    }
}

static void attribute_peak(struct memory *memory, space_id space, const struct listing *largest)
{
    const uint64_t peak = memory->model->spaces.items[space].peak;
    const bool near = peak - largest->bytes <= peak / 100 * PEAK_TOLERANCE_PERCENT;
    for (size_t at = 0; near && at < largest->parts.count; at++) {
        const struct part *part = &largest->parts.items[at];
        memory_buffer(memory, part->buffer)->live_at_peak += part->bytes;
    }
    if (largest->bytes == peak)
        return;

    const buffer_id remainder = remainder_of(memory, space);
    memory_buffer(memory, remainder)->live_at_peak = near ? peak - largest->bytes : peak;
    if (near)
        sink_warn(memory->sink,
                  "%s: its highest snapshot lists no sites, so those at the peak come from one "
                  "that is %s lower",
                  memory_input_of(memory, space)->name, number_size(peak - largest->bytes).text);
}

/* Parts of an earlier snapshot would look like leaks, so only those of the last one count. */
static void attribute_end(struct memory *memory, space_id space, const struct snapshots *snapshots)
{
    uint64_t unlisted = memory->spaces.items[space].live.value;
    for (size_t at = 0; snapshots->shown_is_latest && at < snapshots->shown.parts.count; at++) {
        const struct part *part = &snapshots->shown.parts.items[at];
        memory_buffer(memory, part->buffer)->live_at_end += part->bytes;
        unlisted -= part->bytes;
    }
    if (unlisted) {
        const buffer_id remainder = remainder_of(memory, space);
        memory_buffer(memory, remainder)->live_at_end = unlisted;
    }
}

void heap_profile_finish(struct memory *memory, space_id space)
{
    struct snapshots *snapshots = memory->spaces.items[space].snapshots;
    if (!snapshots)
        return;
    if (!memory->sink->error->failed) {
        attribute_peak(memory, space, &snapshots->largest);
        attribute_end(memory, space, snapshots);
    }
    vec_free(&snapshots->arriving.parts);
    vec_free(&snapshots->shown.parts);
    vec_free(&snapshots->largest.parts);
    free(snapshots);
    memory->spaces.items[space].snapshots = NULL;
}
