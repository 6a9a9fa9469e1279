/* Draws the timeline's footprint. */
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

static void draw_chart_in_program_order(const struct timeline *timeline, struct area plot)
{
    struct store *store = timeline->view->store;
    const struct space *space = model_space(timeline->model, timeline->space);
    const struct series live = store_series(store, SERIES_SPACE_LIVE, timeline->space, 0);
    const struct series needed = store_series(store, SERIES_SPACE_NEEDED, timeline->space, 0);
    vec_each (const struct program_bar, bar, &timeline->program.bars) {
        if (!bar->is_leaf)
            continue;
        const struct heights heights = {series_highest(&live, bar->when),
                                        series_highest(&needed, bar->when), 0};
        for (int x = bar->first; x < bar->end; x++)
            draw_column(space, heights, area_columns(plot, x, 1));
    }
}

void timeline_draw_footprint(struct timeline *timeline, struct area area, int margin)
{
    const struct model *model = timeline->model;
    const struct space *space = model_space(model, timeline->space);
    draw_glyph(area, 1, 0, COLOUR_FAINT,
               timeline->footprint_collapsed ? GLYPH_COLLAPSED : GLYPH_EXPANDED);
    void (*const draw)(const struct timeline *, struct area) =
        timeline->in_program_order ? draw_chart_in_program_order : draw_chart;
    const int room = margin - 4 - (timeline->footprint_collapsed ? SIZE_COLUMNS : 0);
    struct label name = label_footprint(model, timeline->space);
    if (strlen(name.text) > (size_t)room)
        name = label_space(model, timeline->space);
    if (strlen(name.text) > (size_t)room)
        name = label_printf("%s", model_string(model, space->name));
    draw_within(area, 3, 0, room, COLOUR_HEADING, name.text);
    if (timeline->footprint_collapsed) {
        draw_before(area, margin - 1, 0, COLOUR_PLAIN, number_size_compact(space->peak).text);
        draw(timeline, area_columns(area, margin, area.width));
        return;
    }
    int x = draw_text(area, margin, 0, COLOUR_PLAIN,
                      label_printf("peak %s", number_size(space->peak).text).text);
    if (space->lowest_peak != UNKNOWN) {
        x = draw_text(area, x, 0, COLOUR_PLAIN,
                      label_printf(" %s lowest possible %s", view_glyph(timeline->view, GLYPH_DOT),
                                   number_size(space->lowest_peak).text)
                          .text);
        x = timeline_draw_legend(area, x + 3, COLOUR_NEEDED,
                                 view_glyph(timeline->view, GLYPH_SHADE_4), "in use");
        timeline_draw_legend(area, x, COLOUR_IDLE, view_glyph(timeline->view, GLYPH_SHADE_2),
                             "idle");
    }

    const struct area chart = area_rows(area, 1, area.height);
    for (int row = 0; row < chart.height; row += (chart.height + 1) / 2) {
        const uint64_t level =
            space->peak / (uint64_t)chart.height * (uint64_t)(chart.height - row);
        draw_before(chart, margin - 2, row, COLOUR_FAINT,
                    number_size_compact(row ? level : space->peak).text);
        draw_glyph(chart, margin - 1, row, COLOUR_FAINT, GLYPH_SCALE);
    }
    draw(timeline, area_columns(chart, margin, chart.width));
}
