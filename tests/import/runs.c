/* Runs and ranges. The nests are far too large to expand, and their figures follow from algebra. */
#include <inttypes.h>

#include "tests/support/script.h"
#include "tests/support/test.h"

#define N UINT64_C(10000)
#define ROW (8 * (int64_t)N)
#define MATRIX (8 * N * N)
#define A (UINT64_C(1) << 40)
#define B (2 * A)
#define C (3 * A)

static void begin(struct script *script)
{
    script_begin(script, "store");
    script_enter(script, SITE_FUNCTION, "main", (struct sink_scope){0});
    script_allocate(script, "a", A, MATRIX);
    script_allocate(script, "b", B, MATRIX);
    script_allocate(script, "c", C, MATRIX);
    script_sweep(script, "fill a", 0, A, N * N, 100);
}

static const char *finish(struct script *script)
{
    script_exit(script, 100);
    return script_finish(script);
}

static void run(struct script *script, uint32_t line, uint32_t flags, uint64_t address,
                int64_t inner, int64_t middle, int64_t outer)
{
    script_run(script, (struct sink_run){.site = script_site(script, SITE_STATEMENT, "", line),
                                         .flags = flags,
                                         .width = 8,
                                         .address = address,
                                         .strides = {inner, middle, outer}});
}

static void assert_edge(yajl_val edges, const char *buffer, const char *from, const char *to,
                        bool carried, uint64_t bytes)
{
    row_with(edges, "buffer", buffer, "from", from, "to", to, "carried", carried ? "true" : "false",
             "bytes", formatted("%" PRIu64, bytes), "approximate", "false");
}

TEST(a_matrix_product_of_four_trillion_accesses)
{
    struct script script;
    begin(&script);
    script_sweep(&script, "fill b", 0, B, N * N, 100);
    script_affine(&script, "i", N);
    script_affine(&script, "j", N);
    run(&script, 1, ACCESS_WRITE, C, 8, ROW, 0);
    script_affine(&script, "k", N);
    run(&script, 2, 0, A, 8, 0, ROW);
    run(&script, 3, 0, B, ROW, 8, 0);
    run(&script, 4, 0, C, 0, 8, ROW);
    run(&script, 5, ACCESS_WRITE, C, 0, 8, ROW);
    script_exit(&script, 0);
    script_exit(&script, 0);
    script_exit(&script, 100000);
    const char *store = finish(&script);

    ck_assert_int_eq(integer(report("summary", store), "accesses"), 4 * N * N * N + 3 * N * N);
    yajl_val edges = report("dataflow", store);
    ck_assert_uint_eq(count_of(edges), 4);
    assert_edge(edges, "a", "fill a", "k", false, MATRIX * N);
    assert_edge(edges, "b", "fill b", "k", false, MATRIX * N);
    assert_edge(edges, "c", "j", "k", false, MATRIX);
    assert_edge(edges, "c", "k", "k", true, MATRIX * (N - 1));
    yajl_val accesses = report("access", store);
    row_with(accesses, "line", "2", "class", "linear");
    row_with(accesses, "line", "3", "class", "strided", "stride", "80000");
    row_with(accesses, "line", "4", "class", "constant");
    row_with(report("findings", store), "kind", "strided", "buffer", "b", "evidence", "exact");

    /* The nest is drawn in slices, so half of its time has half of its accesses. */
    const int64_t reads = integer(
        row_with(report("buffers", store, "--from", "200ns", "--to", "50200ns"), "name", "a"),
        "reads");
    ck_assert_int_le(llabs(reads - (int64_t)(N * N * N / 2)), N * N * N / 100);
}

TEST(a_sweep_in_place_reads_half_from_itself)
{
    const uint64_t inside = N - 2;
    const uint64_t centre = A + (uint64_t)ROW + 8;
    struct script script;
    begin(&script);
    script_affine(&script, "i", inside);
    script_affine(&script, "j", inside);
    run(&script, 1, 0, centre - 8, 8, ROW, 0);
    run(&script, 2, 0, centre + 8, 8, ROW, 0);
    run(&script, 3, 0, centre - (uint64_t)ROW, 8, ROW, 0);
    run(&script, 4, 0, centre + (uint64_t)ROW, 8, ROW, 0);
    run(&script, 5, ACCESS_WRITE, centre, 8, ROW, 0);
    script_exit(&script, 0);
    script_exit(&script, 100);
    yajl_val edges = report("dataflow", finish(&script));

    const uint64_t from_itself = 8 * inside * (inside - 1);
    ck_assert_int_eq(sum_of(edges, "bytes", "from", "j", "carried", "true"), 2 * from_itself);
    assert_edge(edges, "a", "fill a", "j", false, 32 * inside * inside - 2 * from_itself);
}

static const struct {
    int64_t offset; /* of the second loop's read */
    bool fusable;
} neighbours[] = {{0, true}, {8, false}};

TABLE_TEST(loops_are_fusable_unless_the_second_reads_ahead, neighbours)
{
    struct script script;
    begin(&script);
    script_sweep(&script, "first", A, B, N * N - 1, 100);
    script_sweep(&script, "second", B + (uint64_t)neighbours[row].offset, C, N * N - 1, 100);
    yajl_val found = find_row(report("findings", finish(&script)), "kind", "fusable-loops");
    ck_assert_int_eq(found != NULL, neighbours[row].fusable);
    if (found)
        ck_assert_int_eq(integer(found, "gain"), MATRIX - 8);
}

TEST(a_transposition_in_place_is_approximate_and_has_no_invented_amount)
{
    struct script script;
    begin(&script);
    script_affine(&script, "i", N);
    script_affine(&script, "j", N);
    run(&script, 1, 0, A, ROW, 8, 0);
    run(&script, 2, ACCESS_WRITE, A, 8, ROW, 0);
    script_exit(&script, 0);
    script_exit(&script, 100);
    yajl_val edges = report("dataflow", finish(&script));
    row_with(edges, "from", "fill a", "to", "j", "bytes", "null", "approximate", "true");
    row_with(edges, "from", "j", "to", "j", "carried", "true", "approximate", "true");
}

TEST(a_run_is_followed_from_block_to_block)
{
    struct script script;
    begin(&script);
    script_affine(&script, "rows", 3);
    script_affine(&script, "columns", N * N);
    run(&script, 1, 0, A, 8, A, 0);
    script_exit(&script, 0);
    script_exit(&script, 100);
    yajl_val buffers = report("buffers", finish(&script));
    ck_assert_int_eq(integer(row_with(buffers, "name", "a"), "read_bytes"), MATRIX);
    ck_assert_int_eq(integer(row_with(buffers, "name", "c"), "read_bytes"), MATRIX);
}

TEST(a_run_that_wraps_around_is_counted_and_doubted)
{
    struct script script;
    begin(&script);
    script_affine(&script, "wild", UINT64_C(1) << 50);
    run(&script, 1, 0, B, INT64_MIN, 0, 0);
    script_exit(&script, 100);
    const char *store = finish(&script);
    ck_assert_int_eq(repairs(report("summary", store), "run_over_many_blocks"), 1);
    ck_assert_ptr_null(find_row(report("findings", store), "kind", "unused", "buffer", "b"));
}

TEST(gathers_in_rows_of_varying_length)
{
    struct script script;
    begin(&script);
    script_affine(&script, "rows", N);
    script_enter(&script, SITE_LOOP, "entries",
                 (struct sink_scope){.flags = SCOPE_AGGREGATED | SCOPE_COUNTED,
                                     .visits = N,
                                     .iterations = N * N + 7});
    script_range(&script, (struct sink_range){.site = script_site(&script, SITE_STATEMENT, "", 1),
                                              .width = 8,
                                              .address = A,
                                              .size = MATRIX,
                                              .count = N * N + 7,
                                              .access_class = CLASS_INDIRECT,
                                              .jump_percent = 90});
    script_exit(&script, 0);
    run(&script, 2, ACCESS_WRITE, B, 8, 0, 0);
    script_exit(&script, 100);
    const char *store = finish(&script);
    row_with(report("profile", store), "name", "entries", "calls", "10000", "iterations",
             "100000007");
    row_with(report("access", store), "line", "1", "class", "indirect", "count", "100000007");
    row_with(report("dataflow", store), "from", "fill a", "to", "entries", "approximate", "true");
    row_with(report("findings", store), "kind", "indirect", "buffer", "a");
}

TEST(a_copy_has_exact_edges)
{
    struct script script;
    begin(&script);
    script_enter(&script, SITE_FUNCTION, "copy", (struct sink_scope){0});
    script_range(&script,
                 (struct sink_range){.flags = ACCESS_EVERY_BYTE, .address = A, .size = 801});
    script_range(
        &script,
        (struct sink_range){.flags = ACCESS_EVERY_BYTE | ACCESS_WRITE, .address = B, .size = 801});
    script_exit(&script, 100);
    script_sweep(&script, "sum", B, 0, N, 100);
    yajl_val edges = report("dataflow", finish(&script));
    assert_edge(edges, "a", "fill a", "copy", false, 801);
    assert_edge(edges, "b", "copy", "sum", false, 801);
}

TEST(what_unseen_code_was_given_is_neither_unused_nor_write_only)
{
    struct script script;
    begin(&script);
    script_access(&script, (struct sink_access){.flags = ACCESS_UNSEEN, .address = A + 64});
    script_affine(&script, "calls", N);
    script_access(&script, (struct sink_access){.flags = ACCESS_UNSEEN, .address = B});
    script_exit(&script, 100);
    script_allocate(&script, "d", 4 * A, MATRIX);
    script_sweep(&script, "fill d", 0, 4 * A, N * N, 100);
    yajl_val findings = report("findings", finish(&script), "--all");
    row_with(findings, "kind", "unused", "buffer", "c", "evidence", "exact");
    row_with(findings, "kind", "write-only", "buffer", "d", "evidence", "exact");
    for (size_t at = 0; at < 2; at++) {
        const char *name = at ? "b" : "a";
        ck_assert_ptr_null(find_row(findings, "buffer", name, "evidence", "exact"));
        ck_assert_ptr_null(find_row(findings, "buffer", name, "kind", "unused"));
        ck_assert_ptr_null(find_row(findings, "buffer", name, "kind", "write-only"));
    }
}

static void sum_up(struct script *script, const char *loop, uint32_t line, uint32_t flags,
                   uint64_t address)
{
    const context_id in_main =
        sink_context(script->sink, 0, script_site(script, SITE_FUNCTION, "main", 0), 0);
    script->now.stack =
        sink_context(script->sink, in_main, script_site(script, SITE_LOOP, loop, 0), 0);
    script_range(script, (struct sink_range){.site = script_site(script, SITE_STATEMENT, "", line),
                                             .flags = flags,
                                             .width = 8,
                                             .address = address,
                                             .size = 16 * N - 8,
                                             .count = N,
                                             .access_class = CLASS_STRIDED,
                                             .stride = 16});
    script->now.stack = 0;
}

TEST(a_steady_stride_keeps_the_fields_of_ranges_apart)
{
    struct script script;
    begin(&script);
    sum_up(&script, "write x", 1, ACCESS_WRITE, A);
    sum_up(&script, "read y", 2, 0, A + 8);
    sum_up(&script, "read x", 3, 0, A);
    yajl_val edges = report("dataflow", finish(&script));
    ck_assert_uint_eq(count_of(edges), 2);
    row_with(edges, "from", "fill a", "to", "read y");
    row_with(edges, "from", "write x", "to", "read x", "approximate", "true");
}

TEST(a_sum_of_earlier_runs_keeps_their_fields_apart)
{
    struct script script;
    begin(&script);
    script_affine(&script, "write x", N);
    run(&script, 1, ACCESS_WRITE, A, 16, 0, 0);
    script_exit(&script, 100);
    script_affine(&script, "read y", N);
    run(&script, 2, 0, A + 8, 16, 0, 0);
    script_exit(&script, 100);
    sum_up(&script, "write x", 1, ACCESS_WRITE, A);
    sum_up(&script, "read y", 2, 0, A + 8);
    yajl_val edges = report("dataflow", finish(&script));
    ck_assert_uint_eq(count_of(edges), 1);
    row_with(edges, "from", "fill a", "to", "read y", "bytes", "160000");
}
