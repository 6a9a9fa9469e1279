/* Lays out the timeline's footprint, ruler, tracks and buffers. */
#include <inttypes.h>

#include "store/evidence.h"
#include "views/panes/timeline/timeline.h"
#include "views/text/labels.h"

enum {
    NARROWEST_MARGIN = 17,
    WIDEST_MARGIN = 32,
    TALLEST_CHART = 8
};

static struct label band_label(const struct timeline *timeline, struct band band)
{
    const struct model *model = timeline->model;
    const struct track *first = model_track(model, timeline->tracks.items[band.first]);
    const struct track *last =
        model_track(model, timeline->tracks.items[band.first + band.count - 1]);
    const uint64_t first_rank = model_process(model, first->process)->rank;
    const uint64_t last_rank = model_process(model, last->process)->rank;
    if (first->collector_total || first->kind == TRACK_COUNTER)
        return label_printf("%zu %s", band.count, first->collector_total ? "totals" : "counters");
    if (first_rank != UNKNOWN && last_rank != UNKNOWN && first_rank != last_rank &&
        !timeline->track_sort_keys)
        return label_printf("r%" PRIu64 "-%" PRIu64, first_rank, last_rank);
    return label_printf("%zu tracks", band.count);
}

/* Where room is short, the thread's number says more than the word before it. */
static void draw_track_name(struct label name, struct area room)
{
    struct slice text = slice_of(name.text);
    if (text.length > (size_t)room.width)
        slice_take_prefix(&text, "thread ");
    draw_within(room, 0, 0, room.width, COLOUR_HEADING, text.data);
}

/* `topmost` rows name their track even if its first row has scrolled away. */
static void draw_track_margin(const struct timeline *timeline, const struct timeline_row *row,
                              bool topmost, struct area margin)
{
    const struct model *model = timeline->model;
    const struct timeline_row *next = row + 1;
    const bool has_more = row != vec_last(&timeline->rows) && next->track == row->track;
    if (row->kind == ROW_COLLAPSED || row->kind == ROW_BAND)
        draw_glyph(margin, 1, 0, COLOUR_FAINT, GLYPH_COLLAPSED);
    else if (row->line == 0 && has_more)
        draw_glyph(margin, 1, 0, COLOUR_FAINT, GLYPH_EXPANDED);

    if (row->kind == ROW_BAND)
        draw_within(margin, 3, 0, margin.width, COLOUR_HEADING,
                    band_label(timeline, timeline->bands.items[row->band]).text);
    else if (row->line == 0 || topmost)
        draw_track_name(timeline_track_label(timeline, row->track),
                        area_columns(margin, 3, margin.width));
    else if (row->kind != ROW_SPANS && row->depth == 0)
        draw_within(margin, 3, 0, margin.width, COLOUR_FAINT,
                    row->kind == ROW_MARKERS ? "markers" : "samples");
    else if (row->line == 1 && model->processes.count > 2)
        draw_within(
            margin, 3, 0, margin.width, COLOUR_FAINT,
            model_string(model,
                         model_process(model, model_track(model, row->track)->process)->name));
}

static void mark_selection(const struct timeline *timeline, const struct timeline_row *row,
                           struct area plot)
{
    const struct axis *axis = &timeline->axis;
    const struct visit *visit = &timeline->visit;
    const int cursor = axis_column(axis, timeline->cursor);
    if (!visit->found || row->kind == ROW_COLLAPSED) {
        draw_restyle(plot, cursor, 0, 1, COLOUR_SELECTED_BAR);
        return;
    }
    const int first = axis_column(axis, visit->span.when.start);
    const int end = MAX(axis_column(axis, visit->span.when.end), first + 1);
    if (interval_overlaps(visit->span.when, axis_extent(axis)))
        draw_restyle(plot, first, 0, end - first, COLOUR_SELECTED_BAR);
}

/* Marks where the selected scope's messages and flows have their other ends. */
static void mark_links(const struct timeline *timeline, const struct timeline_row *row,
                       struct area plot)
{
    for (int outgoing = 0; row->line == 0 && outgoing < 2; outgoing++) {
        struct link_item link;
        if (timeline_find_link(timeline, outgoing, false, &link) && link.other_track == row->track)
            draw_glyph(plot, axis_column(&timeline->axis, link.other_at), 0, COLOUR_SELECTED_BAR,
                       GLYPH_MARKER);
    }
}

/* Draws the rows from `first` on as a list that scrolls by itself. */
static void draw_part(struct timeline *timeline, struct list *list, size_t first, struct area area,
                      int margin)
{
    const size_t cursor = timeline->pane->list.cursor;
    list->cursor = cursor >= first && cursor - first < list->count ? cursor - first : SIZE_MAX;
    for (size_t at = list_place(list, area); list_shows(list, at); at++) {
        const size_t index = first + at;
        const struct timeline_row *row = &timeline->rows.items[index];
        const struct area line = list_line(list, at);
        const struct area plot = area_columns(line, margin, line.width);
        if (row->kind == ROW_BUFFER) {
            timeline_draw_buffer(timeline, &row->buffer, line, margin);
        } else {
            draw_track_margin(timeline, row, at == list->top, area_columns(line, 0, margin - 1));
            timeline_draw_track_row(timeline, row, plot);
            mark_links(timeline, row, plot);
        }
        if (index == cursor)
            mark_selection(timeline, row, plot);
        if (index == cursor && row->kind == ROW_BUFFER)
            draw_restyle(line, 1, 0, margin - 2, COLOUR_SELECTED_BAR);
    }
}

static void draw_ruler(const struct timeline *timeline, struct area line, int margin)
{
    const struct model *model = timeline->model;
    const struct axis *axis = &timeline->axis;
    const struct area plot = area_columns(line, margin, line.width);
    const struct interval range = timeline->view->range;
    axis_draw(axis, model, plot);
    if (range.end != UNKNOWN && interval_overlaps(range, axis_extent(axis))) {
        const int first = MAX(axis_column(axis, range.start), 0);
        const int count = MAX(axis_column(axis, range.end) - first, 1);
        draw_repeated(plot, first, 0, count, COLOUR_KEY, view_glyph(timeline->view, GLYPH_RANGE));
    }
    draw_glyph(plot, axis_column(axis, timeline->cursor), 0, COLOUR_KEY, GLYPH_CURSOR);
    draw_before(line, margin - 2, 0, COLOUR_KEY, axis_label(axis, model, timeline->cursor).text);
    if (timeline->view->window.start > timeline->bounds.start)
        draw_glyph(line, margin - 1, 0, COLOUR_FAINT, GLYPH_MORE_LEFT);
    if (timeline->view->window.end < timeline->bounds.end)
        draw_glyph(line, line.width - 1, 0, COLOUR_FAINT, GLYPH_MORE_RIGHT);
}

/* The depths below the deepest scope in view would only be blank, so they get no rows. */
static size_t track_rows_wanted(const struct timeline *timeline)
{
    size_t wanted = timeline->track_list.count;
    for (; wanted > 1; wanted--) {
        const size_t index = timeline->first_track_row + wanted - 1;
        const struct timeline_row *row = &timeline->rows.items[index];
        struct series series = timeline_series(timeline, SERIES_SPANS, row->track, row->depth);
        if (row->kind != ROW_SPANS || row->line == 0 ||
            series_first_from(&series, timeline->view->window.start) <
                series_count_before(&series, timeline->view->window.end))
            break;
    }
    return wanted - MIN(wanted - 1, timeline->track_list.top);
}

static void draw_rows(struct timeline *timeline, struct area area, int margin)
{
    const bool has_buffers = timeline->buffer_heading_row < timeline->rows.count;
    timeline->track_list.count = timeline->buffer_heading_row - timeline->first_track_row;
    timeline->buffer_list.count = timeline->rows.count - timeline->buffer_heading_row - has_buffers;

    /* Each part gets half the room, and whatever the other does not need. */
    const size_t room = (size_t)MAX(area.height - has_buffers, 0);
    const size_t wanted = timeline->track_list.count ? track_rows_wanted(timeline) : 0;
    const size_t for_buffers =
        MIN(timeline->buffer_list.count, MAX(room / 2, room - MIN(room, wanted)));
    const int track_height = (int)MIN(timeline->track_list.count, room - for_buffers);
    draw_part(timeline, &timeline->track_list, timeline->first_track_row,
              area_rows(area, 0, track_height), margin);
    timeline->pane->list.height = MAX(track_height, (int)for_buffers);
    if (!has_buffers)
        return;
    timeline->shows_aggregated = false;
    draw_part(timeline, &timeline->buffer_list, timeline->buffer_heading_row + 1,
              area_rows(area, track_height + 1, area.height), margin);
    timeline_draw_buffer_heading(timeline, area_rows(area, track_height, 1), margin);
    if (timeline->pane->list.cursor == timeline->buffer_heading_row)
        draw_text(area, 0, track_height, COLOUR_HEADING, ">");
}

void timeline_draw(struct pane *pane, struct area area)
{
    struct timeline *timeline = pane->state;
    if (!trace_has_clock(timeline->model)) {
        pane_draw_empty(area, "This trace has totals, but no time or order to draw them over. "
                              "The profile or the buffers pane shows what it has.");
        return;
    }
    const int margin = MIN(MAX(area.width / 5, NARROWEST_MARGIN), WIDEST_MARGIN);
    area = area_columns(area, 0, margin + AXIS_MAX_COLUMNS);
    timeline->axis = axis_over(timeline->view->window, area.width - margin);

    int y = 0;
    if (timeline->space) {
        y = 1 + (timeline->footprint_collapsed ? 0 : MIN(area.height / 6, TALLEST_CHART));
        timeline_draw_footprint(timeline, area_rows(area, 0, y), margin);
        if (pane->list.cursor == 0)
            draw_text(area, 0, 0, COLOUR_HEADING, ">");
    }
    draw_ruler(timeline, area_rows(area, y, 1), margin);
    draw_rows(timeline, area_rows(area, y + 1, area.height), margin);
}

void timeline_click(struct pane *pane, int x, int y)
{
    struct timeline *timeline = pane->state;
    size_t row;
    if (list_row_at(&timeline->track_list, x, y, &row))
        pane->list.cursor = timeline->first_track_row + row;
    else if (list_row_at(&timeline->buffer_list, x, y, &row))
        pane->list.cursor = timeline->buffer_heading_row + 1 + row;
    else if (y < timeline->track_list.area.y && timeline->space)
        pane->list.cursor = 0;

    const struct area drawn = timeline->track_list.area;
    const int column = x - (drawn.x + drawn.width - timeline->axis.columns);
    const bool on_axis = column >= 0 && column < timeline->axis.columns;
    const struct interval cell = axis_interval(&timeline->axis, on_axis ? column : 0);
    /* A bar is drawn from the cell in which it starts, so the end of a cell lies in that bar. */
    timeline_go_to_time(timeline, on_axis ? cell.end - 1 : timeline->cursor);
}
