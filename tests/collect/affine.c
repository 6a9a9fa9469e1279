/* Affine forms are checked against plain integer arithmetic. */
#include "collect/llvm/analysis/affine.h"
#include "tests/support/test.h"

enum {
    ROUNDS = 400
};

static uint64_t value_of(struct affine form, const int64_t values[static 3])
{
    for (uint32_t symbol = 1; symbol <= 3; symbol++) {
        const struct affine value = affine_constant(values[symbol - 1]);
        form = affine_substitute(&form, symbol, &value);
    }
    ck_assert(affine_is_constant(&form));
    return (uint64_t)form.constant;
}

TEST(forms_compute_what_integers_do)
{
    for (uint64_t round = 0, seed = 6; round < ROUNDS; round++) {
        const int64_t values[] = {(int64_t)next_random(&seed) << 20, -7, (int64_t)round};
        struct affine form = affine_constant(3);
        uint64_t expected = 3;
        for (int step = 0; step < 8; step++) {
            const uint32_t symbol = 1 + next_random(&seed) % 3;
            struct affine operand = affine_symbol(symbol);
            operand = affine_offset(&operand, step);
            const uint64_t value = (uint64_t)values[symbol - 1] + (uint64_t)step;
            const uint64_t operation = next_random(&seed) % 3;
            form = (operation == 0   ? affine_add
                    : operation == 1 ? affine_subtract
                                     : affine_multiply)(&form, &operand);
            expected = operation == 0   ? expected + value
                       : operation == 1 ? expected - value
                                        : expected * value;
            if (!form.known)
                break;
            ck_assert_uint_eq(value_of(form, values), expected);
        }
    }
}

TEST(an_address_splits_into_a_start_and_a_symbolic_stride)
{
    const struct affine n = affine_symbol(1);
    const struct affine i = affine_symbol(AFFINE_COUNTER(0));
    const struct affine next_row = affine_offset(&i, 1);
    const struct affine address = affine_multiply(&n, &next_row);
    struct affine start;
    struct affine stride;
    ck_assert(affine_split(&address, AFFINE_COUNTER(0), &start, &stride));
    const int64_t values[] = {41, 0, 0};
    ck_assert_uint_eq(value_of(start, values), 41);
    ck_assert_uint_eq(value_of(stride, values), 41);
    const struct affine square = affine_multiply(&i, &i);
    ck_assert(!affine_split(&square, AFFINE_COUNTER(0), &start, &stride));
    ck_assert(!affine_divide(&address, 2).known);
}
