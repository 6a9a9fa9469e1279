/* A window of time laid over the columns of an area. */
#ifndef VIEWS_DRAW_AXIS_H
#define VIEWS_DRAW_AXIS_H

#include "base/number.h"
#include "store/series.h"
#include "views/draw/canvas.h"

enum {
    AXIS_MAX_COLUMNS = 1024
};

/* A window shorter than the area has fewer cells than columns, and each cell takes several. */
struct axis {
    position start;
    uint64_t cell_width;
    int cells;
    int columns;
};

struct axis axis_over(struct interval window, int columns);

/* The first column of the cell that holds `at`: -1 before the window, `columns` after it. */
int axis_column(const struct axis *axis, position at);

/* The interval that a column covers. */
struct interval axis_interval(const struct axis *axis, int column);

/* All that the axis covers, which is a little more than its window. */
struct interval axis_extent(const struct axis *axis);

/* Paints a series into `cells`, which then has one for each column. */
void axis_paint(const struct axis *axis, const struct series *series, struct cell *cells);

/* Draws a rule with ticks and times on the first row of `area`. */
void axis_draw(const struct axis *axis, const struct model *model, struct area area);

/* A position as a time with enough digits to distinguish it from the next column. */
struct label axis_label(const struct axis *axis, const struct model *model, position at);

/* Windows: each result lies within `bounds`. */

/* Scales the length by `factor`, keeping `anchor` where it is on the screen. */
struct interval window_zoom(struct interval window, struct interval bounds, position anchor,
                            double factor);

/* Moves by a share of its length; negative is earlier. */
struct interval window_pan(struct interval window, struct interval bounds, double share);

/* A window that shows `what` with a margin. */
struct interval window_around(struct interval what, struct interval bounds);

#endif
