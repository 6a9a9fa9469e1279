#include "views/draw/axis.h"

#include <math.h>

#include "base/alloc.h"
#include "store/evidence.h"

enum {
    COLUMNS_BETWEEN_TICKS = 13,
    SHORTEST_WINDOW = 4,
    MARGIN_SHARE = 50
};

struct axis axis_over(struct interval window, int columns)
{
    columns = MAX(1, MIN(columns, AXIS_MAX_COLUMNS));
    const uint64_t length = MAX(window.end - window.start, UINT64_C(1));
    const uint64_t cell_width = (length - 1) / (uint64_t)columns + 1;
    return (struct axis){window.start, cell_width, (int)((length - 1) / cell_width + 1), columns};
}

static int cell_of_column(const struct axis *axis, int column)
{
    return column * axis->cells / axis->columns;
}

int axis_column(const struct axis *axis, position at)
{
    if (at < axis->start)
        return -1;
    const int cell = (int)MIN((at - axis->start) / axis->cell_width, (uint64_t)axis->cells);
    return (cell * axis->columns + axis->cells - 1) / axis->cells;
}

struct interval axis_interval(const struct axis *axis, int column)
{
    const position start = axis->start + (uint64_t)cell_of_column(axis, column) * axis->cell_width;
    return (struct interval){start, start + axis->cell_width};
}

struct interval axis_extent(const struct axis *axis)
{
    return (struct interval){axis->start, axis->start + (uint64_t)axis->cells * axis->cell_width};
}

void axis_paint(const struct axis *axis, const struct series *series, struct cell *cells)
{
    memset(cells, 0, (size_t)axis->columns * sizeof *cells);
    series_paint(series, &(struct grid){axis->start, axis->cell_width, (size_t)axis->cells, cells});
    for (int column = axis->columns; axis->cells < axis->columns && column-- > 1;) {
        const int cell = cell_of_column(axis, column);
        cells[column] = cells[cell];
        if (cell == cell_of_column(axis, column - 1))
            cells[column].flags &= ~(uint64_t)CELL_STARTS;
    }
}

/* `time` in the largest unit below `scale`, with digits enough for a step of `precision`. */
static struct label time_label(const struct model *model, uint64_t time, uint64_t scale,
                               uint64_t precision)
{
    static const char *const times[] = {" ns", " us", " ms", " s"};
    static const char *const counts[] = {"", "k", "M", "G"};
    const bool timed = trace_has_real_time(model);
    if (time == 0 || (!timed && precision < 1000))
        return number_grouped(time);
    size_t unit = 0;
    uint64_t size = 1;
    for (; unit + 1 < COUNT_OF(times) && scale / 1000 >= size; unit++)
        size *= 1000;
    int decimals = 0;
    for (uint64_t digit = size; digit > MAX(precision, UINT64_C(1)); digit /= 10)
        decimals++;
    return label_printf("%.*Lf%s", decimals, (long double)time / (long double)size,
                        (timed ? times : counts)[unit]);
}

struct label axis_label(const struct axis *axis, const struct model *model, position at)
{
    const uint64_t time = model_time(model, at);
    return time_label(model, time, time, model_time(model, axis->cell_width));
}

/* The least of 1, 2, 5, 10, 20... that is at least `least`. */
static uint64_t round_step(uint64_t least)
{
    for (uint64_t power = 1;; power *= 10) {
        if (power >= least || power > UINT64_MAX / 20)
            return power;
        if (power * 5 >= least)
            return power * (power * 2 >= least ? 2 : 5);
    }
}

void axis_draw(const struct axis *axis, const struct model *model, struct area area)
{
    const struct interval extent = axis_extent(axis);
    const uint64_t first = model_time(model, extent.start);
    const uint64_t last = model_time(model, extent.end - 1);
    const int ticks = MAX(1, axis->columns / COLUMNS_BETWEEN_TICKS);
    const uint64_t step = round_step((last - first) / (uint64_t)(ticks + 1) + 1);
    draw_repeated(area, 0, 0, axis->columns, COLOUR_FAINT,
                  glyph_text(GLYPH_RULE, area.canvas->utf8));

    int free_from = 0;
    for (uint64_t time = (first + step - 1) / step * step; time <= last; time += step) {
        const int column = axis_column(axis, time << model->overview.subtick_bits);
        const struct label label = time_label(model, time, last, step);
        if (column < free_from)
            continue;
        draw_glyph(area, column, 0, COLOUR_FAINT, GLYPH_TICK);
        if (column + (int)strlen(label.text) < axis->columns)
            free_from = draw_text(area, column + 1, 0, COLOUR_FAINT, label.text) + 1;
    }
}

static struct interval fitted(long double start, long double length, struct interval bounds)
{
    const uint64_t room = bounds.end - bounds.start;
    const uint64_t kept = (uint64_t)fminl(fmaxl(length, SHORTEST_WINDOW), room);
    const position from = (position)fminl(fmaxl(start, bounds.start), bounds.end - kept);
    return (struct interval){from, from + kept};
}

struct interval window_zoom(struct interval window, struct interval bounds, position anchor,
                            double factor)
{
    anchor = MAX(window.start, MIN(anchor, window.end));
    return fitted(ceill(anchor - (long double)(anchor - window.start) * factor),
                  (long double)(window.end - window.start) * factor, bounds);
}

struct interval window_pan(struct interval window, struct interval bounds, double share)
{
    const long double length = window.end - window.start;
    return fitted(window.start + length * share, length, bounds);
}

struct interval window_around(struct interval what, struct interval bounds)
{
    const long double length = what.end - what.start;
    const long double margin =
        fmaxl(floorl(length / MARGIN_SHARE), length > 0 ? 1 : SHORTEST_WINDOW);
    return fitted(what.start - margin, length + 2 * margin, bounds);
}
