/* Draws the timeline's footprint chart and buffer rows. */
#include "base/alloc.h"
#include "store/evidence.h"
#include "views/data/aggregated.h"
#include "views/data/counts.h"
#include "views/panes/timeline/timeline.h"
#include "views/text/labels.h"

enum {
    EIGHTHS = 8,
    SIZE_COLUMNS = 5
};

static void paint(const struct timeline *timeline, enum series_kind kind, uint32_t owner,
                  struct cell *cells)
{
    const struct series series = store_series(timeline->view->store, kind, owner, 0);
    axis_paint(&timeline->axis, &series, cells);
}

/* The bytes in one column of the chart. */
struct heights {
    uint64_t live;
    uint64_t in_use;
    uint64_t reach; /* the top of the shade, where changes were left out; else 0 */
};

static void draw_column(const struct space *space, struct heights heights, struct area column)
{
    const int steps = column.height * EIGHTHS;
    const int live = count_scale(heights.live, space->peak, steps);
    const int reach = count_scale(heights.reach, space->peak, steps);
    const int in_use =
        space->lowest_peak == UNKNOWN ? live : count_scale(heights.in_use, space->peak, steps);
    for (int row = 0; row * EIGHTHS < MAX(live, reach); row++) {
        const int y = column.height - 1 - row;
        const int filled = MIN(live - row * EIGHTHS, (int)EIGHTHS);
        const bool idle = (in_use - row * EIGHTHS) * 2 < filled;
        if (filled <= 0 || (filled < EIGHTHS / 2 && reach > (row + 1) * EIGHTHS))
            draw_glyph(column, 0, y, COLOUR_FAINT, GLYPH_SHADE_1);
        else
            draw_glyph(column, 0, y, idle ? COLOUR_IDLE : COLOUR_NEEDED,
                       idle && filled == EIGHTHS ? GLYPH_SHADE_2 : glyph_of_eighths(filled));
    }
}

/* The level in a column, without the few blocks that are stored of aggregated iterations. */
static uint64_t baseline_level(const struct timeline *timeline, enum series_kind kind,
                               const struct cell *cell, int column)
{
    struct series series = store_series(timeline->view->store, kind, timeline->space, 0);
    const struct interval when = axis_interval(&timeline->axis, column);
    const uint64_t first = level_at(&series, when.start);
    const uint64_t last = level_at(&series, when.end - 1);
    return MIN(cell->lowest, MIN(first, last));
}

/* Labels the shaded area of aggregated iterations, if its top row has nothing else. */
static void label_aggregated(const struct space *space, const struct heights *heights,
                             struct area group)
{
    static const char *const labels[] = {" aggregated iterations: it varies within the shade ",
                                         " aggregated iterations ", " aggregated "};
    const int rows = count_scale(heights->reach, space->peak, group.height);
    size_t at = 0;
    while (at < COUNT_OF(labels) && (int)strlen(labels[at]) > group.width)
        at++;
    if (at < COUNT_OF(labels) && rows > count_scale(heights->live, space->peak, group.height))
        draw_text(group, (group.width - (int)strlen(labels[at])) / 2, group.height - rows,
                  COLOUR_FAINT, labels[at]);
}

static void draw_chart(const struct timeline *timeline, struct area plot)
{
    struct store *store = timeline->view->store;
    const struct space *space = model_space(timeline->model, timeline->space);
    struct cell live[AXIS_MAX_COLUMNS];
    struct cell needed[AXIS_MAX_COLUMNS];
    struct heights heights[AXIS_MAX_COLUMNS] = {{0}};
    paint(timeline, SERIES_SPACE_LIVE, timeline->space, live);
    paint(timeline, SERIES_SPACE_NEEDED, timeline->space, needed);

    aggregated_column_list groups = aggregated_columns_on(store, space->process, &timeline->axis);
    vec_each (const struct aggregated_columns, group, &groups) {
        const uint64_t transient =
            aggregated_transient_bytes(store, timeline->space, group->interval);
        for (int x = group->first; transient && x < group->end; x++) {
            const uint64_t rest = baseline_level(timeline, SERIES_SPACE_LIVE, &live[x], x);
            const uint64_t in_use = baseline_level(timeline, SERIES_SPACE_NEEDED, &needed[x], x);
            heights[x] = (struct heights){rest, in_use, count_add(rest, transient)};
        }
    }
    struct series levels = store_series(store, SERIES_SPACE_LIVE, timeline->space, 0);
    for (int x = 0; x < timeline->axis.columns; x++) {
        const struct interval when = axis_interval(&timeline->axis, x);
        struct level_item level;
        if (trace_has_totals_by_interval(timeline->model) &&
            series_level_at(&levels, when.start, &level) && level.is_stale &&
            level.when.start < when.start && level.when.end >= when.end)
            heights[x].reach = level.value;
        const struct heights as_recorded = {live[x].highest, needed[x].highest, 0};
        draw_column(space, heights[x].reach ? heights[x] : as_recorded, area_columns(plot, x, 1));
    }
    vec_each (const struct aggregated_columns, group, &groups)
        label_aggregated(space, &heights[(group->first + group->end) / 2],
                         area_columns(plot, group->first, group->end - group->first));
    vec_free(&groups);
}

void timeline_draw_footprint(struct timeline *timeline, struct area area, int margin)
{
    const struct model *model = timeline->model;
    const struct space *space = model_space(model, timeline->space);
    draw_glyph(area, 1, 0, COLOUR_FAINT,
               timeline->footprint_collapsed ? GLYPH_COLLAPSED : GLYPH_EXPANDED);
    draw_within(area, 3, 0, margin - 4, COLOUR_HEADING,
                label_footprint(model, timeline->space).text);
    int x = draw_text(area, margin, 0, COLOUR_PLAIN,
                      label_printf("peak %s", number_size(space->peak).text).text);
    if (space->lowest_peak != UNKNOWN) {
        x = draw_text(area, x, 0, COLOUR_PLAIN,
                      label_printf(" %s lowest possible %s", view_glyph(timeline->view, GLYPH_DOT),
                                   number_size(space->lowest_peak).text)
                          .text);
        x = draw_text(area, draw_glyph(area, x + 3, 0, COLOUR_NEEDED, GLYPH_SHADE_4), 0,
                      COLOUR_FAINT, " in use ");
        draw_text(area, draw_glyph(area, x, 0, COLOUR_IDLE, GLYPH_SHADE_2), 0, COLOUR_FAINT,
                  " idle");
    }

    const struct area chart = area_rows(area, 1, area.height);
    for (int row = 0; row < chart.height; row += (chart.height + 1) / 2) {
        const uint64_t level =
            space->peak / (uint64_t)chart.height * (uint64_t)(chart.height - row);
        draw_before(chart, margin - 2, row, COLOUR_FAINT,
                    number_size_compact(row ? level : space->peak).text);
        draw_glyph(chart, margin - 1, row, COLOUR_FAINT, GLYPH_SCALE);
    }
    draw_chart(timeline, area_columns(chart, margin, chart.width));
}

static int draw_legend_entry(struct area line, int x, cell_style colour, const char *symbol,
                             const char *meaning)
{
    if (x + 2 + (int)strlen(meaning) > line.width)
        return line.width;
    return draw_text(line, draw_text(line, x, 0, colour, symbol) + 1, 0, COLOUR_FAINT, meaning) + 2;
}

void timeline_draw_buffer_heading(struct timeline *timeline, struct area line, int margin)
{
    static const char *const orders[ORDER_COUNT] = {"size", "birth", "idle bytes", "name"};
    const struct view *view = timeline->view;
    draw_glyph(line, 1, 0, COLOUR_FAINT,
               timeline->buffers_collapsed ? GLYPH_COLLAPSED : GLYPH_EXPANDED);
    int x = draw_text(line, 3, 0, COLOUR_HEADING,
                      timeline->at_peak
                          ? label_printf("%zu live at the peak", timeline->buffer_count).text
                          : number_counted(timeline->buffer_count, "buffer", "buffers").text);
    x = draw_text(
        line, x, 0, COLOUR_FAINT,
        label_printf(" by %s%s", orders[timeline->order], timeline->reversed ? ", reversed" : "")
            .text);

    x = MAX(x + 2, margin);
    if (timeline->model->patterns.count <= 1) {
        draw_legend_entry(line, x, COLOUR_NEEDED, view_glyph(view, GLYPH_EIGHTH_1 + 4),
                          "live bytes");
        return;
    }
    x = draw_legend_entry(line, x, COLOUR_READ, "R", "read");
    x = draw_legend_entry(line, x, COLOUR_WRITE, "W", "write");
    x = draw_legend_entry(line, x, COLOUR_BOTH, "X", "both");
    if (timeline->shows_aggregated)
        x = draw_legend_entry(line, x, COLOUR_BOTH, "x", "aggregated");
    x = draw_legend_entry(line, x, COLOUR_NEEDED, view_glyph(view, GLYPH_RULE), "in use");
    draw_legend_entry(line, x, COLOUR_FAINT, view_glyph(view, GLYPH_IDLE), "idle");
}

static void draw_uses(struct timeline *timeline, buffer_id buffer, struct area plot)
{
    struct cell live[AXIS_MAX_COLUMNS];
    struct cell needed[AXIS_MAX_COLUMNS];
    struct cell accesses[AXIS_MAX_COLUMNS];
    bool is_aggregated[AXIS_MAX_COLUMNS];
    paint(timeline, SERIES_BUFFER_LIVE, buffer, live);
    paint(timeline, SERIES_BUFFER_NEEDED, buffer, needed);
    aggregated_paint_accesses(timeline->view->store, buffer, &timeline->axis, accesses,
                              is_aggregated);
    for (int column = 0; column < timeline->axis.columns; column++) {
        timeline->shows_aggregated = timeline->shows_aggregated || is_aggregated[column];
        if (accesses[column].flags)
            draw_access_mark(plot, column, 0, accesses[column].read_bands,
                             accesses[column].write_bands, is_aggregated[column]);
        else if (needed[column].flags)
            draw_glyph(plot, column, 0, COLOUR_NEEDED, GLYPH_RULE);
        else if (live[column].flags)
            draw_glyph(plot, column, 0, COLOUR_FAINT, GLYPH_IDLE);
    }
}

/* Without accesses nothing can be called idle, so the row shows how much is live instead. */
static void draw_live_bytes(const struct timeline *timeline, buffer_id buffer, struct area plot)
{
    struct cell live[AXIS_MAX_COLUMNS];
    paint(timeline, SERIES_BUFFER_LIVE, buffer, live);
    uint64_t top = buffer_size(model_buffer(timeline->model, buffer));
    for (int column = 0; column < timeline->axis.columns; column++)
        top = MAX(top, live[column].highest);
    /* At most seven eighths high, so that the rows do not run together. */
    top += top / (EIGHTHS - 1) + 1;
    for (int column = 0; column < timeline->axis.columns; column++)
        if (live[column].flags)
            draw_glyph(plot, column, 0, COLOUR_NEEDED,
                       glyph_of_eighths(count_scale(live[column].highest, top, EIGHTHS)));
}

void timeline_draw_buffer(struct timeline *timeline, const struct buffer_row *row, struct area line,
                          int margin)
{
    const struct buffer *buffer = model_buffer(timeline->model, row->shown);
    const bool repeated = buffer->allocations > 1 && buffer->allocations != UNKNOWN &&
                          !timeline->at_peak && buffer_size(buffer) == buffer->largest;
    const struct label count = label_printf(" %s%s", view_glyph(timeline->view, GLYPH_TIMES),
                                            number_compact(buffer->allocations).text);
    const int room = margin - SIZE_COLUMNS - 2 - buffer->conditional;
    const struct label name = label_buffer_within(timeline->model, row->shown, room);
    int x = draw_within(line, 1, 0, room, buffer->minor ? COLOUR_FAINT : COLOUR_PLAIN, name.text);
    if (buffer->conditional)
        x = draw_text(line, x, 0, COLOUR_BOTH, "?");
    if (repeated && x + (int)strlen(count.text) <= room + 2)
        draw_text(line, x, 0, COLOUR_FAINT, count.text);
    draw_before(
        line, margin - 1, 0, COLOUR_PLAIN,
        buffer_is_unsized(buffer)
            ? "?"
            : number_size_compact(timeline->at_peak ? row->live_bytes : buffer_size(buffer)).text);

    const struct area plot = area_columns(line, margin, line.width);
    if (evidence_has_events(buffer->access_evidence) && timeline->model->patterns.count > 1)
        draw_uses(timeline, row->shown, plot);
    else
        draw_live_bytes(timeline, row->shown, plot);
}
