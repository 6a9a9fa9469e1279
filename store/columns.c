/*
 * Layout, all varints: rows, width, then for each column its base, its first word, a scale, and
 * for each further row the zigzag difference from the base, divided by the scale. The scale is the
 * greatest common divisor of the differences, which removes the zeros of microsecond clocks and
 * aligned addresses. It is 0 where all differences are, and they are then left out.
 */
#include "store/columns.h"

#include "base/alloc.h"
#include "base/varint.h"
#include "base/vec.h"

enum {
    MAX_ROWS = 1 << 22,
    MAX_WIDTH = 256
};

static inline uint64_t base_of(const struct matrix *matrix, enum column_base base, size_t row,
                               size_t column)
{
    switch (base) {
    case BASE_ABOVE:
        return matrix_row(matrix, row - 1)[column];
    case BASE_LEFT:
        return matrix_row(matrix, row)[column - 1];
    case BASE_LAST_END:
        return matrix_row(matrix, row - 1)[1];
    default:
        return matrix->words[column];
    }
}

static inline uint64_t difference_at(const struct matrix *matrix, enum column_base base, size_t row,
                                     size_t column)
{
    return matrix_row(matrix, row)[column] - base_of(matrix, base, row, column);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        const uint64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

static uint64_t scale_of(const struct matrix *matrix, enum column_base base, size_t column)
{
    uint64_t scale = 0;
    for (size_t row = 1; row < matrix->rows && scale != 1; row++) {
        const uint64_t difference = difference_at(matrix, base, row, column);
        if (difference)
            scale = common_divisor(difference >> 63 ? 0 - difference : difference, scale);
    }
    return scale > INT64_MAX ? 1 : scale;
}

static void encode_column(const struct matrix *matrix, enum column_base base, size_t column,
                          struct bytes *out)
{
    const uint64_t scale = scale_of(matrix, base, column);
    varint_append(out, base);
    varint_append(out, matrix->words[column]);
    varint_append(out, scale);
    if (scale == 0)
        return;
    char *end = bytes_reserve(out, matrix->rows * VARINT_MAX_SIZE);
    for (size_t row = 1; row < matrix->rows; row++) {
        uint64_t difference = difference_at(matrix, base, row, column);
        if (scale > 1)
            difference = (uint64_t)((int64_t)difference / (int64_t)scale);
        end = varint_put(end, zigzag_encode(difference));
    }
    out->length = (size_t)(end - out->data);
}

void columns_encode(const struct matrix *matrix, const enum column_base *bases, struct bytes *out)
{
    varint_append(out, matrix->rows);
    varint_append(out, matrix->width);
    for (size_t column = 0; matrix->rows && column < matrix->width; column++)
        encode_column(matrix, bases ? bases[column] : BASE_FIRST, column, out);
}

/* Leaves the differences in the matrix: a base may lie in a column that is still to come. */
static bool decode_differences(struct slice *rest, struct matrix *matrix, size_t column,
                               enum column_base *base)
{
    uint64_t stored_base;
    uint64_t scale;
    if (!varint_take(rest, &stored_base) || !varint_take(rest, &matrix->words[column]) ||
        !varint_take(rest, &scale))
        return false;
    if (stored_base >= BASE_COUNT || (stored_base == BASE_LEFT && column == 0) ||
        (stored_base == BASE_LAST_END && matrix->width < 2))
        return false;
    *base = (enum column_base)stored_base;

    for (size_t row = 1; scale && row < matrix->rows; row++) {
        uint64_t number;
        if (!varint_take(rest, &number))
            return false;
        matrix_row(matrix, row)[column] = zigzag_decode(number) * scale;
    }
    return true;
}

bool columns_decode(struct slice *rest, size_t least_width, struct matrix *matrix)
{
    *matrix = (struct matrix){0};
    uint64_t rows;
    uint64_t width;
    if (!varint_take(rest, &rows) || !varint_take(rest, &width) || rows > MAX_ROWS ||
        width > MAX_WIDTH)
        return false;
    matrix->rows = rows;
    matrix->width = MAX(width, least_width);
    matrix->words = NEW_ARRAY(uint64_t, matrix->rows * matrix->width);
    if (rows == 0)
        return true;

    enum column_base bases[MAX_WIDTH];
    for (size_t column = 0; column < width; column++)
        if (!decode_differences(rest, matrix, column, &bases[column]))
            return false;
    for (size_t row = 1; row < rows; row++)
        for (size_t column = 0; column < width; column++)
            matrix_row(matrix, row)[column] += base_of(matrix, bases[column], row, column);
    return true;
}
