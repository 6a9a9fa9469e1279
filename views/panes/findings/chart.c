/* Draws the footprint with the chosen fixes, or else with all, inside that of today. */
#include "views/data/counts.h"
#include "views/data/program_axis.h"
#include "views/draw/axis.h"
#include "views/findings/what_if.h"
#include "views/panes/findings/findings.h"
#include "views/text/labels.h"
#include "views/text/short_names.h"

enum {
    SCALE_WIDTH = 7,
    EIGHTHS = 8,
    LOWEST_WITH_NAMES = 5
};

/* It begins at the first allocation: a run may spend long in the dynamic linker. */
static void compute_over_time(struct forecast *forecast, const struct what_if *current,
                              const struct what_if *predicted)
{
    struct store *store = current->store;
    const struct model *model = store_model(store);
    const position start = store_series(store, SERIES_SPACE_LIVE, forecast->space, 0).root.start;
    const struct axis axis =
        axis_over((struct interval){start, model->overview.end + 1}, forecast->columns);
    for (int column = 0; column < forecast->columns; column++) {
        forecast->current[column] = what_if_peak(current, axis_interval(&axis, column)).bytes;
        forecast->predicted[column] = what_if_peak(predicted, axis_interval(&axis, column)).bytes;
    }
}

static bool compute_in_program_order(struct forecast *forecast, const struct what_if *current,
                                     const struct what_if *predicted)
{
    const struct model *model = store_model(current->store);
    const track_id track = program_axis_thread(model, model_space(model, forecast->space)->process);
    if (!track || !trace_suits_program_order(model))
        return false;
    struct program_axis axis = program_axis_open(current->store, track, forecast->space, false);
    program_axis_lay_out(&axis, forecast->columns);
    vec_each (const struct program_bar, bar, &axis.bars) {
        if (!bar->is_leaf)
            continue;
        const struct outline_node *node = &axis.outline.nodes.items[bar->node];
        const uint64_t heights[] = {what_if_peak(current, bar->when).bytes,
                                    what_if_peak(predicted, bar->when).bytes};
        for (int column = bar->first; column < bar->end; column++) {
            forecast->current[column] = heights[0];
            forecast->predicted[column] = heights[1];
            forecast->scopes[column] = node->is_statements || program_bar_is_crowd(&axis, bar)
                                           ? 0
                                           : model_context(model, node->context)->site;
        }
    }
    const bool has_bars = axis.bars.count > 1;
    program_axis_close(&axis);
    return has_bars;
}

static void compute(struct findings_view *list, int columns)
{
    struct forecast *forecast = &list->forecast;
    VEC(const struct finding *) all = {0};
    vec_each (const struct finding, finding, &list->findings)
        if (finding->freed_intervals.count && !finding->minor)
            vec_push(&all, finding);
    const struct what_if current = {.store = list->pane->view->store, .space = forecast->space};
    struct what_if predicted = current;
    predicted.fixes = forecast->fixes.count ? forecast->fixes.items : all.items;
    predicted.count = forecast->fixes.count ? forecast->fixes.count : all.count;
    forecast->columns = columns;
    forecast->in_program_order = compute_in_program_order(forecast, &current, &predicted);
    if (!forecast->in_program_order)
        compute_over_time(forecast, &current, &predicted);
    vec_free(&all);
}

static void draw_title(const struct findings_view *list, uint64_t peak, struct area line)
{
    const struct forecast *forecast = &list->forecast;
    int x =
        draw_text(line, 0, 0, COLOUR_HEADING, label_footprint(list->model, forecast->space).text);
    x = draw_glyph(line, x + 2, 0, COLOUR_IDLE, GLYPH_SHADE_2);
    x = draw_text(line, x, 0, COLOUR_PLAIN,
                  label_printf(" today: %.16s", number_size(peak).text).text);
    x = draw_glyph(line, x + 2, 0, COLOUR_NEEDED, GLYPH_SHADE_4);
    draw_text(
        line, x, 0, COLOUR_PLAIN,
        label_printf(
            " with %s fixes: %.16s", forecast->fixes.count ? "the chosen" : "all",
            number_size(forecast->fixes.count ? forecast->peak : forecast->peak_with_all).text)
            .text);
}

static void draw_names(const struct findings_view *list, struct area line)
{
    const struct forecast *forecast = &list->forecast;
    const struct view *view = list->pane->view;
    for (int first = 0, end = 1; first < forecast->columns; first = end++) {
        while (end < forecast->columns && forecast->scopes[end] == forecast->scopes[first])
            end++;
        const struct label name = label_fit(label_site(list->model, forecast->scopes[first]).text,
                                            end - first - 1, view->utf8);
        if (name.text[0])
            draw_text(line, draw_glyph(line, first, 0, COLOUR_FAINT, GLYPH_EDGE), 0, COLOUR_FAINT,
                      name.text);
    }
}

void findings_draw_chart(struct findings_view *list, struct area area)
{
    const struct forecast *forecast = &list->forecast;
    const uint64_t peak = model_space(list->model, forecast->space)->peak;
    const struct area right =
        area_columns(area, SCALE_WIDTH, MIN(area.width - SCALE_WIDTH - 1, (int)AXIS_MAX_COLUMNS));
    if (!right.width)
        return;
    if (forecast->columns != right.width)
        compute(list, right.width);
    const bool has_names = forecast->in_program_order && area.height >= LOWEST_WITH_NAMES;
    const struct area plot = area_rows(right, 1, area.height - 1 - has_names);
    draw_title(list, peak, right);
    draw_before(area, SCALE_WIDTH - 2, 1, COLOUR_FAINT, number_size_compact(peak).text);
    for (int y = 0; y < plot.height; y++) {
        draw_glyph(area, SCALE_WIDTH - 1, y + 1, COLOUR_FAINT, y ? GLYPH_LINE : GLYPH_SCALE);
        const int below = (plot.height - 1 - y) * EIGHTHS;
        for (int x = 0; x < plot.width; x++) {
            const int today =
                count_scale(forecast->current[x], peak, plot.height * EIGHTHS) - below;
            const int fixed =
                count_scale(forecast->predicted[x], peak, plot.height * EIGHTHS) - below;
            if (fixed > 0)
                draw_glyph(plot, x, y,
                           today - fixed > 1 && fixed < EIGHTHS ? COLOUR_UNDER_SAVED
                                                                : COLOUR_NEEDED,
                           glyph_of_eighths(fixed));
            else if (today > 0)
                draw_glyph(plot, x, y, COLOUR_IDLE,
                           today >= EIGHTHS / 2 ? GLYPH_SHADE_2 : glyph_of_eighths(today));
        }
    }
    if (has_names)
        draw_names(list, area_rows(right, area.height - 1, 1));
}
