/* A constructed log of --mode burst, whose functions lie in no module. */
#include "tests/support/test.h"

#define LOG project_file("tests/data/format-1/burst.catslog")

/* It has two checkpoints, and no call of the outermost function was seen. */
TEST(the_last_count_of_each_node_holds)
{
    ck_assert_str_eq(output_of(catscope("export", "--to", "folded", LOG)),
                     "0x10 1\n0x10;0x20 100\n0x10;0x20;0x30 300\n0x10;0x30 4\n");
    row_with(report("profile", LOG), "name", "0x30", "calls", "304", "samples", "6");
}

/* These count back from the end, past the ending and into the records of the second checkpoint. */
static const struct {
    size_t from_end;
    char value;
} damages[] = {
    {8, 2},    /* a count for the node after the last */
    {6, -128}, /* a count that does not end */
    {17, 9},   /* counts for a thread that there is not */
    {17, 0},   /* or for the process */
    {23, 5},   /* a parent before the root */
    {23, 0},   /* a node that is its own parent */
};

TABLE_TEST(damage_is_reported_and_never_followed, damages)
{
    struct bytes log = {0};
    bytes_assign(&log, read_file(LOG));
    log.data[log.length - damages[row].from_end] = damages[row].value;
    const struct run run = catscope("report", "profile", write_bytes("a", bytes_slice(&log)));
    bytes_free(&log);
    ck_assert_int_eq(run.status, 0);
    assert_contains(run.err, "is damaged after byte");
    assert_contains(run.out, "0x20");
}
