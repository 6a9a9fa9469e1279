#include "import/recorded/replay/curve.h"

static void unlink_row(struct curve *curve, uint32_t row)
{
    struct curve_line *lines = curve->lines.items;
    lines[lines[row].newer].older = lines[row].older;
    lines[lines[row].older].newer = lines[row].newer;
}

static void put_first(struct curve *curve, uint32_t row, uint64_t number)
{
    struct curve_line *lines = curve->lines.items;
    lines[row] = (struct curve_line){.number = number, .older = lines[0].older};
    lines[lines[0].older].newer = row;
    lines[0].older = row;
}

/* Each of the first `count` caches that is full evicts its LRU line to the next. */
static void evict(struct curve *curve, size_t count)
{
    for (size_t point = 0; point < count && curve->oldest[point]; point++) {
        struct curve_line *line = &curve->lines.items[curve->oldest[point]];
        line->point++;
        curve->oldest[point] = line->newer;
    }
}

static void add_line(struct curve *curve, uint64_t number)
{
    uint32_t row = curve->spare;
    if (!row) {
        row = (uint32_t)MAX(curve->lines.count, 1);
        vec_extend(&curve->lines, (size_t)row + 1);
    }
    put_first(curve, row, number);
    map_set(&curve->row_of_line, number, row);
    evict(curve, CURVE_POINTS);

    const uint32_t last = curve->lines.items[0].newer;
    if (curve->lines.items[last].point == CURVE_POINTS) {
        map_set(&curve->row_of_line, curve->lines.items[last].number, 0);
        unlink_row(curve, last);
        curve->spare = last;
        return;
    }
    const size_t point = curve->lines.items[last].point;
    if (curve->row_of_line.count == (size_t)CURVE_SMALLEST / CURVE_LINE << point)
        curve->oldest[point] = last;
}

static size_t use_line(struct curve *curve, uint64_t number)
{
    const uint32_t row = (uint32_t)map_get(&curve->row_of_line, number);
    if (!row) {
        add_line(curve, number);
        return CURVE_POINTS;
    }
    const struct curve_line line = curve->lines.items[row];
    if (curve->oldest[line.point] == row)
        curve->oldest[line.point] = line.newer;
    unlink_row(curve, row);
    put_first(curve, row, number);
    evict(curve, line.point);
    return line.point;
}

size_t curve_access(struct curve *curve, uint64_t address, uint64_t width)
{
    size_t missed = 0;
    for (uint64_t line = address / CURVE_LINE; line <= (address + width - 1) / CURVE_LINE; line++) {
        const size_t here = use_line(curve, line);
        missed = MAX(missed, here);
    }
    return missed;
}

void curve_free(struct curve *curve)
{
    vec_free(&curve->lines);
    map_free(&curve->row_of_line);
}
