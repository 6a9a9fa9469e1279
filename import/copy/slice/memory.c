/* Copies spaces, buffers, blocks and edges into a store slice. */
#include "base/alloc.h"
#include "import/copy/slice/state.h"
#include "store/playback.h"

static bool has_items(const struct slicer *slicer, enum series_kind kind, uint32_t owner)
{
    struct cursor cursor = slicer_open(slicer, (struct series_key){kind, owner, 0});
    const bool found = cursor_peek(&cursor) != NULL;
    cursor_close(&cursor);
    return found;
}

static struct buffer old_buffer(const struct slicer *slicer, buffer_id id)
{
    struct buffer buffer;
    model_read_row(slicer->old, TABLE_BUFFERS, id, &buffer);
    return buffer;
}

/* Spaces */

static void find_peak(const struct slicer *slicer, space_id id, struct space *space)
{
    struct playback *playback = playback_open(slicer->source, slicer->range);
    const struct buffer_range range = model_buffers_of(slicer->old, id);
    for (buffer_id buffer = range.first; buffer < range.end; buffer++)
        if (old_buffer(slicer, buffer).space == id)
            playback_add(playback, buffer, false);
    space->peak = UNKNOWN;
    uint64_t live = 0;
    for (struct memory_event event; playback_next(playback, &event);) {
        const uint64_t size = event.item.allocation.size;
        live = event.kind == MEMORY_FREE ? live - size : live + size;
        if (space->peak != UNKNOWN && live <= space->peak)
            continue;
        space->peak = live;
        space->peak_at = event.at;
        space->peak_sequence = event.block;
    }
    playback_close(playback);
}

static uint64_t highest_need(const struct slicer *slicer, space_id id)
{
    struct cursor cursor = slicer_open(slicer, (struct series_key){SERIES_SPACE_NEEDED, id, 0});
    uint64_t highest = 0;
    for (const union item *item; (item = cursor_take(&cursor));)
        highest = MAX(highest, item->level.value);
    cursor_close(&cursor);
    return highest;
}

static void copy_space(struct slicer *slicer, space_id id)
{
    struct model *model = slicer->model;
    struct space space = model->spaces.items[id];
    /* A peak within the range is kept, since one from sink_peak() cannot be recomputed. */
    if (!interval_overlaps((struct interval){space.peak_at, space.peak_at}, slicer->range))
        find_peak(slicer, id, &space);
    space.peak_at = slicer_position(slicer, space.peak_at);
    if (space.lowest_peak != UNKNOWN)
        space.lowest_peak = space.peak == UNKNOWN ? UNKNOWN : highest_need(slicer, id);
    model->spaces.items[id] = space;

    slicer_copy_plain(slicer, (struct series_key){SERIES_SPACE_LIVE, id, 0}, id);
    slicer_copy_plain(slicer, (struct series_key){SERIES_SPACE_NEEDED, id, 0}, id);
}

/* Buffers */

static void count_block(const struct slicer *slicer, const struct allocation_item *life,
                        struct buffer *buffer)
{
    struct model *model = slicer->model;
    const uint64_t peak = model->spaces.items[buffer->space].peak_sequence;
    buffer->first = MIN(buffer->first, life->when.start);
    buffer->largest = MAX(buffer->largest, life->size);
    if (life->birth_sequence <= peak && peak < life->death_sequence)
        buffer->live_at_peak += life->size;
    if (!life->freed)
        buffer->live_at_end += life->size;
    if (buffer->kind != BUFFER_ALLOCATED) {
        buffer->bytes = buffer->largest;
        return;
    }
    buffer->allocations = count_add(buffer->allocations, life->weight);
    buffer->bytes = count_add(buffer->bytes, count_multiply(life->size, life->weight));
    buffer->life_time = count_add(buffer->life_time, model_time(model, life->when.end) -
                                                         model_time(model, life->when.start));
    buffer->used_time = count_add(buffer->used_time, model_time(model, life->last_use) -
                                                         model_time(model, life->first_use));
    model->overview.allocations = count_add(model->overview.allocations, life->weight);
    model->overview.events++;
}

/* A use outside the range moves to its edge, so that no block seems unused that was not. */
static void copy_blocks(struct slicer *slicer, buffer_id old, struct buffer *buffer)
{
    struct cursor cursor = slicer_open(slicer, (struct series_key){SERIES_ALLOCATIONS, old, 0});
    struct series_writer series = {.key = {SERIES_ALLOCATIONS, slicer->buffer_of[old], 0}};
    if (cursor_peek(&cursor))
        buffer->bytes = buffer->largest = 0;
    for (union item item; slicer_take(slicer, &cursor, &item);) {
        struct allocation_item *life = &item.allocation;
        life->freed = life->freed && life->when.end < slicer->range.end;
        slicer_append(slicer, &series, &item);
        count_block(slicer, life, buffer);
    }
    series_finish(slicer->writer, &series);
    cursor_close(&cursor);
}

static void copy_buffer(struct slicer *slicer, buffer_id id)
{
    struct buffer buffer = old_buffer(slicer, id);
    const uint64_t bytes = buffer.bytes;
    row_clear_totals(&table_schemas[TABLE_BUFFERS], &buffer);
    buffer.bytes = bytes; /* of a global or a region; copy_blocks() counts those of others */
    buffer.first = UNKNOWN;
    const buffer_id new_id = (buffer_id)slicer->model->buffers.count;
    slicer->buffer_of[id] = new_id;
    copy_blocks(slicer, id, &buffer);
    slicer_copy_accesses(slicer, id, &buffer);
    slicer_copy_plain(slicer, (struct series_key){SERIES_BUFFER_LIVE, id, 0}, new_id);
    slicer_copy_plain(slicer, (struct series_key){SERIES_BUFFER_NEEDED, id, 0}, new_id);
    store_writer_add_buffer(slicer->writer, buffer);
}

/* An edge has only a total and its first and last time, so the bytes of a cut one are unknown. */
static void copy_edges(const struct slicer *slicer)
{
    const struct interval range = slicer->range;
    model_each (const struct edge, old, &slicer->old->edges) {
        struct edge edge = *old;
        edge.buffer = slicer->buffer_of[old->buffer];
        if (!edge.buffer || !interval_overlaps((struct interval){old->first, old->last + 1}, range))
            continue;
        if (old->first < range.start || old->last >= range.end)
            edge.bytes = UNKNOWN;
        edge.first = slicer_position(slicer, old->first);
        edge.last = slicer_position(slicer, old->last);
        vec_push(&slicer->model->edges, edge);
    }
}

void slicer_copy_memory(struct slicer *slicer)
{
    for (space_id id = 1; id < slicer->old->spaces.count; id++)
        copy_space(slicer, id);
    slicer_choose_patterns(slicer);
    for (buffer_id id = 1; id < slicer->old->buffers.count; id++)
        if (has_items(slicer, SERIES_ALLOCATIONS, id) || has_items(slicer, SERIES_ACCESSES, id))
            copy_buffer(slicer, id);
    copy_edges(slicer);
}
