#include "base/alloc.h"
#include "import/copy/slice/state.h"
#include "store/playback.h"

static bool has_items(const struct store_slice *store_slice, enum series_kind kind, uint32_t owner)
{
    struct cursor cursor = store_slice_open(store_slice, (struct series_key){kind, owner, 0});
    const bool found = cursor_peek(&cursor) != NULL;
    cursor_close(&cursor);
    return found;
}

/* Spaces */

static void find_peak(const struct store_slice *store_slice, space_id id, struct space *space)
{
    struct playback *playback = playback_open(store_slice->source, store_slice->range);
    for (buffer_id buffer = 1; buffer < store_slice->old->buffers.count; buffer++)
        if (store_slice->old->buffers.items[buffer].space == id)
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

static uint64_t highest_need(const struct store_slice *store_slice, space_id id)
{
    struct cursor cursor =
        store_slice_open(store_slice, (struct series_key){SERIES_SPACE_NEEDED, id, 0});
    uint64_t highest = 0;
    for (const union item *item; (item = cursor_take(&cursor));)
        highest = MAX(highest, item->level.value);
    cursor_close(&cursor);
    return highest;
}

static void copy_space(struct store_slice *store_slice, space_id id)
{
    struct model *model = store_slice->model;
    struct space space = store_slice->old->spaces.items[id];
    /* A peak within the range stands, even one that folds hide from the blocks. */
    if (!interval_overlaps((struct interval){space.peak_at, space.peak_at}, store_slice->range))
        find_peak(store_slice, id, &space);
    space.peak_at = store_slice_position(store_slice, space.peak_at);
    if (space.lowest_peak != UNKNOWN && !store_slice->whole)
        space.lowest_peak = space.peak == UNKNOWN ? UNKNOWN : highest_need(store_slice, id);
    vec_push(&model->spaces, space);

    const space_id best = model->overview.peak_space;
    if (space.peak != UNKNOWN && (!best || space.peak > model->spaces.items[best].peak))
        model->overview.peak_space = id;
    store_slice_copy_plain(store_slice, (struct series_key){SERIES_SPACE_LIVE, id, 0}, id);
    store_slice_copy_plain(store_slice, (struct series_key){SERIES_SPACE_NEEDED, id, 0}, id);
}

/* Buffers */

static void count_block(const struct store_slice *store_slice, const struct allocation_item *life,
                        struct buffer *buffer)
{
    struct model *model = store_slice->model;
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
static void copy_blocks(struct store_slice *store_slice, buffer_id old, struct buffer *buffer)
{
    struct cursor cursor =
        store_slice_open(store_slice, (struct series_key){SERIES_ALLOCATIONS, old, 0});
    struct series_writer series = {.key = {SERIES_ALLOCATIONS, store_slice->buffer_of[old], 0}};
    if (cursor_peek(&cursor))
        buffer->bytes = buffer->largest = 0;
    for (union item item; store_slice_take(store_slice, &cursor, &item);) {
        struct allocation_item *life = &item.allocation;
        life->freed = life->freed && life->when.end < store_slice->range.end;
        life->first_use = store_slice_position(store_slice, life->first_use);
        life->last_use = store_slice_position(store_slice, life->last_use);
        store_slice_append(store_slice, &series, &item);
        count_block(store_slice, life, buffer);
    }
    series_finish(store_slice->writer, &series);
    cursor_close(&cursor);
}

static void copy_buffer(struct store_slice *store_slice, buffer_id id)
{
    const struct buffer *old = &store_slice->old->buffers.items[id];
    struct buffer buffer = {
        .kind = old->kind,
        .space = old->space,
        .name = old->name,
        .place = old->place,
        .context = old->context,
        .access_evidence = old->access_evidence,
        .input = old->input,
        .output = old->output,
        .conditional = old->conditional,
        .minor = old->minor,
        .unseen = old->unseen,
        .bytes = old->bytes,
        .largest = old->largest,
        .first = UNKNOWN,
    };
    const buffer_id new_id = (buffer_id)store_slice->model->buffers.count;
    store_slice->buffer_of[id] = new_id;
    copy_blocks(store_slice, id, &buffer);
    store_slice_copy_accesses(store_slice, id, &buffer);
    store_slice_copy_plain(store_slice, (struct series_key){SERIES_BUFFER_LIVE, id, 0}, new_id);
    store_slice_copy_plain(store_slice, (struct series_key){SERIES_BUFFER_NEEDED, id, 0}, new_id);
    vec_push(&store_slice->model->buffers, store_slice->whole ? *old : buffer);
}

/* An edge has only its total and its ends in time, so a cut one may carry anything, or nothing. */
static void copy_edges(const struct store_slice *store_slice)
{
    const struct interval range = store_slice->range;
    vec_each (const struct edge, old, &store_slice->old->edges) {
        struct edge edge = *old;
        edge.buffer = store_slice->buffer_of[old->buffer];
        if (!edge.buffer || !interval_overlaps((struct interval){old->first, old->last + 1}, range))
            continue;
        if (old->first < range.start || old->last >= range.end)
            edge.bytes = UNKNOWN;
        edge.first = store_slice_position(store_slice, old->first);
        edge.last = store_slice_position(store_slice, old->last);
        vec_push(&store_slice->model->edges, edge);
    }
}

/* These sum up the whole run. A part goes without them, which means that it has no evidence. */
static void copy_evidence_for_findings(const struct store_slice *store_slice)
{
    vec_each (const struct loop_pair, pair, &store_slice->old->loop_pairs)
        vec_push(&store_slice->model->loop_pairs, *pair);
    vec_each (const struct dead_gap, gap, &store_slice->old->dead_gaps)
        vec_push(&store_slice->model->dead_gaps, *gap);
    vec_each (const struct cache_level, level, &store_slice->old->cache_levels)
        vec_push(&store_slice->model->cache_levels, *level);
    vec_each (const struct cache_count, count, &store_slice->old->cache_counts)
        vec_push(&store_slice->model->cache_counts, *count);
    vec_each (const struct curve_point, point, &store_slice->old->miss_curve)
        vec_push(&store_slice->model->miss_curve, *point);
    vec_each (const struct overlap_window, overlap_window, &store_slice->old->overlap_windows)
        vec_push(&store_slice->model->overlap_windows, *overlap_window);
}

void store_slice_copy_memory(struct store_slice *store_slice)
{
    for (space_id id = 1; id < store_slice->old->spaces.count; id++)
        copy_space(store_slice, id);
    store_slice_choose_patterns(store_slice);
    for (buffer_id id = 1; id < store_slice->old->buffers.count; id++)
        if (store_slice->whole || has_items(store_slice, SERIES_ALLOCATIONS, id) ||
            has_items(store_slice, SERIES_ACCESSES, id))
            copy_buffer(store_slice, id);
    copy_edges(store_slice);
    if (store_slice->whole)
        copy_evidence_for_findings(store_slice);
}
