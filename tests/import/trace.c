/* A log of the trace mode as this release wrote it, of alloc_patterns.c with 500 steps. */
#include "tests/support/test.h"

#define LOG project_file("tests/data/format-1/steps-traced.catslog.zst")

/* Each step reads 3 and writes 1 of the 1,022 inner elements of `field`, and copies them back. */
TEST(a_released_log_keeps_its_detail_and_its_sums)
{
    row_with(report("profile", LOG), "name", "smooth", "calls", "500");
    row_with(report("buffers", LOG), "name", "scratch", "allocations", "500", "written_bytes",
             formatted("%d", 500 * 1022 * 8));
    row_with(report("access", LOG), "buffer", "field", "line", "18", "class", "linear", "count",
             formatted("%d", 500 * 1022 * 3));
    ck_assert_int_eq(integer(report("summary", LOG), "peak_bytes"), (8 + 4 + 2 + 1 + 1) * 8192);
}

static const uint64_t seeds[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

TABLE_TEST(a_damaged_log_is_read_in_part_or_refused, seeds)
{
    const struct slice whole = read_unpacked(LOG);
    char *damaged = keep(memcpy(NEW_ARRAY(char, whole.length), whole.data, whole.length));
    uint64_t state = seeds[row];
    for (int change = 0; change < 4; change++)
        damaged[next_random(&state) % whole.length] ^= (char)(1 << next_random(&state) % 7);
    const struct run run =
        catscope("import", "-o", "run.catsdb",
                 write_bytes("run.catslog", (struct slice){damaged, whole.length}));
    ck_assert_int_le(run.status, 1);
    if (run.status == 0)
        output_of(catscope("verify", "run.catsdb"));
}
