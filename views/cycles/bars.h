/* Cycle stacks as bars, for panes and reports. Each part has a character and a colour. */
#ifndef VIEWS_CYCLES_BARS_H
#define VIEWS_CYCLES_BARS_H

#include "views/cycles/cycle_stacks.h"
#include "views/draw/canvas.h"

enum {
    MAX_SHARE_COLUMNS = 8,
    REPORT_WIDTH = 100,
    LEGEND_ROWS = 16 /* room enough for any legend at that width */
};

/* A row is a name, a text of the caller's values, a bar, and the shares of the largest parts. */
struct chart {
    const struct cycle_stack_scheme *scheme;
    int name_width;
    int values_width;
    double longest; /* the `length` that gives a full-width bar */

    /* From chart_arrange(). */
    int bar_x;
    int bar_width;
    size_t column_count;
    size_t columns[MAX_SHARE_COLUMNS]; /* parts */
};

/* Lays a chart out in `width` cells. The parts that are largest in `typical` get columns. */
void chart_arrange(struct chart *chart, const struct cycle_stack *typical, int width);

/* Widens the chart for a name and a bar of `length`. Call it before chart_arrange(). */
void chart_make_room(struct chart *chart, const struct cycle_stack *stack, double length);

/* `title` is drawn over the bars. The column of part `marked`, if any, is underlined. */
void chart_draw_heading(const struct chart *chart, struct area line, const char *names,
                        const char *values, const char *title, size_t marked);

void chart_draw_row(const struct chart *chart, struct area line, const struct cycle_stack *stack,
                    double length, const char *values, cell_style name_style);

/*
 * A chart of one store's cycle stacks, with the total, the processor time and the cores beside each
 * bar; the heading of those; and one row of it, or with NULL that of all.
 */
struct chart chart_of_totals(const struct cycle_stacks *stacks, int width);
struct label chart_totals_heading(const struct chart *chart);
void chart_draw_total(const struct chart *chart, struct area line,
                      const struct cycle_stacks *stacks, const struct cycle_stack_row *row,
                      cell_style name_style);

/* Draws a cycle stack as a bar that fills the line. */
void draw_cycle_stack_bar(const struct cycle_stack_scheme *scheme, const struct cycle_stack *stack,
                          struct area line);

/* Draws the legend for the parts that `typical` has, and returns the number of rows used. */
int draw_cycle_stack_legend(const struct cycle_stack_scheme *scheme,
                            const struct cycle_stack *typical, struct area area);

/* Appends "compute 61% · sync 30%", largest first. */
void append_largest_parts(const struct cycle_stack_scheme *scheme, const struct cycle_stack *stack,
                          bool utf8, struct bytes *out);

#endif
