/* Draws the sum of many ranks or threads by kind of activity. */
#include <math.h>

#include "views/panes/timeline/timeline.h"

enum {
    MOST_SUMMED = 64,
    EIGHTHS = 8
};

static const struct {
    const char *name;
    enum glyph glyph;
    cell_style under; /* computing, with this above it in the same cell */
} parts[PART_COUNT] = {
    {"compute", GLYPH_SHADE_4, COLOUR_FUNCTION_INK},
    {"messages", GLYPH_SHADE_3, COLOUR_UNDER_COMMUNICATION},
    {"waiting", GLYPH_SHADE_2, COLOUR_UNDER_WAITING},
    {"I/O", GLYPH_SHADE_1, COLOUR_UNDER_IO},
};

/* The parts stand on one another. A cell shows how much of it computes, and what has the rest. */
static void draw_column(const struct load *load, struct area column)
{
    for (int row = 0; row < column.height; row++) {
        struct load within = {0};
        float top = -(float)row;
        for (enum part part = 0; part < PART_COUNT; part++) {
            const float bottom = top;
            top += load->parts[part] * (float)column.height;
            within.parts[part] = fmaxf(fminf(top, 1) - fmaxf(bottom, 0), 0);
        }
        const enum part rest = load_largest(&within, PART_COMMUNICATION);
        const bool has_rest = within.parts[rest] * 2 > 1 - within.parts[PART_BUSY];
        const int eighths = (int)lroundf(within.parts[PART_BUSY] * EIGHTHS);
        const int y = column.height - 1 - row;
        if (eighths)
            draw_glyph(column, 0, y, parts[has_rest && eighths < EIGHTHS ? rest : PART_BUSY].under,
                       glyph_of_eighths(eighths));
        else if (has_rest)
            draw_glyph(column, 0, y, timeline_part_colour(rest), parts[rest].glyph);
    }
}

void timeline_draw_activity(struct timeline *timeline, struct area area, int margin)
{
    const struct axis *axis = &timeline->axis;
    const size_t count = timeline->summed.count;
    const size_t drawn = MIN(count, (size_t)MOST_SUMMED);
    if (memcmp(axis, &timeline->summed_on, sizeof *axis) != 0) {
        const uint32_t depth = timeline->painter.depth;
        timeline->painter.depth = 0; /* No scope is named here. */
        load_paint_mean(&timeline->painter, axis, timeline->summed.items, count, drawn,
                        timeline->sum);
        timeline->painter.depth = depth;
        timeline->summed_on = store_is_stopped(timeline->view->store) ? (struct axis){0} : *axis;
    }
    const bool are_ranks =
        timeline->several_ranks && timeline->displays[timeline->summed.items[0]].is_alone;
    draw_within(
        area, 3, 0, margin - 4, COLOUR_HEADING,
        label_printf("%.32s %s", number_grouped(count).text, are_ranks ? "ranks" : "threads").text);
    if (drawn < count)
        draw_within(area, 3, 1, margin - 4, COLOUR_FAINT,
                    label_printf("by %zu of them", drawn).text);
    int x = margin;
    for (enum part part = 0; part < PART_COUNT; part++) {
        const double percent = load_percent(timeline->model, axis, timeline->sum, part);
        if (isnan(percent)) {
            draw_text(area, x, 0, COLOUR_FAINT,
                      "An older store tells the activities only closer up.");
            return;
        }
        if (percent >= 0.5 || part == PART_BUSY)
            x = timeline_draw_legend(area, x, timeline_part_colour(part),
                                     view_glyph(timeline->view, parts[part].glyph),
                                     label_printf("%s %.0f%%", parts[part].name, percent).text);
    }
    for (int column = 0; column < axis->columns; column++)
        draw_column(&timeline->sum[column],
                    area_columns(area_rows(area, 1, area.height), margin + column, 1));
}
