#include "import/analysis/dataflow/history.h"

#include "tests/support/test.h"

enum {
    BLOCK_BYTES = 1 << 16
};

/* Writes `sequence` to each piece, and keeps a plain array of the same for an oracle. */
struct checker {
    struct history_visitor visitor;
    uint64_t *oracle;
    uint64_t sequence;
    uint64_t bytes;
    size_t pieces;
    size_t wrong_bytes;
    struct history_piece last;
    struct history_cell found;
};

static void check_level(struct checker *checker, const struct history_piece *piece, unsigned level,
                        uint64_t start)
{
    const struct extent *extent = &piece->extent;
    for (uint64_t copy = 0; level < extent->dimensions && copy < extent->repeats[level].count;
         copy++)
        check_level(checker, piece, level + 1, start + copy * extent->repeats[level].stride);
    for (uint64_t at = 0; level == extent->dimensions && at < extent->end - extent->start; at++) {
        checker->wrong_bytes += checker->oracle[start + at] != piece->cell->write_sequence;
        checker->oracle[start + at] = checker->sequence;
    }
}

static void take(struct history_visitor *visitor, const struct history_piece *piece)
{
    struct checker *checker = (struct checker *)visitor;
    if (checker->oracle)
        check_level(checker, piece, 0, piece->extent.start);
    checker->bytes += extent_size(&piece->extent);
    checker->pieces++;
    checker->last = *piece;
    checker->found = *piece->cell;
    piece->cell->write_sequence = checker->sequence;
}

static struct extent random_extent(uint64_t *random, bool single)
{
    static const uint64_t strides[] = {16, 24, 40, 64, 256, 264, 1024, 2048};
    const uint64_t start = next_random(random) % 2048 * 4;
    struct extent extent = {start, start + 4 * (1 + next_random(random) % (single ? 2 : 30))};
    struct repeat repeats[SINK_RUN_DEPTH];
    const size_t dimensions = single ? 0 : next_random(random) % (SINK_RUN_DEPTH + 1);
    for (size_t at = 0; at < dimensions; at++)
        repeats[at] = (struct repeat){strides[next_random(random) % COUNT_OF(strides)],
                                      2 + next_random(random) % 8};
    extent_repeat(&extent, repeats, dimensions);
    return extent;
}

/* Phases of single accesses and of runs drive the history from one form to the other and back. */
TEST(each_form_agrees_with_an_array_of_bytes)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        uint64_t random = seed;
        struct histories histories = {.budget = SIZE_MAX / 2};
        struct history *history = NULL;
        struct checker checker = {{take}, NEW_ARRAY(uint64_t, BLOCK_BYTES)};
        for (checker.sequence = 1; checker.sequence < 2400; checker.sequence++) {
            const struct extent extent =
                random_extent(&random, (checker.sequence / 400 + seed) % 2);
            checker.bytes = 0;
            /* A block that is said to be large keeps its spans for longer. */
            history_visit(&histories, &history, seed > 2 ? UINT64_MAX : BLOCK_BYTES, &extent,
                          &checker.visitor);
            if (checker.wrong_bytes || checker.bytes != extent_size(&extent))
                ck_abort_msg("seed %d fails at access %d", (int)seed, (int)checker.sequence);
        }
        history_free(&histories, history);
        ck_assert_uint_eq(histories.used, 0);
        free(checker.oracle);
    }
}

TEST(the_inside_of_a_grid_takes_few_pieces)
{
    const uint64_t line = 8000;
    const uint64_t plane = 1000 * line;
    struct histories histories = {.budget = 1 << 20};
    struct history *history = NULL;
    struct checker checker = {{take}};
    const uint64_t neighbours[] = {plane + line + 8, line + 8, plane + 8, plane + line,
                                   plane + line + 16};
    for (checker.sequence = 1; checker.sequence <= 100; checker.sequence++) {
        const uint64_t start = neighbours[checker.sequence % COUNT_OF(neighbours)];
        struct extent extent = {start, start + 8};
        ck_assert(
            extent_repeat(&extent, (struct repeat[]){{8, 998}, {line, 998}, {plane, 998}}, 3));
        checker.pieces = checker.bytes = 0;
        history_visit(&histories, &history, 0, &extent, &checker.visitor);
        ck_assert_uint_eq(checker.bytes, UINT64_C(8) * 998 * 998 * 998);
        ck_assert_uint_le(checker.pieces, 100);
        ck_assert(!checker.last.approximate);
    }
    history_free(&histories, history);
}

TEST(past_its_budget_the_history_coarsens_and_says_so)
{
    struct histories histories = {.budget = 64 * 1024};
    struct history *history = NULL;
    struct checker checker = {{take}};
    for (uint64_t offset = 0; offset < 1 << 20; offset += 8) {
        checker.sequence = offset < 1 << 19 ? 1 : 2;
        history_visit(&histories, &history, 0, &(struct extent){offset, offset + 8},
                      &checker.visitor);
        if (offset == 4096)
            ck_assert(!checker.last.approximate);
    }
    ck_assert_uint_le(histories.used, 2 * histories.budget);
    history_visit(&histories, &history, 0, &(struct extent){64, 72}, &checker.visitor);
    ck_assert(checker.last.approximate);
    ck_assert_uint_eq(checker.found.write_sequence, 1);
    history_free(&histories, history);
    ck_assert_uint_eq(histories.used, 0);
}
