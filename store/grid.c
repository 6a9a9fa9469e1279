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
        return MERGE_DOMINANT;
    case SERIES_ACCESSES:
    case SERIES_LINKS:
    case SERIES_ALLOCATIONS:
        return MERGE_BITS;
    default:
        return MERGE_EXTREMES;
    }
}

static inline void merge(struct cell *into, const struct cell *from, enum merge_rule rule)
{
    if (into->flags == 0) {
        *into = *from;
        return;
    }
    into->flags |= from->flags;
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

void grid_paint_cell(struct grid *grid, enum series_kind kind, struct interval when,
                     struct cell cell)
{
    const struct interval whole = grid_interval(grid, 0, grid->count);
    if (!interval_overlaps(when, whole))
        return;
    if (when.start < whole.start)
        cell.flags &= ~(uint64_t)CELL_STARTS;

    const enum merge_rule rule = rule_of(kind);
    const uint64_t whole_share = cell.share;
    position from = MAX(when.start, whole.start);
    for (size_t at = (from - grid->start) / grid->cell_width; at < grid->count; at++) {
        const position to = MIN(when.end, grid->start + (at + 1) * grid->cell_width);
        if (rule == MERGE_DOMINANT && kind != SERIES_SAMPLES)
            cell.share = MIN(whole_share, to - from);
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

static inline struct cell cell_of(enum series_kind kind, const union item *item)
{
    struct cell cell = {.flags = CELL_FILLED | CELL_STARTS};
    if (kind == SERIES_SAMPLES) {
        cell.context = item->sample.context;
        cell.share = item->sample.count;
    } else if (kind == SERIES_ACCESSES) {
        *(item->access.write ? &cell.write_bands : &cell.read_bands) = band_of(&item->access);
    } else if (rule_of(kind) == MERGE_DOMINANT) {
        cell.context = item->span.context;
        cell.share = item->when.end - item->when.start;
    } else if (rule_of(kind) == MERGE_EXTREMES) {
        cell.highest = cell.lowest = item->level.value;
    }
    return cell;
}

void grid_paint_rows(struct grid *grid, enum series_kind kind, const uint64_t *rows, size_t width,
                     size_t count)
{
    /* Most items lie wholly in the cell where the one before them ended. */
    const enum merge_rule rule = rule_of(kind);
    struct interval current = {0, 0};
    struct cell *into = grid->cells;
    for (size_t row = 0; row < count; row++) {
        const union item *item = (const union item *)(rows + row * width);
        const struct interval when = item->when;
        const struct cell cell = cell_of(kind, item);
        if (when.start >= current.start && when.start < current.end && when.end <= current.end) {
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
