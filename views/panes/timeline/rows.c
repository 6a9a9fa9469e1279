/* Puts the timeline's rows together, and finds things among them. */
#include "base/alloc.h"
#include "views/panes/timeline/timeline.h"

enum {
    FEWEST_TRACK_ROWS = 6,
    LOWEST_WITH_TWO_CHARTS = 30
};

static void list_highlighted(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    bool *matching = NEW_ARRAY(bool, model->sites.count);
    bool any = false;
    for (site_id id = 1; timeline->pane->filter.length && id < model->sites.count; id++) {
        matching[id] = pane_shows(timeline->pane, model_string(model, model_site(model, id)->name));
        any = any || matching[id];
    }
    free(timeline->highlighted);
    timeline->highlighted = any ? matching : NULL;
    if (!any)
        free(matching);
}

const struct timeline_row *timeline_row(const struct timeline *timeline)
{
    /* Without rows, the cursor acts as it would on a heading. */
    static const struct timeline_row none = {.kind = ROW_BUFFER_HEADING};
    const size_t cursor = timeline->pane->list.cursor;
    return cursor < timeline->rows.count ? &timeline->rows.items[cursor] : &none;
}

const struct listed_buffer *timeline_buffer(const struct timeline *timeline)
{
    const struct timeline_row *row = timeline_row(timeline);
    return row->kind == ROW_BUFFER ? &timeline->buffers.items[row->buffer] : NULL;
}

/* How well a row matches one that was there before. */
static int similarity(const struct timeline_row *row, const struct timeline_row *wanted)
{
    if (!wanted->track)
        return (row->kind == wanted->kind) + 2 * (wanted->group && row->group == wanted->group);
    if (row->track == wanted->track)
        return 2 + (row->kind == wanted->kind && row->depth == wanted->depth) * 2 +
               (row->kind != ROW_DEVICE);
    return (row->kind == ROW_BAND || row->kind == ROW_DEVICE) && row->band == wanted->band;
}

static void go_to_most_similar(struct timeline *timeline, const struct timeline_row *wanted)
{
    int best = 0;
    for (size_t at = 0; at < timeline->rows.count; at++) {
        if (similarity(&timeline->rows.items[at], wanted) > best) {
            best = similarity(&timeline->rows.items[at], wanted);
            timeline->pane->list.cursor = at;
        }
    }
}

static void put_rows_together(struct timeline *timeline)
{
    const struct timeline_row before = *timeline_row(timeline);
    timeline->rows.count = timeline->pinned_rows = 0;
    if (timeline->space)
        vec_push(&timeline->rows, (struct timeline_row){.kind = ROW_FOOTPRINT});
    timeline->first_track_row = timeline->rows.count;
    if (timeline->in_program_order)
        vec_push(&timeline->rows,
                 (struct timeline_row){ROW_PROGRAM, timeline->program.track, .band = SIZE_MAX});
    else
        timeline_add_track_rows(timeline);
    timeline->buffer_heading_row = timeline->rows.count;
    timeline_add_buffer_rows(timeline);

    struct list *list = &timeline->pane->list;
    list->count = timeline->rows.count;
    list->cursor = MIN(list->cursor, list->count - (list->count > 0));
    if (before.track)
        list->cursor =
            MIN(list->cursor, timeline->buffer_heading_row - (timeline->buffer_heading_row > 0));
    go_to_most_similar(timeline, &before);
}

void timeline_list_rows(struct timeline *timeline)
{
    timeline_list_tracks(timeline);
    list_highlighted(timeline);
    timeline_list_buffers(timeline);
    /* The buffers take at most a third of the rows that the tracks could use. */
    const int room = timeline->height - timeline_fixed_rows(timeline, timeline->height);
    size_t for_buffers = timeline->buffers.count > 0;
    vec_each (const struct listed_buffer, buffer, &timeline->buffers)
        for_buffers += buffer->sharers && !timeline->buffers_collapsed;
    timeline->track_room =
        MAX(room - (int)MIN(for_buffers, (size_t)MAX(room / 3, 0)), (int)FEWEST_TRACK_ROWS);
    if (!timeline->is_arranged && !timeline->in_program_order)
        timeline_choose_expanded(timeline);
    put_rows_together(timeline);
}

void timeline_plan(struct timeline *timeline, int height)
{
    timeline->height = height;
    if (!timeline->is_arranged) {
        timeline_list_tracks(timeline);
        timeline->footprint_collapsed = timeline->summed.count && !timeline->in_program_order &&
                                        height < LOWEST_WITH_TWO_CHARTS;
    }
    timeline_list_rows(timeline);
}

bool timeline_go_to_track(struct timeline *timeline, track_id track, enum series_kind kind,
                          uint32_t depth)
{
    struct timeline_row wanted = {ROW_SPANS, track, depth, .band = SIZE_MAX};
    if (kind != SERIES_SPANS)
        wanted.kind = kind == SERIES_SAMPLES ? ROW_SAMPLES : ROW_MARKERS;
    go_to_most_similar(timeline, &wanted);
    const struct timeline_row *row = timeline_row(timeline);
    if (row->track != track || row->kind != wanted.kind || row->depth != depth) {
        timeline->displays[track].expanded = timeline->displays[track].ungrouped = true;
        timeline->is_arranged = true;
        put_rows_together(timeline);
        go_to_most_similar(timeline, &wanted);
    }
    return timeline_row(timeline)->track == track;
}

bool timeline_go_to_buffer(struct timeline *timeline, buffer_id buffer)
{
    const struct buffer *wanted = model_buffer(timeline->model, buffer);
    if (timeline->buffers_collapsed || (timeline->at_peak && !wanted->live_at_peak)) {
        timeline->buffers_collapsed = timeline->at_peak = false;
        timeline_list_rows(timeline);
    }
    vec_each (struct listed_buffer, listed, &timeline->buffers) {
        if (listed->row.group != wanted->group)
            continue;
        if (!timeline->in_program_order)
            listed->row.shown = buffer;
        map_set(&timeline->opened, timeline->buffers.items[listed->leader].row.group, true);
        put_rows_together(timeline);
        go_to_most_similar(timeline,
                           &(struct timeline_row){.kind = ROW_BUFFER, .group = wanted->group});
        return true;
    }
    return false;
}
