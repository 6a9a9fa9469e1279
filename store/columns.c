/*
 * Layout, all varints: rows, width, then for each column its base, its first word, a scale, and
 * for each further row the zigzag difference from the base, divided by the scale. The scale is the
 * greatest common divisor of the differences, which removes the zeros of microsecond clocks and
 * aligned addresses. It is 0 where all differences are, and they are then left out.
 */
#include "store/columns.h"

#include <endian.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/varint.h"
#include "base/vec.h"

enum {
    MAX_ROWS = 1 << 22,
    MAX_WIDTH = 256
};

/* The bases of a column: that of its second row, and how far each next one lies from it. */
struct base_walk {
    const uint64_t *first;
    size_t step;
};

static struct base_walk bases_of(const struct matrix *matrix, enum column_base base, size_t column)
{
    switch (base) {
    case BASE_ABOVE:
        return (struct base_walk){matrix->words + column, matrix->width};
    case BASE_LEFT:
        return (struct base_walk){matrix->words + matrix->width + column - 1, matrix->width};
    case BASE_LAST_END:
        return (struct base_walk){matrix->words + 1, matrix->width};
    default:
        return (struct base_walk){matrix->words + column, 0};
    }
}

/* Dividing is slow, so multiples of a scale are multiplied by the inverse of its odd part. */
struct divisor {
    uint64_t value;
    int zeros; /* at its low end */
    uint64_t inverse;
    uint64_t highest_quotient;
};

static struct divisor divisor_of(uint64_t value)
{
    const int zeros = __builtin_ctzll(value);
    const uint64_t odd = value >> zeros;
    uint64_t inverse = odd;
    while (odd * inverse != 1) /* Newton's method, modulo 2^64 */
        inverse *= 2 - odd * inverse;
    return (struct divisor){value, zeros, inverse, UINT64_MAX / value};
}

static bool divides(struct divisor divisor, uint64_t number)
{
    const uint64_t odd_part = number >> divisor.zeros;
    return odd_part << divisor.zeros == number &&
           odd_part * divisor.inverse <= divisor.highest_quotient;
}

/* Divides the differences, of which some is not 0, by their scale, and returns that. */
static uint64_t take_scale(uint64_t *differences, size_t count)
{
    struct divisor scale = {.zeros = 0, .inverse = 1}; /* It divides only 0. */
    for (size_t at = 0; at < count && scale.value != 1; at++) {
        const uint64_t size = number_magnitude((int64_t)differences[at]);
        if (!divides(scale, size))
            scale = divisor_of(number_common_divisor(size, scale.value));
    }
    if (scale.value == 1 || scale.value > INT64_MAX)
        return 1;
    for (size_t at = 0; at < count; at++)
        differences[at] = (uint64_t)((int64_t)differences[at] >> scale.zeros) * scale.inverse;
    return scale.value;
}

/* Fills in a difference for each row but the first. Returns whether any is not 0. */
static bool find_differences(const struct matrix *matrix, enum column_base base, size_t column,
                             uint64_t *differences)
{
    const size_t width = matrix->width;
    const size_t count = matrix->rows - 1;
    const uint64_t *words = matrix->words + column;
    const struct base_walk bases = bases_of(matrix, base, column);
    uint64_t any = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) {
        differences[at] = words[(at + 1) * width] - bases.first[at * bases.step];
        any |= differences[at];
    }
    return any != 0;
}

typedef uint32_t quad __attribute__((vector_size(16)));

/* varint_put() for four numbers below 2^28, without a branch between lengths that mix at random. */
static inline char *put_four(char *out, quad numbers)
{
    const quad has_second = (quad)(numbers >> 7 != 0);
    const quad has_third = (quad)(numbers >> 14 != 0);
    const quad has_fourth = (quad)(numbers >> 21 != 0);
    const quad sizes = 1 - has_second - has_third - has_fourth;
    quad coded = (numbers & 0x3fff) | (numbers >> 14 << 16);
    coded += coded & 0x3f803f80;
    coded |= (has_second & 0x80) | (has_third & 0x8000) | (has_fourth & 0x800000);
#pragma GCC unroll 4
    for (size_t at = 0; at < 4; at++) {
        const uint32_t bytes = htole32(coded[at]);
        memcpy(out, &bytes, sizeof bytes);
        out += sizes[at];
    }
    return out;
}

static char *put_differences(char *out, const uint64_t *differences, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        for (; at + 4 <= count; at += 4) {
            const uint64_t *four = differences + at;
            const uint64_t half = 1 << 27;
            if (((four[0] + half) | (four[1] + half) | (four[2] + half) | (four[3] + half)) >> 28)
                break;
            const quad low = {(uint32_t)four[0], (uint32_t)four[1], (uint32_t)four[2],
                              (uint32_t)four[3]};
            out = put_four(out, low << 1 ^ -(low >> 31)); /* zigzag */
        }
        if (at < count)
            out = varint_put(out, zigzag_encode(differences[at]));
    }
    return out;
}

static void encode_column(const struct matrix *matrix, enum column_base base, size_t column,
                          uint64_t *differences, bool may_vary, struct bytes *out)
{
    const size_t count = matrix->rows - 1;
    const bool varies = may_vary && find_differences(matrix, base, column, differences);
    const uint64_t scale = varies ? take_scale(differences, count) : 0;
    char *end = bytes_reserve(out, (count + 3) * VARINT_MAX_SIZE);
    end = varint_put(varint_put(varint_put(end, base), matrix->words[column]), scale);
    end = put_differences(end, differences, scale ? count : 0);
    out->length = (size_t)(end - out->data);
}

/* Most columns are the same in all rows. This finds them two at a time, and leaves them 0. */
static void find_changes(const struct matrix *matrix, uint64_t *changes)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    const size_t width = matrix->width;
    for (size_t next = 0; next < width; next += 2) {
        const size_t column = MIN(next, width - 2);
        const uint64_t *words = matrix->words + column;
        const pair first = *(const pair *)words;
        pair changed = first ^ *(const pair *)(words + (matrix->rows - 1) * width);
        const size_t rows = changed[0] && changed[1] ? 0 : matrix->rows;
#pragma GCC unroll 4
        for (size_t row = 0; row < rows; row++)
            changed |= first ^ *(const pair *)(words + row * width);
        *(pair *)(changes + column) = changed;
    }
}

void columns_encode(const struct matrix *matrix, const enum column_base *bases, struct bytes *out)
{
    varint_append(out, matrix->rows);
    varint_append(out, matrix->width);
    if (matrix->rows == 0)
        return;
    uint64_t changes[MAX_WIDTH] = {1};
    if (matrix->width > 1)
        find_changes(matrix, changes);
    uint64_t *differences = alloc_resize(NULL, matrix->rows, sizeof *differences);
    for (size_t column = 0; column < matrix->width; column++) {
        const enum column_base base = bases ? bases[column] : BASE_FIRST;
        const bool is_like_base =
            base < BASE_LEFT || (base == BASE_LEFT && !changes[column - 1] &&
                                 matrix->words[column] == matrix->words[column - 1]);
        encode_column(matrix, base, column, differences, changes[column] || !is_like_base, out);
    }
    free(differences);
}

/* varint_take(), without a branch on the length. */
static inline bool take_number(struct slice *rest, uint64_t *number)
{
    const uint8_t *bytes = (const uint8_t *)rest->data;
    if (rest->length < 3 || (bytes[0] & bytes[1] & bytes[2]) >> 7)
        return varint_take(rest, number);
    const uint64_t has_second = bytes[0] >> 7;
    const uint64_t has_third = has_second & bytes[1] >> 7;
    *number =
        (bytes[0] & 0x7fU) | has_second * (bytes[1] & 0x7fU) << 7 | has_third * bytes[2] << 14;
    *rest = slice_after(*rest, 1 + has_second + has_third);
    return true;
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

    const struct matrix target = *matrix;
    struct slice unread = *rest;
    for (size_t row = 1; scale && row < target.rows; row++) {
        uint64_t number;
        if (!take_number(&unread, &number))
            return false;
        matrix_row(&target, row)[column] = zigzag_decode(number) * scale;
    }
    *rest = unread;
    return true;
}

/* A base lies above or to the left, so it is already decoded when it is added. */
static void add_bases(struct matrix matrix, const enum column_base *bases, size_t width)
{
    struct base_walk walks[MAX_WIDTH];
    for (size_t column = 0; column < width; column++)
        walks[column] = bases_of(&matrix, bases[column], column);
    for (size_t row = 1; row < matrix.rows; row++) {
        uint64_t *words = matrix_row(&matrix, row);
        for (size_t column = 0; column < width; column++)
            words[column] += walks[column].first[(row - 1) * walks[column].step];
    }
}

static bool decode(struct slice *rest, size_t least_width, size_t most_width, struct matrix *matrix)
{
    *matrix = (struct matrix){0};
    uint64_t rows;
    uint64_t width;
    if (!varint_take(rest, &rows) || !varint_take(rest, &width) || rows > MAX_ROWS ||
        width > MAX_WIDTH)
        return false;
    width = MIN(width, most_width);
    matrix->rows = rows;
    matrix->width = MAX(width, least_width);
    matrix->words = NEW_ARRAY(uint64_t, matrix->rows * matrix->width);
    if (rows == 0)
        return true;

    enum column_base bases[MAX_WIDTH];
    for (size_t column = 0; column < width; column++)
        if (!decode_differences(rest, matrix, column, &bases[column]))
            return false;
    if (rows > 1)
        add_bases(*matrix, bases, width);
    return true;
}

bool columns_decode(struct slice *rest, size_t least_width, struct matrix *matrix)
{
    return decode(rest, least_width, MAX_WIDTH, matrix);
}

bool columns_decode_first(struct slice *rest, size_t width, struct matrix *matrix)
{
    return decode(rest, width, width, matrix);
}
