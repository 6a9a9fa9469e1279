/* Stacks as bars on a canvas, for panes and reports. Each part has a mark and a colour. */
#ifndef VIEWS_CYCLES_BARS_H
#define VIEWS_CYCLES_BARS_H

#include "views/cycles/cycle_stacks.h"
#include "views/draw/canvas.h"

enum {
    MAX_SHARE_COLUMNS = 8,
    REPORT_WIDTH = 100,
    LEGEND_ROWS = 16 /* room enough for any legend at that width */
};

/* A row is a name, the caller's own figures, a bar, and the shares of the largest parts. */
struct chart {
    const struct cycle_stack_scheme *scheme;
    int name_width;
    int values_width;
    double longest; /* the length of a bar that fills its room */

    /* From chart_arrange(). */
    int bar_x;
    int bar_width;
    size_t column_count;
    size_t columns[MAX_SHARE_COLUMNS]; /* parts */
};

/* Lays a chart out in `width` cells. The parts that are largest in `typical` get columns. */
void chart_arrange(struct chart *chart, const struct cycle_stack *typical, int width);

/* Makes room for a stack's name and for a bar of `length`. Call it before chart_arrange(). */
void chart_make_room(struct chart *chart, const struct cycle_stack *stack, double length);

/* `title` stands over the bars. The part `marked` is underlined, if there is one such. */
void chart_draw_heading(const struct chart *chart, struct area line, const char *names,
                        const char *values, const char *title, size_t marked);

void chart_draw_row(const struct chart *chart, struct area line, const struct cycle_stack *stack,
                    double length, const char *values, cell_style name_style);

/* The chart of one store's stacks, whose figure is their total, and a row of it. */
struct chart chart_of_totals(const struct cycle_stacks *stacks, int width);
void chart_draw_total(const struct chart *chart, struct area line, const struct cycle_stack *stack,
                      cell_style name_style);

/* Fills a line with a stack's parts. */
void draw_cycle_stack_bar(const struct cycle_stack_scheme *scheme, const struct cycle_stack *stack,
                          struct area line);

/* Names the marks of the parts that `typical` has, and returns the rows that this needs. */
int draw_cycle_stack_legend(const struct cycle_stack_scheme *scheme,
                            const struct cycle_stack *typical, struct area area);

/* Appends "compute 61% · sync 30%", largest first. */
void append_largest_parts(const struct cycle_stack_scheme *scheme, const struct cycle_stack *stack,
                          bool utf8, struct bytes *out);

#endif
