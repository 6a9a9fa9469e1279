#include "store/grid.h"

enum merge_rule {
    MERGE_DOMINANT,
    MERGE_EXTREMES,
    MERGE_BITS
};

static enum merge_rule rule_of(enum series_kind kind)
{
    switch (kind) {
    case SERIES_SPANS:
    case SERIES_MARKERS:
    case SERIES_SAMPLES:
    case SERIES_WAITS:
        return MERGE_DOMINANT;
    case SERIES_ACCESSES:
    case SERIES_LINKS:
    case SERIES_ALLOCATIONS:
        return MERGE_BITS;
    default:
        return MERGE_EXTREMES;
    }
}

enum stall stall_of(enum activity activity)
{
    switch (activity) {
    case ACTIVITY_COMMUNICATION:
        return STALL_COMMUNICATION;
    case ACTIVITY_SYNC:
        return STALL_SYNC;
    case ACTIVITY_IO:
        return STALL_IO;
    case ACTIVITY_IDLE:
        return STALL_IDLE;
    default:
        return STALL_COUNT;
    }
}

/* A damaged tile may hold any number, so this wraps. */
static inline void add_time(int64_t *sum, uint64_t time)
{
    *sum = (int64_t)((uint64_t)*sum + time);
}

static inline void merge(struct cell *into, const struct cell *from, enum merge_rule rule)
{
    if (into->flags == 0) {
        *into = *from;
        return;
    }
    into->flags |= from->flags;
    into->fill += from->fill;
    for (size_t stall = 0; rule == MERGE_DOMINANT && stall < STALL_COUNT; stall++)
        add_time(&into->stalls[stall], (uint64_t)from->stalls[stall]);
    if (rule == MERGE_BITS) {
        into->read_bands |= from->read_bands;
        into->write_bands |= from->write_bands;
    } else if (rule == MERGE_EXTREMES) {
        into->highest = MAX(into->highest, from->highest);
        into->lowest = MIN(into->lowest, from->lowest);
    } else if (into->context == from->context) {
        into->share += from->share;
    } else if (from->share > into->share) {
        into->context = from->context;
        into->share = from->share;
    }
}

struct interval grid_interval(const struct grid *grid, size_t first, size_t end)
{
    return (struct interval){count_add(grid->start, count_multiply(first, grid->cell_width)),
                             count_add(grid->start, count_multiply(end, grid->cell_width))};
}

/* The times of `whole` in a part of its interval, over which they are taken to be spread evenly. */
static void take_part(struct cell *cell, const struct cell *whole, uint64_t part, uint64_t length)
{
    cell->share = MIN(whole->share, part);
    if (part >= length)
        return;
    cell->fill = (uint64_t)((long double)whole->fill * part / length);
    for (size_t stall = 0; stall < STALL_COUNT; stall++)
        cell->stalls[stall] = (int64_t)((long double)whole->stalls[stall] * part / length);
}

void grid_paint_cell(struct grid *grid, enum series_kind kind, struct interval when,
                     struct cell cell)
{
    const struct interval whole = grid_interval(grid, 0, grid->count);
    if (!interval_overlaps(when, whole))
        return;
    if (when.start < whole.start)
        cell.flags &= ~(uint64_t)CELL_STARTS;

    const enum merge_rule rule = rule_of(kind);
    const struct cell uncut = cell;
    position from = MAX(when.start, whole.start);
    for (size_t at = (from - grid->start) / grid->cell_width; at < grid->count; at++) {
        const position to = MIN(when.end, grid->start + (at + 1) * grid->cell_width);
        if (rule == MERGE_DOMINANT && kind != SERIES_SAMPLES)
            take_part(&cell, &uncut, to - from, when.end - when.start);
        merge(&grid->cells[at], &cell, rule);
        if (to >= when.end)
            break;
        cell.flags &= ~(uint64_t)CELL_STARTS;
        from = to;
    }
}

static unsigned band_at(uint64_t offset, uint64_t block_size)
{
    const double fraction = MIN((double)offset / (double)block_size, 1.0);
    return MIN((unsigned)(fraction * OFFSET_BANDS), OFFSET_BANDS - 1U);
}

static uint64_t band_of(const struct access_item *access)
{
    if (access->offset >= access->block_size)
        return UINT64_MAX;
    const uint64_t last = count_add(access->offset, access->reach - (access->reach > 0));
    return UINT64_MAX << band_at(access->offset, access->block_size) &
           UINT64_MAX >> (OFFSET_BANDS - 1 - band_at(last, access->block_size));
}

static inline void set_stalls(struct cell *cell, struct known_activity activity)
{
    if (activity.own == activity.outer)
        return;
    if (stall_of(activity.own) < STALL_COUNT)
        add_time(&cell->stalls[stall_of(activity.own)], cell->fill);
    if (stall_of(activity.outer) < STALL_COUNT)
        add_time(&cell->stalls[stall_of(activity.outer)], 0 - cell->fill);
}

static inline struct cell cell_of(enum series_kind kind, const union item *item,
                                  const struct known_activity *activities)
{
    struct cell cell = {.flags = CELL_FILLED | CELL_STARTS};
    if (kind == SERIES_SAMPLES) {
        cell.context = item->sample.context;
        cell.share = item->sample.count;
    } else if (kind == SERIES_ACCESSES) {
        *(item->access.write ? &cell.write_bands : &cell.read_bands) = band_of(&item->access);
    } else if (rule_of(kind) == MERGE_DOMINANT) {
        cell.context = item->span.context;
        cell.share = cell.fill = item->when.end - item->when.start;
        cell.flags |= CELL_MEASURED;
        if (kind == SERIES_SPANS)
            set_stalls(&cell, activities[cell.context]);
    } else if (rule_of(kind) == MERGE_EXTREMES) {
        cell.highest = cell.lowest = item->level.value;
    }
    return cell;
}

void grid_paint_rows(struct grid *grid, enum series_kind kind, const uint64_t *rows, size_t width,
                     size_t count, const struct known_activity *activities)
{
    /* Most items lie wholly in the cell where the one before them ended. */
    const enum merge_rule rule = rule_of(kind);
    struct interval current = {0, 0};
    struct cell *into = grid->cells;
    for (size_t row = 0; row < count; row++) {
        const union item *item = (const union item *)(rows + row * width);
        const struct interval when = item->when;
        const bool is_within =
            when.start >= current.start && when.start < current.end && when.end <= current.end;
        if (is_within && rule == MERGE_EXTREMES && into->flags) {
            into->flags |= CELL_STARTS;
            into->highest = MAX(into->highest, item->level.value);
            into->lowest = MIN(into->lowest, item->level.value);
            continue;
        }
        const struct cell cell = cell_of(kind, item, activities);
        if (is_within) {
            merge(into, &cell, rule);
            continue;
        }
        grid_paint_cell(grid, kind, when, cell);
        const uint64_t at = (when.end - grid->start) / grid->cell_width;
        if (when.end >= grid->start && at < grid->count) {
            into = &grid->cells[at];
            current = grid_interval(grid, at, at + 1);
        }
    }
}
