/*
 * A time interval cut into equal cells, each standing for all the items that fall in it. A row of
 * the screen and a zoom tile are both grids, so one piece of code fills both.
 */
#ifndef STORE_GRID_H
#define STORE_GRID_H

#include "store/items.h"

enum cell_flag {
    CELL_FILLED = 1, /* an item touches the cell */
    CELL_STARTS = 2, /* an item starts in it */
};

enum {
    OFFSET_BANDS = 64
};

/* Which pair of names applies depends on the series' type of item. */
struct cell {
    uint64_t flags;
    union {
        struct { /* spans and samples: the context that covers most of the cell, and how much */
            uint64_t context;
            uint64_t share;
        };
        struct { /* levels */
            uint64_t highest;
            uint64_t lowest;
        };
        struct { /* accesses: a bit for each 64th of the block; all, for unknown offsets */
            uint64_t read_bands;
            uint64_t write_bands;
        };
    };
};

struct grid {
    position start;
    uint64_t cell_width; /* at least 1 */
    size_t count;
    struct cell *cells; /* borrowed; zeroed before painting */
};

/* The interval that cells `first` up to but not including `end` cover. */
struct interval grid_interval(const struct grid *grid, size_t first, size_t end);

/* Adds `count` items of a series of `kind`, in order, each a row of `width` words. */
void grid_paint_rows(struct grid *grid, enum series_kind kind, const uint64_t *rows, size_t width,
                     size_t count);

/* Adds `cell`, which stands for `when` in a finer grid. */
void grid_paint_cell(struct grid *grid, enum series_kind kind, struct interval when,
                     struct cell cell);

#endif
