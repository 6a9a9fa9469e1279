/* Decides which rows the timeline has, and groups tracks into bands where they do not fit. */
#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/text.h"
#include "views/data/counts.h"
#include "views/panes/timeline/timeline.h"
#include "views/text/labels.h"

enum {
    /* A band of fewer tracks hides more than it saves. */
    FEWEST_BANDED = 4,
    DEFAULT_COLLAPSED_DEPTH = 7
};

static bool has_markers(const struct timeline *timeline, track_id track)
{
    return timeline_series(timeline, SERIES_MARKERS, track, 0).root.count > 0;
}

static uint32_t sample_rows(const struct timeline *timeline, track_id track)
{
    const bool sampled = timeline_series(timeline, SERIES_SAMPLES, track, 0).root.count > 0;
    return sampled ? model_track(timeline->model, track)->sample_depth : 0;
}

static size_t rows_when_expanded(const struct timeline *timeline, track_id id)
{
    const struct track *track = model_track(timeline->model, id);
    if (track->kind == TRACK_COUNTER)
        return track->events > 0;
    return track->depth + sample_rows(timeline, id) + has_markers(timeline, id);
}

struct label timeline_track_label(const struct timeline *timeline, track_id id)
{
    const struct model *model = timeline->model;
    const struct track *track = model_track(model, id);
    const uint64_t rank = model_process(model, track->process)->rank;
    const char *name = model_string(model, track->name);
    if (track->lane_of)
        return label_printf("+ overlapping");
    if (!*name)
        name = track->depth ? "thread" : "markers";
    return timeline->several_ranks && rank != UNKNOWN
               ? label_printf("r%" PRIu64 " %.64s", rank, name)
               : label_printf("%s", name);
}

static bool track_passes(struct timeline *timeline, track_id id)
{
    const struct track *track = model_track(timeline->model, id);
    return pane_shows(timeline->pane, model_string(timeline->model, track->name)) ||
           pane_shows(timeline->pane, label_process(timeline->model, track->process).text);
}

/* A filter narrows only the parts in which it matches something. */
static void list_tracks(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    const struct query query = view_query(timeline->view);
    timeline->tracks.count = 0;
    for (int pass = 0; pass < 2 && timeline->tracks.count == 0; pass++)
        for (track_id id = 1; id < model->tracks.count; id++)
            if (query_has_track(&query, id) && rows_when_expanded(timeline, id) &&
                (pass == 1 || track_passes(timeline, id)))
                vec_push(&timeline->tracks, id);
    timeline_sort_tracks(timeline);
}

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

static int tier_at(const struct timeline *timeline, size_t index)
{
    return timeline_track_tier(model_track(timeline->model, timeline->tracks.items[index]));
}

static void list_bands(struct timeline *timeline)
{
    const size_t room = (size_t)timeline->track_room;
    timeline->bands.count = 0;
    for (size_t first = 0, end = 0; first < timeline->tracks.count; first = end) {
        while (end < timeline->tracks.count && tier_at(timeline, end) == tier_at(timeline, first))
            end++;
        const size_t count = end - first;
        size_t size = (count + room - 1) / room;
        if (tier_at(timeline, first) > 0 && count < timeline->tracks.count)
            size = count >= FEWEST_BANDED ? count : 1;
        for (size_t at = first; at < end; at += size)
            vec_push(&timeline->bands, (struct band){at, MIN(size, end - at)});
    }
}

void timeline_choose_expanded(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    list_tracks(timeline);
    size_t working = 0;
    size_t rows = 0;
    uint32_t deepest = 1;
    uint64_t rank = UNKNOWN;
    vec_each (const track_id, id, &timeline->tracks) {
        const struct track *track = model_track(model, *id);
        const uint64_t own_rank = model_process(model, track->process)->rank;
        timeline->several_ranks = timeline->several_ranks || (rank != UNKNOWN && own_rank != rank);
        rank = own_rank;
        if (timeline_track_tier(track) > 0)
            continue;
        working++;
        rows += rows_when_expanded(timeline, *id);
        deepest = MAX(deepest, MAX(track->depth, track->sample_depth));
    }
    timeline->deepest = deepest - 1;
    timeline->collapsed_depth = MIN(timeline->deepest, (uint32_t)DEFAULT_COLLAPSED_DEPTH);
    const bool all_fit = rows <= (size_t)timeline->track_room;
    for (size_t at = 0; at < timeline->tracks.count; at++)
        timeline->displays[timeline->tracks.items[at]].expanded = all_fit || working == 1;
}

static void add_track_rows(struct timeline *timeline, track_id id, size_t band)
{
    const struct track *track = model_track(timeline->model, id);
    struct timeline_row row = {.track = id, .band = band};
    if (track->kind == TRACK_COUNTER ||
        (!timeline->displays[id].expanded && rows_when_expanded(timeline, id) > 1)) {
        row.kind = track->kind == TRACK_COUNTER ? ROW_COUNTER : ROW_COLLAPSED;
        vec_push(&timeline->rows, row);
        return;
    }
    const struct {
        enum row_kind kind;
        uint32_t count;
    } parts[] = {{ROW_SPANS, track->depth},
                 {ROW_SAMPLES, sample_rows(timeline, id)},
                 {ROW_MARKERS, has_markers(timeline, id)}};
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        row.kind = parts[part].kind;
        for (row.depth = 0; row.depth < parts[part].count; row.depth++, row.line++)
            vec_push(&timeline->rows, row);
    }
}

static void add_band_rows(struct timeline *timeline, size_t index)
{
    const struct band band = timeline->bands.items[index];
    const track_id *tracks = timeline->tracks.items + band.first;
    bool opened = band.count == 1;
    for (size_t at = 0; at < band.count; at++)
        opened = opened || timeline->displays[tracks[at]].ungrouped;
    if (!opened)
        vec_push(&timeline->rows,
                 (struct timeline_row){.kind = ROW_BAND, .track = tracks[0], .band = index});
    for (size_t at = 0; opened && at < band.count; at++)
        add_track_rows(timeline, tracks[at], index);
}

static double idle_bytes(const struct buffer_row *row)
{
    return isnan(row->use_ratio) ? 0 : (double)row->most_size * (100 - row->use_ratio);
}

static int compare_buffers(const void *a, const void *b, void *context)
{
    const struct timeline *timeline = context;
    const struct model *model = timeline->model;
    const struct buffer_row *left = a;
    const struct buffer_row *right = b;
    int order = 0;
    if (timeline->order == ORDER_SIZE && timeline->at_peak)
        order = COMPARE(right->live_bytes, left->live_bytes);
    else if (timeline->order == ORDER_SIZE)
        order = COMPARE(right->most_size, left->most_size);
    else if (timeline->order == ORDER_IDLE)
        order = COMPARE(idle_bytes(right), idle_bytes(left));
    else if (timeline->order == ORDER_NAME)
        order = strcmp(model_string(model, left->name), model_string(model, right->name));
    if (order == 0)
        order = COMPARE(left->group, right->group);
    return timeline->reversed ? -order : order;
}

static buffer_rows chosen_buffers(struct timeline *timeline)
{
    const struct model *model = timeline->model;
    struct query query = view_query(timeline->view);
    query.range = WHOLE_TRACE;
    buffer_rows all = timeline->at_peak ? (buffer_rows){0}
                                        : buffers_compute_groups(timeline->view->store, &query);
    const struct buffer_range range = model_buffers_of(model, timeline->space);
    for (buffer_id id = range.first; timeline->at_peak && id < range.end; id++) {
        struct buffer_row row = buffer_totals(model, id);
        row.live_bytes = row.live_at_peak;
        if (model_buffer(model, id)->space == timeline->space && row.live_bytes)
            vec_push(&all, row);
    }
    buffer_rows rows = {0};
    for (int pass = 0; pass < 2 && rows.count == 0; pass++)
        vec_each (const struct buffer_row, row, &all)
            if ((timeline->at_peak || !row->minor || query.all) &&
                (pass == 1 || !timeline->pane->filter.length ||
                 pane_shows(timeline->pane, model_string(model, row->name))))
                vec_push(&rows, *row);
    vec_free(&all);
    vec_sort_with(&rows, compare_buffers, timeline);
    return rows;
}

/* A row that stands for several ranks is drawn as on the rank whose footprint is above it. */
static void choose_members(const struct timeline *timeline, buffer_rows *rows)
{
    const struct model *model = timeline->model;
    const process_id process = model_space(model, timeline->space)->process;
    const struct buffer_range range = process_buffers(model, process);
    struct map member_of_group = {0};
    for (buffer_id id = range.first;
         model->buffer_groups.count < model->buffers.count && id < range.end; id++)
        if (buffer_process(model, id) == process)
            map_set(&member_of_group, model_buffer(model, id)->group, id);
    vec_each (struct buffer_row, row, rows)
        if (row->members > 1 && !timeline->view->tracks && map_get(&member_of_group, row->group))
            row->shown = (buffer_id)map_get(&member_of_group, row->group);
    map_free(&member_of_group);
}

const struct timeline_row *timeline_row(const struct timeline *timeline)
{
    /* Without rows, the cursor acts as it would on a heading. */
    static const struct timeline_row none = {.kind = ROW_BUFFER_HEADING};
    const size_t cursor = timeline->pane->list.cursor;
    return cursor < timeline->rows.count ? &timeline->rows.items[cursor] : &none;
}

/* How well a row matches one that was there before. */
static int similarity(const struct timeline_row *row, const struct timeline_row *wanted)
{
    if (!wanted->track)
        return (row->kind == wanted->kind) +
               (row->kind == wanted->kind && row->buffer.group == wanted->buffer.group);
    if (row->track == wanted->track)
        return 2 + (row->kind == wanted->kind && row->depth == wanted->depth);
    return row->kind == ROW_BAND && row->band == wanted->band;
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

void timeline_list_rows(struct timeline *timeline)
{
    const struct timeline_row before = *timeline_row(timeline);
    list_tracks(timeline);
    list_highlighted(timeline);
    list_bands(timeline);

    timeline->rows.count = 0;
    if (timeline->space)
        vec_push(&timeline->rows, (struct timeline_row){.kind = ROW_FOOTPRINT});
    timeline->first_track_row = timeline->rows.count;
    for (size_t band = 0; band < timeline->bands.count; band++)
        add_band_rows(timeline, band);

    timeline->buffer_heading_row = timeline->rows.count;
    buffer_rows buffers = chosen_buffers(timeline);
    choose_members(timeline, &buffers);
    timeline->buffer_count = buffers.count;
    if (buffers.count)
        vec_push(&timeline->rows, (struct timeline_row){.kind = ROW_BUFFER_HEADING});
    for (size_t at = 0; !timeline->buffers_collapsed && at < buffers.count; at++)
        vec_push(&timeline->rows,
                 (struct timeline_row){.kind = ROW_BUFFER, .buffer = buffers.items[at]});
    vec_free(&buffers);

    struct list *list = &timeline->pane->list;
    list->count = timeline->rows.count;
    list->cursor = MIN(list->cursor, list->count - (list->count > 0));
    go_to_most_similar(timeline, &before);
}

bool timeline_go_to_track(struct timeline *timeline, track_id track, enum series_kind kind,
                          uint32_t depth)
{
    struct timeline_row wanted = {
        .kind = ROW_SPANS, .track = track, .depth = depth, .band = SIZE_MAX};
    if (kind != SERIES_SPANS)
        wanted.kind = kind == SERIES_SAMPLES ? ROW_SAMPLES : ROW_MARKERS;
    struct track_display *display = &timeline->displays[track];
    if (!display->expanded || !display->ungrouped) {
        *display = (struct track_display){.expanded = true, .ungrouped = true};
        timeline_list_rows(timeline);
    }
    go_to_most_similar(timeline, &wanted);
    return timeline_row(timeline)->track == track;
}

bool timeline_go_to_buffer(struct timeline *timeline, buffer_id buffer)
{
    const struct buffer *wanted = model_buffer(timeline->model, buffer);
    if (timeline->buffers_collapsed || (timeline->at_peak && !wanted->live_at_peak)) {
        timeline->buffers_collapsed = timeline->at_peak = false;
        timeline_list_rows(timeline);
    }
    go_to_most_similar(timeline,
                       &(struct timeline_row){.kind = ROW_BUFFER, .buffer.group = wanted->group});
    if (timeline_row(timeline)->kind != ROW_BUFFER ||
        timeline_row(timeline)->buffer.group != wanted->group)
        return false;
    timeline->rows.items[timeline->pane->list.cursor].buffer.shown = buffer;
    return true;
}
