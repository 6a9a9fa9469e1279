/* Branch and bound: zoom tiles bound the sum in each part of the range, so most are never read. */
#include "views/memory/level_sum.h"

#include "base/alloc.h"
#include "store/cursor.h"

enum {
    PART_COUNT = 1024
};

struct step {
    position at;
    uint64_t change; /* modulo 2^64, so a decrease wraps */
};

static uint64_t bytes_of(const struct addend *addend, uint64_t level)
{
    if (addend->series.kind != SERIES_COUNTER)
        return level;
    const double value = level_to_double(level);
    return value > 0 && value < 0x1p62 ? (uint64_t)value : 0;
}

static uint64_t part_width(struct interval range, size_t count)
{
    return MAX((range.end - range.start + count - 1) / count, UINT64_C(1));
}

void level_sum_bounds(const addend_list *addends, struct interval range, size_t count,
                      uint64_t *bounds)
{
    struct grid grid = {range.start, part_width(range, count), count,
                        NEW_ARRAY(struct cell, count)};
    memset(bounds, 0, count * sizeof *bounds);
    vec_each (const struct addend, addend, addends) {
        memset(grid.cells, 0, count * sizeof *grid.cells);
        series_paint(&addend->series, &grid);
        for (size_t at = 0; at < count && grid.start + at * grid.cell_width < addend->end; at++) {
            const position start = grid.start + at * grid.cell_width;
            const bool is_silent =
                start < addend->silence.end && start + grid.cell_width > addend->silence.start;
            const uint64_t painted =
                grid.cells[at].flags & CELL_FILLED ? bytes_of(addend, grid.cells[at].highest) : 0;
            bounds[at] = count_add(bounds[at], MAX(painted, is_silent ? addend->held : 0));
        }
    }
    free(grid.cells);
}

static int compare_steps(const void *a, const void *b)
{
    return COMPARE(((const struct step *)a)->at, ((const struct step *)b)->at);
}

static void raise_peak(struct level_sum_peak *peak, uint64_t bytes, position at)
{
    if (bytes > peak->bytes || (bytes == peak->bytes && at < peak->at))
        *peak = (struct level_sum_peak){bytes, at};
}

static void scan_part(const addend_list *addends, struct interval part, struct level_sum_peak *peak)
{
    VEC(struct step) steps = {0};
    vec_each (const struct addend, addend, addends) {
        struct cursor cursor = cursor_open(addend->series, part);
        for (const union item *item; (item = cursor_take(&cursor));) {
            const position start = MAX(item->when.start, part.start);
            const position end = MIN(MIN(item->when.end, part.end), addend->end);
            const uint64_t bytes = bytes_of(addend, item->level.value);
            if (start < end) {
                vec_push(&steps, (struct step){start, bytes});
                vec_push(&steps, (struct step){end, 0 - bytes});
            } else if (item->when.start == item->when.end && start == item->when.start) {
                raise_peak(peak, bytes, start); /* It rose and fell within one tick. */
            }
        }
        cursor_close(&cursor);
        if (MAX(addend->silence.start, part.start) < MIN(addend->silence.end, part.end)) {
            vec_push(&steps, (struct step){MAX(addend->silence.start, part.start), addend->held});
            vec_push(&steps, (struct step){MIN(addend->silence.end, part.end), 0 - addend->held});
        }
    }
    vec_sort(&steps, compare_steps);
    uint64_t sum = 0;
    for (size_t at = 0; at < steps.count; at++) {
        sum += steps.items[at].change;
        if (at + 1 < steps.count && steps.items[at + 1].at != steps.items[at].at)
            raise_peak(peak, sum, steps.items[at].at);
    }
    vec_free(&steps);
}

struct level_sum_peak level_sum_peak(const addend_list *addends, struct interval range)
{
    uint64_t bounds[PART_COUNT];
    level_sum_bounds(addends, range, PART_COUNT, bounds);
    const uint64_t width = part_width(range, PART_COUNT);
    struct level_sum_peak peak = {0, range.start};
    for (;;) {
        size_t best = 0;
        for (size_t at = 1; at < PART_COUNT; at++)
            if (bounds[at] > bounds[best])
                best = at;
        const position start = range.start + best * width;
        if (bounds[best] < peak.bytes || (bounds[best] == peak.bytes && start >= peak.at))
            return peak;
        bounds[best] = 0;
        if (start < range.end)
            scan_part(addends, (struct interval){start, MIN(start + width, range.end)}, &peak);
    }
}
