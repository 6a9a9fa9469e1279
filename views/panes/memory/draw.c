/* Draws the Memory pane: the diagnosis, a bar for each row, and the selected row over time. */
#include <math.h>

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/memory/exits.h"
#include "views/panes/memory/memory.h"
#include "views/text/labels.h"

enum {
    NAME_END = 18,
    METRIC_WIDTH = 9,
    METRIC_COUNT = 3,
    BAR_START = NAME_END + METRIC_COUNT * METRIC_WIDTH + 2,
    REMARK_WIDTH = 11,
    CHART_MARGIN = 8,
    LEAST_CHART_HEIGHT = 4,
    LEAST_LIST_HEIGHT = 4,
    EIGHTHS = 8
};

/* The scale of the bars: the largest usage, or a limit of which at least a quarter is used. */
static uint64_t full_scale(const struct memory_view *memory)
{
    uint64_t top = 0;
    vec_each (const struct memory_row, row, &memory->rows) {
        const struct usage *usage = row->usage;
        top = MAX(top, usage_bytes(usage));
        if (usage->limit != UNKNOWN && usage_bytes(usage) >= usage->limit / 4)
            top = MAX(top, usage->limit);
    }
    return top;
}

static void draw_bar(const struct usage *usage, uint64_t top, struct area bar)
{
    const bool is_peak_solid = usage->resident == UNKNOWN || usage->grouping == USAGE_BY_DEVICE;
    const int solid = count_scale(is_peak_solid ? usage->peak : usage->resident, top, bar.width);
    const int shaded = count_scale(usage_bytes(usage), top, bar.width);
    const cell_style colour = usage_is_critical(usage) ? COLOUR_WARNING : COLOUR_NEEDED;
    for (int x = 0; x < MAX(solid, shaded); x++)
        draw_glyph(bar, x, 0, colour, x < solid ? GLYPH_SHADE_4 : GLYPH_SHADE_2);
    if (usage->limit <= top && !isnan(usage_percent(usage)))
        draw_glyph(bar, count_scale(usage->limit, top, bar.width) - 1, 0, COLOUR_WARNING,
                   GLYPH_LINE);
}

static struct label label_bytes(uint64_t bytes)
{
    return bytes == UNKNOWN ? label_printf("?") : number_size_compact(bytes);
}

static void draw_remark(const struct model *model, const struct usage *usage, struct area line)
{
    const struct exit_info *exit_info = &model_process(model, usage->process)->exit_info;
    const struct label ending = ending_label(exit_info);
    if (usage->grouping == USAGE_BY_RANK && ending.text[0])
        draw_before(line, line.width, 0, COLOUR_WARNING, ending.text);
    else if (usage_is_critical(usage))
        draw_before(line, line.width, 0, COLOUR_WARNING | STYLE_BOLD,
                    label_printf("%.8s full", number_percent(usage_percent(usage)).text).text);
    else if (!isnan(usage_percent(usage)))
        draw_before(line, line.width, 0, COLOUR_FAINT, number_percent(usage_percent(usage)).text);
}

static void draw_row(const struct pane *pane, size_t index, uint64_t top, struct area line)
{
    const struct memory_row *row = &((const struct memory_view *)pane->state)->rows.items[index];
    const struct usage *usage = row->usage;
    if (usage->grouping == USAGE_BY_HOST)
        draw_glyph(line, 1, 0, COLOUR_FAINT, row->is_collapsed ? GLYPH_COLLAPSED : GLYPH_EXPANDED);
    const int x = row->is_nested ? 5 : 3;
    draw_within(line, x, 0, NAME_END + 2 - x, list_style(&pane->list, index, COLOUR_PLAIN),
                usage->name.text);

    const uint64_t metrics[METRIC_COUNT] = {usage->peak, usage->resident, usage->limit};
    struct column_line columns = {line, NAME_END};
    for (int at = 0; at < METRIC_COUNT - (usage->limit_sharers > 1); at++)
        put_column(&columns, METRIC_WIDTH, metrics[at] == UNKNOWN ? COLOUR_FAINT : COLOUR_PLAIN,
                   label_bytes(metrics[at]).text);
    draw_bar(usage, top, area_columns(line, BAR_START, line.width - BAR_START - REMARK_WIDTH));
    draw_remark(pane->view->model, usage, area_columns(line, 0, line.width - 1));
}

/* It is that of the selected row, since a device's columns mean other things than a host's. */
static void draw_heading(struct area line, const struct usage *usage)
{
    static const char *const words[][METRIC_COUNT + 2] = {
        {"peak", "resident", "limit", " resident  ", " only allocated"},
        {"peak", "reserved", "capacity", " allocated  ", " only reserved"}};
    const char *const *titles = words[usage->grouping == USAGE_BY_DEVICE];
    struct column_line columns = {line, NAME_END};
    for (int at = 0; at < METRIC_COUNT; at++)
        put_heading(&columns, METRIC_WIDTH, false, titles[at]);
    if (!usage->residents.count)
        return;
    int x = draw_glyph(line, BAR_START, 0, COLOUR_NEEDED, GLYPH_SHADE_4);
    x = draw_text(line, x, 0, COLOUR_FAINT, titles[METRIC_COUNT]);
    draw_text(line, draw_glyph(line, x, 0, COLOUR_NEEDED, GLYPH_SHADE_2), 0, COLOUR_FAINT,
              titles[METRIC_COUNT + 1]);
}

static void draw_column(struct area plot, int x, int solid_eighths, int shaded_rows)
{
    for (int row = 0; row < plot.height; row++) {
        const int filled = MIN(solid_eighths - row * EIGHTHS, (int)EIGHTHS);
        const bool is_shaded = row < shaded_rows - 1 || (row < shaded_rows && filled <= 0);
        if (is_shaded && filled < EIGHTHS / 2)
            draw_glyph(plot, x, plot.height - 1 - row, COLOUR_NEEDED, GLYPH_SHADE_2);
        else if (filled > 0)
            draw_glyph(plot, x, plot.height - 1 - row, COLOUR_NEEDED, glyph_of_eighths(filled));
    }
}

static void draw_levels(const struct usage *usage, struct interval range, uint64_t top,
                        struct area plot)
{
    const size_t columns = (size_t)plot.width;
    uint64_t *tracked = NEW_ARRAY(uint64_t, columns);
    uint64_t *resident = NEW_ARRAY(uint64_t, columns);
    level_sum_bounds(&usage->tracked, range, columns, tracked);
    level_sum_bounds(usage->residents.count ? &usage->residents : &usage->tracked, range, columns,
                     resident);
    for (size_t x = 0; x < columns; x++) {
        const uint64_t allocated = MIN(tracked[x], usage->peak);
        const uint64_t held = MIN(resident[x], usage_bytes(usage));
        const uint64_t solid = usage->grouping == USAGE_BY_DEVICE ? allocated : held;
        const uint64_t shaded = MAX(allocated, held);
        draw_column(plot, (int)x, count_scale(solid, top, plot.height * EIGHTHS),
                    shaded > solid ? count_scale(shaded, top, plot.height) : 0);
    }
    free(tracked);
    free(resident);
}

static void draw_chart(const struct pane *pane, const struct usage *usage, struct area area)
{
    const struct view *view = pane->view;
    const struct query query = view_query(view);
    const struct interval range = usage_range(view->model, &query);
    const bool shows_limit = usage_percent(usage) >= 50;
    const uint64_t top = MAX(usage_bytes(usage), shows_limit ? usage->limit : 0);
    const struct area plot = area_columns(area_rows(area, 0, area.height - 1), CHART_MARGIN,
                                          area.width - CHART_MARGIN - 1);
    if (plot.width <= 0)
        return;

    draw_before(area, CHART_MARGIN - 2, 0, COLOUR_FAINT, number_size_compact(top).text);
    draw_glyph(area, CHART_MARGIN - 1, 0, COLOUR_FAINT, GLYPH_SCALE);
    if (shows_limit) {
        const int y = plot.height - count_scale(usage->limit, top, plot.height);
        draw_repeated(plot, 0, y, plot.width, COLOUR_WARNING, view_glyph(view, GLYPH_RULE));
        draw_text(plot, 1, y, COLOUR_WARNING, " limit ");
    }
    draw_levels(usage, range, top, plot);

    const struct area axis =
        area_columns(area_rows(area, plot.height, 1), CHART_MARGIN, plot.width);
    draw_repeated(axis, 0, 0, axis.width, COLOUR_FAINT, view_glyph(view, GLYPH_RULE));
    draw_text(axis, 0, 0, COLOUR_FAINT, label_printf("%.60s over time ", usage->name.text).text);
    const struct label end = label_time(view->model, model_time(view->model, range.end));
    draw_before(axis, axis.width, 0, COLOUR_FAINT, label_printf(" %.60s", end.text).text);
}

/* Returns the rows that it takes, with a blank one below. */
static int draw_diagnosis(struct memory_view *memory, struct area area)
{
    int y = 0;
    struct bytes sentence = {0};
    for (struct slice rest = bytes_slice(&memory->diagnosis); rest.length && y < area.height;) {
        bytes_assign(&sentence, slice_take_until(&rest, '\n'));
        y += draw_paragraph(area_rows(area, y, area.height - y), y ? COLOUR_PLAIN : COLOUR_WARNING,
                            bytes_string(&sentence));
    }
    bytes_free(&sentence);
    return y ? MIN(y, area.height) + 1 : 0;
}

void memory_draw(struct pane *pane, struct area area)
{
    struct memory_view *memory = pane->state;
    if (pane->list.count == 0) {
        pane_draw_empty(area, "No rank passes the filter and the choice of tracks.");
        return;
    }
    const int taken = draw_diagnosis(
        memory, area_columns(area_rows(area, 0, area.height / 2), 1, area.width - 2));
    area = area_rows(area, taken, area.height - taken);

    const int wanted = (int)MIN(pane->list.count, (size_t)area.height) + 2;
    int chart_height = MIN(MAX(area.height - wanted, area.height / 3), area.height / 2 + 3);
    if (chart_height < LEAST_CHART_HEIGHT || area.height < LEAST_CHART_HEIGHT + LEAST_LIST_HEIGHT ||
        !trace_has_clock(pane->view->model))
        chart_height = 0;
    const struct area rows =
        area_rows(area, 1, area.height - 1 - chart_height - (chart_height > 0));

    const struct usage *selected = memory->rows.items[pane->list.cursor].usage;
    const uint64_t top = full_scale(memory);
    draw_heading(area_rows(area, 0, 1), selected);
    for (size_t row = list_place(&pane->list, rows); list_shows(&pane->list, row); row++)
        draw_row(pane, row, top, list_line(&pane->list, row));
    if (chart_height)
        draw_chart(pane, selected, area_rows(area, area.height - chart_height, chart_height));
}
