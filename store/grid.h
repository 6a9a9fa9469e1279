/*
 * A time interval cut into equal cells, each standing for all the items that fall in it. A row of
 * the screen and a zoom tile are both grids, so one piece of code fills both.
 */
#ifndef STORE_GRID_H
#define STORE_GRID_H

#include "store/activity.h"
#include "store/items.h"

enum cell_flag {
    CELL_FILLED = 1,  /* an item touches the cell */
    CELL_STARTS = 2,  /* an item starts in it */
    CELL_MEASURED = 4 /* it has `fill` and `stalls`, which the tiles of format 1 lack */
};

enum {
    OFFSET_BANDS = 64
};

/* What a thread does in a scope instead of computing. */
enum stall {
    STALL_COMMUNICATION,
    STALL_SYNC,
    STALL_IO,
    STALL_IDLE,
    STALL_COUNT
};

/* STALL_COUNT for none. */
enum stall stall_of(enum activity activity);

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
    uint64_t fill; /* spans and waits: how much of the cell they cover together */
    /* Spans: what they add to each stall, or take from their parents'. So the depths add up. */
    int64_t stalls[STALL_COUNT];
};

struct grid {
    position start;
    uint64_t cell_width; /* at least 1 */
    size_t count;
    struct cell *cells; /* borrowed; zeroed before painting */
};

/* The interval that cells `first` up to but not including `end` cover. */
struct interval grid_interval(const struct grid *grid, size_t first, size_t end);

/*
 * Adds `count` items of a series of `kind`, in order, each a row of `width` words. Spans need the
 * activities of their contexts.
 */
void grid_paint_rows(struct grid *grid, enum series_kind kind, const uint64_t *rows, size_t width,
                     size_t count, const struct known_activity *activities);

/* Adds `cell`, which stands for `when` in a finer grid. */
void grid_paint_cell(struct grid *grid, enum series_kind kind, struct interval when,
                     struct cell cell);

#endif
