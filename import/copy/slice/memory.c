#include "base/alloc.h"
#include "import/copy/slice/state.h"
#include "store/playback.h"

static bool has_items(const struct excerpt *excerpt, enum series_kind kind, uint32_t owner)
{
    struct cursor cursor = excerpt_open(excerpt, (struct series_key){kind, owner, 0});
    const bool found = cursor_peek(&cursor) != NULL;
    cursor_close(&cursor);
    return found;
}

/* Spaces */

static void find_peak(const struct excerpt *excerpt, space_id id, struct space *space)
{
    struct playback *playback = playback_open(excerpt->source, excerpt->range);
    for (buffer_id buffer = 1; buffer < excerpt->old->buffers.count; buffer++)
        if (excerpt->old->buffers.items[buffer].space == id)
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

static uint64_t highest_need(const struct excerpt *excerpt, space_id id)
{
    struct cursor cursor = excerpt_open(excerpt, (struct series_key){SERIES_SPACE_NEEDED, id, 0});
    uint64_t highest = 0;
    for (const union item *item; (item = cursor_take(&cursor));)
        highest = MAX(highest, item->level.value);
    cursor_close(&cursor);
    return highest;
}

static void copy_space(struct excerpt *excerpt, space_id id)
{
    struct model *model = excerpt->model;
    struct space space = excerpt->old->spaces.items[id];
    /* A peak within the range stands, even one that folds hide from the blocks. */
    if (!interval_overlaps((struct interval){space.peak_at, space.peak_at}, excerpt->range))
        find_peak(excerpt, id, &space);
    space.peak_at = excerpt_position(excerpt, space.peak_at);
    if (space.lowest_peak != UNKNOWN && !excerpt->whole)
        space.lowest_peak = space.peak == UNKNOWN ? UNKNOWN : highest_need(excerpt, id);
    vec_push(&model->spaces, space);

    const space_id best = model->overview.peak_space;
    if (space.peak != UNKNOWN && (!best || space.peak > model->spaces.items[best].peak))
        model->overview.peak_space = id;
    excerpt_copy_plain(excerpt, (struct series_key){SERIES_SPACE_LIVE, id, 0}, id);
    excerpt_copy_plain(excerpt, (struct series_key){SERIES_SPACE_NEEDED, id, 0}, id);
}

/* Buffers */

static void count_block(const struct excerpt *excerpt, const struct allocation_item *life,
                        struct buffer *buffer)
{
    struct model *model = excerpt->model;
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
    buffer->allocations = figure_add(buffer->allocations, life->weight);
    buffer->bytes = figure_add(buffer->bytes, figure_multiply(life->size, life->weight));
    buffer->life_time = figure_add(buffer->life_time, model_time(model, life->when.end) -
                                                          model_time(model, life->when.start));
    buffer->used_time = figure_add(buffer->used_time, model_time(model, life->last_use) -
                                                          model_time(model, life->first_use));
    model->overview.allocations = figure_add(model->overview.allocations, life->weight);
    model->overview.events++;
}

/* A use outside the range moves to its edge, so that no block seems unused that was not. */
static void copy_blocks(struct excerpt *excerpt, buffer_id old, struct buffer *buffer)
{
    struct cursor cursor = excerpt_open(excerpt, (struct series_key){SERIES_ALLOCATIONS, old, 0});
    struct series_writer series = {.key = {SERIES_ALLOCATIONS, excerpt->buffer_of[old], 0}};
    if (cursor_peek(&cursor))
        buffer->bytes = buffer->largest = 0;
    for (union item item; excerpt_take(excerpt, &cursor, &item);) {
        struct allocation_item *life = &item.allocation;
        life->freed = life->freed && life->when.end < excerpt->range.end;
        life->first_use = excerpt_position(excerpt, life->first_use);
        life->last_use = excerpt_position(excerpt, life->last_use);
        excerpt_append(excerpt, &series, &item);
        count_block(excerpt, life, buffer);
    }
    series_finish(excerpt->writer, &series);
    cursor_close(&cursor);
}

static void copy_buffer(struct excerpt *excerpt, buffer_id id)
{
    const struct buffer *old = &excerpt->old->buffers.items[id];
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
    const buffer_id new_id = (buffer_id)excerpt->model->buffers.count;
    excerpt->buffer_of[id] = new_id;
    copy_blocks(excerpt, id, &buffer);
    excerpt_copy_accesses(excerpt, id, &buffer);
    excerpt_copy_plain(excerpt, (struct series_key){SERIES_BUFFER_LIVE, id, 0}, new_id);
    excerpt_copy_plain(excerpt, (struct series_key){SERIES_BUFFER_NEEDED, id, 0}, new_id);
    vec_push(&excerpt->model->buffers, excerpt->whole ? *old : buffer);
}

/* An edge has only its total and its ends in time, so a cut one may carry anything, or nothing. */
static void copy_edges(const struct excerpt *excerpt)
{
    const struct interval range = excerpt->range;
    vec_each (const struct edge, old, &excerpt->old->edges) {
        struct edge edge = *old;
        edge.buffer = excerpt->buffer_of[old->buffer];
        if (!edge.buffer || !interval_overlaps((struct interval){old->first, old->last + 1}, range))
            continue;
        if (old->first < range.start || old->last >= range.end)
            edge.bytes = UNKNOWN;
        edge.first = excerpt_position(excerpt, old->first);
        edge.last = excerpt_position(excerpt, old->last);
        vec_push(&excerpt->model->edges, edge);
    }
}

/* These sum up the whole run. A part goes without them, which means that it has no evidence. */
static void copy_evidence_for_findings(const struct excerpt *excerpt)
{
    vec_each (const struct loop_pair, pair, &excerpt->old->loop_pairs)
        vec_push(&excerpt->model->loop_pairs, *pair);
    vec_each (const struct dead_gap, gap, &excerpt->old->dead_gaps)
        vec_push(&excerpt->model->dead_gaps, *gap);
    vec_each (const struct cache_level, level, &excerpt->old->cache_levels)
        vec_push(&excerpt->model->cache_levels, *level);
    vec_each (const struct cache_count, count, &excerpt->old->cache_counts)
        vec_push(&excerpt->model->cache_counts, *count);
    vec_each (const struct curve_point, point, &excerpt->old->miss_curve)
        vec_push(&excerpt->model->miss_curve, *point);
    vec_each (const struct slack, slack, &excerpt->old->slacks)
        vec_push(&excerpt->model->slacks, *slack);
}

void excerpt_copy_memory(struct excerpt *excerpt)
{
    for (space_id id = 1; id < excerpt->old->spaces.count; id++)
        copy_space(excerpt, id);
    excerpt_choose_patterns(excerpt);
    for (buffer_id id = 1; id < excerpt->old->buffers.count; id++)
        if (excerpt->whole || has_items(excerpt, SERIES_ALLOCATIONS, id) ||
            has_items(excerpt, SERIES_ACCESSES, id))
            copy_buffer(excerpt, id);
    copy_edges(excerpt);
    if (excerpt->whole)
        copy_evidence_for_findings(excerpt);
}
