#include "store/columns.h"

#include "tests/support/test.h"

enum {
    ROWS = 200
};

static const uint64_t scales[] = {
    1, 2, 3, 10, 16, 1000, 4096, 6 * 4097, UINT64_C(3) << 55, UINT64_C(1) << 63};

/* Steps of -20 to 20 times the scale, which wrap for the largest. */
static struct matrix multiples_of(uint64_t scale)
{
    const struct matrix matrix = {keep(NEW_ARRAY(uint64_t, ROWS)), ROWS, 1};
    uint64_t state = 5;
    for (size_t at = 1; at < ROWS; at++)
        matrix.words[at] = matrix.words[at - 1] + (next_random(&state) % 41 - 20) * scale;
    return matrix;
}

/* Returns the size of the code. */
static size_t assert_comes_back(const struct matrix *matrix)
{
    struct bytes coded = {0};
    columns_encode(matrix, (const enum column_base[]){BASE_ABOVE}, &coded);
    struct slice rest = bytes_slice(&coded);
    struct matrix decoded;
    ck_assert(columns_decode(&rest, 1, &decoded));
    ck_assert_mem_eq(keep(decoded.words), matrix->words, ROWS * sizeof *matrix->words);
    keep(coded.data);
    return coded.length;
}

TABLE_TEST(a_common_factor_is_stored_once, scales)
{
    const struct matrix matrix = multiples_of(scales[row]);
    const size_t size = assert_comes_back(&matrix);
    if (scales[row] <= INT64_MAX)
        ck_assert_uint_le(size, ROWS + 16);
}

TABLE_TEST(one_late_exception_to_it_is_not_lost, scales)
{
    const struct matrix matrix = multiples_of(scales[row]);
    matrix.words[ROWS - 1] += scales[row] / 2;
    assert_comes_back(&matrix);
}
