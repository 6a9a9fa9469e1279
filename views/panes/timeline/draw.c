/* Lays out the timeline's footprint, ruler, tracks and buffers. */
#include "store/evidence.h"
#include "views/panes/timeline/timeline.h"

enum {
    FEW_TRACKS = 4, /* beside which names are short */
    NARROWEST_MARGIN = 17,
    WIDEST_MARGIN = 32,
    TALLEST_CHART = 8,
    TALLEST_SUM = 5
};

/* `topmost` rows name their track even if its first row has scrolled away. */
static void draw_track_margin(const struct timeline *timeline, const struct timeline_row *row,
                              bool topmost, const char *share, struct area margin)
{
    const struct model *model = timeline->model;
    const struct track *track = model_track(model, row->track);
    const struct band band = timeline->bands.items[row->band];
    const bool is_band = row->kind == ROW_BAND || row->kind == ROW_DEVICE;
    const bool has_more = row != vec_last(&timeline->rows) && row[1].track == row->track;
    const int room = draw_before(margin, margin.width, 0, COLOUR_PLAIN, share) - 3 - (*share != 0);
    if (row->line == 0 && timeline->displays[row->track].pinned)
        draw_glyph(margin, 1, 0, COLOUR_KEY, GLYPH_PIN);
    else if (row->kind == ROW_COLLAPSED ? track->depth != 1 : is_band && !has_more)
        draw_glyph(margin, 1, 0, COLOUR_FAINT, GLYPH_COLLAPSED);
    else if (row->line == 0 && has_more)
        draw_glyph(margin, 1, 0, COLOUR_FAINT, GLYPH_EXPANDED);

    const char *process = model_string(model, model_process(model, track->process)->name);
    struct label name = {""};
    if (is_band)
        name = timeline_band_label(timeline, band, room);
    else if (row->line == 0 || topmost)
        name = timeline_track_label(timeline, row->track, room);
    else if (row->kind != ROW_SPANS && row->depth == 0)
        name = label_printf("%s", row->kind == ROW_MARKERS ? "markers" : "samples");
    else if (row->kind == ROW_SPANS && !has_more && row->depth + 1 < track->depth)
        name = label_printf("%u deeper", (unsigned)(track->depth - row->depth - 1));
    else if (row->line == 1 && model->processes.count > 2 && !timeline->several_ranks)
        name = label_printf("%s", strlen(process) <= (size_t)room ? process : "");
    const cell_style style = band.tier == TIER_DEVICES && !is_band ? COLOUR_PLAIN : COLOUR_HEADING;
    draw_within(margin, 3, 0, room, row->line == 0 || topmost ? style : COLOUR_FAINT, name.text);
}

/* A solid cell would vanish in reverse, so it takes the colour of the text. */
static void mark_columns(const struct timeline *timeline, int first, int end, struct area plot)
{
    for (int x = MAX(first, 0); x < MIN(end, plot.width) && plot.height; x++) {
        const cell_style style = canvas_at(plot.canvas, plot.x + x, plot.y)->style;
        draw_restyle(plot, x, 0, 1,
                     style >= COLOUR_FUNCTION_INK && style < COLOUR_COUNT && timeline->visit.found
                         ? COLOUR_HEADING
                         : COLOUR_SELECTED_BAR);
    }
}

static void mark_selection(const struct timeline *timeline, const struct timeline_row *row,
                           struct area plot)
{
    const struct axis *axis = &timeline->axis;
    struct interval when = {timeline->cursor, timeline->cursor};
    if (timeline->gap.found && !row->depth)
        when = timeline->gap.when;
    else if (timeline->visit.found && row->kind != ROW_COLLAPSED)
        when = timeline->visit.span.when;
    const int first = axis_column(axis, when.start);
    if (interval_overlaps(when, axis_extent(axis)))
        mark_columns(timeline, first, MAX(axis_column(axis, when.end), first + 1), plot);
}

/* Draws the rows from `first` on as a list that scrolls by itself. */
static void draw_part(struct timeline *timeline, struct list *list, size_t first, struct area area,
                      int margin)
{
    const size_t cursor = timeline->pane->list.cursor;
    list->cursor = cursor >= first && cursor - first < list->count ? cursor - first : SIZE_MAX;
    for (size_t at = list_place(list, area); list_shows(list, at); at++) {
        const struct timeline_row *row = &timeline->rows.items[first + at];
        const struct area line = list_line(list, at);
        const struct area plot = area_columns(line, margin, line.width);
        if (row->track)
            draw_track_margin(timeline, row, at == list->top,
                              timeline_draw_track_row(timeline, row, plot).text,
                              area_columns(line, 0, margin - 1));
        else
            timeline_draw_buffer(timeline, row, line, margin);
        if (first + at == cursor && !timeline->in_program_order)
            mark_selection(timeline, row, plot);
        if (first + at == cursor && !row->track)
            draw_restyle(line, 1, 0, margin - 2, COLOUR_SELECTED_BAR);
    }
}

/* Draws on the ruler, and leaves its figures readable. */
static void mark_ruler(struct area ruler, int first, int end, enum glyph glyph,
                       cell_style on_figures)
{
    for (int x = MAX(first, 0); x < MIN(end, ruler.width) && ruler.height; x++) {
        const uint32_t character = canvas_at(ruler.canvas, ruler.x + x, ruler.y)->character;
        if (character > INT8_MAX || strchr("-+=", (int)character))
            draw_glyph(ruler, x, 0, COLOUR_KEY, glyph);
        else
            draw_restyle(ruler, x, 0, 1, on_figures);
    }
}

static void draw_ruler(const struct timeline *timeline, struct area line, int margin)
{
    const struct axis *axis = &timeline->axis;
    const struct area plot = area_columns(line, margin, line.width);
    const struct interval range = timeline->view->range;
    struct interval window = timeline->view->window;
    position end = timeline->bounds.end;
    int cursor = axis_column(axis, timeline->cursor);
    if (timeline->in_program_order) {
        const struct program_bar *bar = program_axis_bar(&timeline->program, timeline->node);
        window = timeline->program.window;
        end = timeline->program.outline.nodes.count;
        cursor = bar ? bar->first : -1;
        draw_repeated(plot, 0, 0, plot.width, COLOUR_FAINT, view_glyph(timeline->view, GLYPH_RULE));
        draw_before(line, margin - 1, 0, COLOUR_KEY, "program order");
        program_draw_path(timeline, plot, cursor);
    } else {
        axis_draw(axis, timeline->model, plot);
        const int first = axis_column(axis, range.start);
        if (range.end != UNKNOWN && interval_overlaps(range, axis_extent(axis)))
            mark_ruler(plot, first, MAX(axis_column(axis, range.end), first + 1), GLYPH_RANGE,
                       COLOUR_KEY);
        draw_before(line, margin - 2, 0, COLOUR_KEY,
                    axis_label(axis, timeline->model, timeline->cursor).text);
    }
    mark_ruler(plot, cursor, cursor + 1, GLYPH_CURSOR, COLOUR_KEY | STYLE_REVERSE);
    if (window.start > 0)
        draw_glyph(line, margin - 1, 0, COLOUR_FAINT, GLYPH_MORE_LEFT);
    if (window.end < end)
        draw_glyph(line, line.width - 1, 0, COLOUR_FAINT, GLYPH_MORE_RIGHT);
}

/* The depths below the deepest scope in view would only be blank, so they get no rows. */
static size_t track_rows_wanted(const struct timeline *timeline)
{
    size_t wanted = timeline->track_list.count;
    for (; wanted > 1; wanted--) {
        const size_t index = timeline->first_track_row + timeline->pinned_rows + wanted - 1;
        const struct timeline_row *row = &timeline->rows.items[index];
        struct series series = timeline_series(timeline, SERIES_SPANS, row->track, row->depth);
        if (row->kind != ROW_SPANS || row->line == 0 ||
            series_first_from(&series, timeline->view->window.start) <
                series_count_before(&series, timeline->view->window.end))
            break;
    }
    return wanted - MIN(wanted - (wanted > 0), timeline->track_list.top);
}

/* Returns the rows that it has taken. */
static int draw_tracks(struct timeline *timeline, struct area area, int margin)
{
    const int pinned =
        (int)MIN(timeline->pinned_rows,
                 (size_t)(timeline->track_list.count ? area.height / 2 : area.height));
    const int others = (int)MIN(timeline->track_list.count, (size_t)(area.height - pinned));
    draw_part(timeline, &timeline->pinned_list, timeline->first_track_row,
              area_rows(area, 0, pinned), margin);
    draw_part(timeline, &timeline->track_list, timeline->first_track_row + timeline->pinned_rows,
              area_rows(area, pinned, others), margin);
    timeline_draw_links(timeline,
                        area_columns(area_rows(area, 0, pinned + others), margin, area.width));
    return pinned + others;
}

static void draw_rows(struct timeline *timeline, struct area area, int margin)
{
    const bool has_buffers = timeline->buffer_heading_row < timeline->rows.count;
    timeline->pinned_list.count = timeline->pinned_rows;
    timeline->track_list.count =
        timeline->buffer_heading_row - timeline->first_track_row - timeline->pinned_rows;
    timeline->buffer_list.count = timeline->rows.count - timeline->buffer_heading_row - has_buffers;

    /* Each part has its share of the room, and whatever the other does not need. */
    const size_t room = (size_t)MAX(area.height - has_buffers, 0);
    const size_t wanted = timeline->in_program_order
                              ? (size_t)program_rows_wanted(timeline)
                              : timeline->pinned_rows + track_rows_wanted(timeline);
    size_t share = timeline->in_program_order || timeline->tracks.count == 1
                       ? (room + 1) / 2
                       : room - MIN(room, (size_t)timeline->track_room);
    if (timeline->at_peak || timeline_row(timeline)->group)
        share = MAX(share, room / 2);
    const size_t for_buffers =
        MIN(timeline->buffer_list.count, MAX(share, room - MIN(room, wanted)));
    int height = (int)(room - for_buffers);
    if (timeline->in_program_order) {
        height = MIN(height, (int)wanted);
        timeline->track_list.area = area_rows(area, 0, height);
        program_draw(timeline, timeline->track_list.area, margin);
    } else {
        height = draw_tracks(timeline, area_rows(area, 0, height), margin);
    }
    timeline->pane->list.height = MAX(height, (int)for_buffers);
    if (!has_buffers)
        return;
    timeline->shows_aggregated = false;
    draw_part(timeline, &timeline->buffer_list, timeline->buffer_heading_row + 1,
              area_rows(area, height + 1, area.height), margin);
    timeline_draw_buffer_heading(timeline, area_rows(area, height, 1), margin);
    if (timeline->pane->list.cursor == timeline->buffer_heading_row)
        draw_text(area, 0, height, COLOUR_HEADING, ">");
}

static int footprint_rows(const struct timeline *timeline, int height)
{
    if (!timeline->space || timeline->footprint_collapsed)
        return timeline->space != 0;
    return 1 + MIN(height / (timeline->summed.count && !timeline->in_program_order ? 12 : 6),
                   (int)TALLEST_CHART);
}

static int activity_rows(const struct timeline *timeline, int height)
{
    return timeline->summed.count && !timeline->in_program_order && height > 12
               ? 1 + MIN(height / 8, (int)TALLEST_SUM)
               : 0;
}

int timeline_fixed_rows(const struct timeline *timeline, int height)
{
    return footprint_rows(timeline, height) + activity_rows(timeline, height) + 1 +
           timeline_note_rows(timeline);
}

void timeline_draw(struct pane *pane, struct area area)
{
    struct timeline *timeline = pane->state;
    if (!trace_has_clock(timeline->model)) {
        pane_draw_empty(area, "This trace has totals, but no time or order to draw them over. "
                              "The profile or the buffers pane shows what it has.");
        return;
    }
    const bool has_long_names = !timeline->in_program_order && timeline->tracks.count > FEW_TRACKS;
    const int margin =
        MIN(MAX(area.width / (has_long_names ? 4 : 5), NARROWEST_MARGIN), WIDEST_MARGIN);
    area = area_columns(area, 0, margin + AXIS_MAX_COLUMNS);
    timeline->axis = axis_over(timeline->view->window, area.width - margin);
    if (timeline->height != area.height)
        timeline_plan(timeline, area.height);
    if (timeline->in_program_order)
        program_axis_lay_out(&timeline->program, timeline->axis.columns);
    int y = footprint_rows(timeline, area.height);
    if (y)
        timeline_draw_footprint(timeline, area_rows(area, 0, y), margin);
    if (y && pane->list.cursor == 0)
        draw_text(area, 0, 0, COLOUR_HEADING, ">");
    if (activity_rows(timeline, area.height))
        timeline_draw_activity(timeline, area_rows(area, y, activity_rows(timeline, area.height)),
                               margin);
    y += activity_rows(timeline, area.height);
    draw_ruler(timeline, area_rows(area, y++, 1), margin);
    const int notes = timeline_note_rows(timeline);
    draw_rows(timeline, area_rows(area, y, area.height - y - notes), margin);
    timeline_draw_notes(timeline, area_rows(area, area.height - notes, notes));
}

static void click_program(struct timeline *timeline, int column, int row)
{
    const struct program_bar *found = NULL;
    vec_each (const struct program_bar, bar, &timeline->program.bars)
        if (bar->first <= column && column < bar->end &&
            (!found || row < 0 || bar->row <= row + timeline->program_top))
            found = bar;
    program_go_to_node(timeline, found ? found->node : timeline->node);
}

void timeline_click(struct pane *pane, int x, int y)
{
    struct timeline *timeline = pane->state;
    const struct area tracks = timeline->track_list.area;
    size_t row;
    if (timeline->in_program_order && area_holds(tracks, x, y))
        pane->list.cursor = timeline->first_track_row;
    else if (list_row_at(&timeline->pinned_list, x, y, &row))
        pane->list.cursor = timeline->first_track_row + row;
    else if (list_row_at(&timeline->track_list, x, y, &row))
        pane->list.cursor = timeline->first_track_row + timeline->pinned_rows + row;
    else if (list_row_at(&timeline->buffer_list, x, y, &row))
        pane->list.cursor = timeline->buffer_heading_row + 1 + row;
    else if (y < tracks.y && timeline->space)
        pane->list.cursor = 0;
    const int column = x - (tracks.x + tracks.width - timeline->axis.columns);
    const bool on_axis = column >= 0 && column < timeline->axis.columns;
    /* A bar is drawn from the cell in which it starts, so the end of a cell lies in that bar. */
    if (timeline->in_program_order)
        click_program(timeline, column, y - tracks.y);
    else
        timeline_go_to_time(timeline, on_axis ? axis_interval(&timeline->axis, column).end - 1
                                              : timeline->cursor);
}
