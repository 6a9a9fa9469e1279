/* Real C.A.T.S. traces, against the reference viewer's values and a separate script's. */
#include "tests/import/expected.h"
#include "tests/support/test.h"

static const char *const traces[] = {
    "cats/alloc_kinds.cats",
    "cats/alloc_patterns.cats",
    "cats/cloudsc.cats",
    "cats/gemm.cats",
    "cats/hpccg.cats",
    "cats/hpccg_2025-06_format.json",
    "cats/jacobi2d.cats",
    "cats/jacobi2d_malloc.cats",
    "cats/lulesh_serial.cats.gz",
    "cats/lulesh_serial_O0.cats.gz",
    "cats/lulesh_serial_all_loops.cats.zst",
    "cats/odd_filename.cats",
    "cats/omp_stencil.cats",
    "cats/recursion_exits.cats",
};

static int64_t count_or_zero(yajl_val object, const char *key)
{
    return member(object, key) ? integer(object, key) : 0;
}

TABLE_TEST(counts_match, traces)
{
    yajl_val expected = expected_for(traces[row]);
    yajl_val counts = member(expected, "event_counts");
    yajl_val summary = report("summary", corpus(traces[row]));
    ck_assert_str_eq(string(summary, "clock"), "accesses");
    ck_assert_str_eq(string(member(summary, "evidence"), "accesses"), "first-visit");
    ck_assert_int_eq(integer(summary, "events"), integer(expected, "events"));
    ck_assert_int_eq(integer(summary, "scopes"), integer(counts, "scope_entry"));
    ck_assert_int_eq(integer(summary, "allocations"), integer(counts, "allocation"));
    ck_assert_int_eq(integer(summary, "accesses"), integer(counts, "access"));
    ck_assert(is_null(summary, "min_peak_bytes"));

    yajl_val irregular = member(expected, "irregularities");
    ck_assert_int_eq(repairs(summary, "exit_without_open_entry"),
                     count_or_zero(irregular, "exit_without_open_entry"));
    ck_assert_int_eq(repairs(summary, "scopes_open_at_end"),
                     count_or_zero(irregular, "scopes_open_at_end"));
    ck_assert_int_eq(repairs(summary, "alloc_on_live_id") +
                         repairs(summary, "buffer_name_ambiguous"),
                     count_or_zero(irregular, "alloc_on_live_id"));

    yajl_val kinds = member(expected, "scope_entries_by_type");
    yajl_val profile = report("profile", corpus(traces[row]));
    if (kinds) {
        ck_assert_int_eq(sum_of(profile, "calls", "kind", "function"),
                         count_or_zero(kinds, "func"));
        ck_assert_int_eq(sum_of(profile, "calls", "kind", "loop"), count_or_zero(kinds, "loop"));
        ck_assert_int_eq(sum_of(profile, "calls", "kind", "parallel"),
                         count_or_zero(kinds, "para"));
    }
}

static const char *const viewable[] = {
    "cats/alloc_kinds.cats",
    "cats/alloc_patterns.cats",
    "cats/cloudsc.cats",
    "cats/gemm.cats",
    "cats/hpccg.cats",
    "cats/jacobi2d_malloc.cats",
    "cats/lulesh_serial.cats.gz",
    "cats/lulesh_serial_all_loops.cats.zst",
    "cats/omp_stencil.cats",
    "cats/recursion_exits.cats",
    "cats/constructed_legacy.trace.json",
};

TABLE_TEST(metrics_match_the_viewer, viewable)
{
    yajl_val expected = expected_for(viewable[row]);
    yajl_val viewer = member(expected, "viewer");
    yajl_val summary = report("summary", corpus(viewable[row]));
    ck_assert_int_eq(integer(summary, "peak_bytes"), integer(viewer, "peak_footprint_bytes"));
    ck_assert_int_eq(integer(summary, "allocations"), integer(viewer, "containers"));
    ck_assert_int_eq(integer(summary, "reads"), integer(viewer, "reads"));
    ck_assert_int_eq(integer(summary, "writes"), integer(viewer, "writes"));

    /* The viewer sorts undefined ratios into its median; the script leaves them out, as we do. */
    yajl_val differs = member(member(expected, "independent"), "differs");
    ck_assert_double_eq_tol(
        real(summary, "median_use_ratio"),
        real(member(differs, "median_ratio_percent") ? differs : viewer, "median_ratio_percent"),
        1e-9);
    if (YAJL_IS_STRING(member(viewer, "median_reuse")))
        ck_assert(is_null(summary, "median_reuse_distance"));
    else
        ck_assert_double_eq_tol(real(summary, "median_reuse_distance"),
                                real(viewer, "median_reuse"), 1e-9);

    int64_t bytes = 0;
    yajl_val listed = member(viewer, "buffers");
    for (size_t at = 0; at < count_of(listed); at++)
        bytes += element(element(listed, at), 1)->u.number.i;
    ck_assert_int_eq(sum_of(report("buffers", corpus(viewable[row])), "bytes", NULL), bytes);
}

TEST(each_buffer_of_cloudsc_matches)
{
    yajl_val listed = member(member(expected_for("cats/cloudsc.cats"), "viewer"), "buffers");
    yajl_val buffers = report("buffers", corpus("cats/cloudsc.cats"));
    for (size_t at = 0; at < count_of(listed); at++) {
        yajl_val wanted = element(listed, at);
        if (strcmp(element(wanted, 0)->u.string, "malloc") == 0)
            continue; /* We name that one after its line. */
        yajl_val found = row_with(buffers, "name", element(wanted, 0)->u.string);
        ck_assert_int_eq(integer(found, "bytes"), element(wanted, 1)->u.number.i);
        ck_assert_int_eq(integer(found, "reads") + integer(found, "writes"),
                         element(wanted, 4)->u.number.i);
        ck_assert_double_eq_tol(real(found, "use_ratio"), element(wanted, 5)->u.number.d, 1e-9);
        ck_assert(is_null(found, "read_bytes"));
    }
}

/*
 * The viewer keeps a block in the footprint for good once its address is allocated again, and we
 * end it there. So this replays the trace's own events under our rule.
 */
TEST(a_missed_free_ends_the_earlier_block)
{
    const char *trace = corpus("cats/lulesh_serial_O0.cats.gz");
    yajl_val events = member(parse_json(read_unpacked(trace).data), "events");
    int64_t addresses[64];
    int64_t sizes[64];
    size_t count = 0;
    int64_t live = 0;
    int64_t peak = 0;
    for (size_t at = 0; at < count_of(events); at++) {
        yajl_val event = element(events, at);
        if (!strstr(string(event, "type"), "allocation"))
            continue;
        for (size_t block = 0; block < count; block++) {
            if (addresses[block] == integer(event, "buffer_id")) {
                live -= sizes[block];
                sizes[block] = 0;
            }
        }
        if (member(event, "size")) {
            addresses[count] = integer(event, "buffer_id");
            live += sizes[count++] = integer(event, "size");
        }
        peak = live > peak ? live : peak;
    }
    ck_assert_int_eq(integer(report("summary", trace), "peak_bytes"), peak);
}

TEST(the_map_gives_inputs_and_outputs)
{
    yajl_val roles =
        member(member(expected_for("cats/constructed_legacy.trace.json"), "viewer"), "io");
    yajl_val buffers = report("buffers", corpus("cats/constructed_legacy.trace.json"), "--io-map",
                              corpus("cats/constructed_legacy.io.json"));
    for (size_t at = 0; at < count_of(roles); at++) {
        yajl_val found = row_with(buffers, "name", element(element(roles, at), 0)->u.string);
        ck_assert_int_eq(boolean(found, "input"), YAJL_IS_TRUE(element(element(roles, at), 1)));
        ck_assert_int_eq(boolean(found, "output"), YAJL_IS_TRUE(element(element(roles, at), 2)));
    }
}

TEST(unescaped_file_names_arrive_as_written)
{
    const char *trace = corpus("cats/odd_filename.cats");
    ck_assert_str_eq(string(row_with(report("buffers", trace), "name", "cells"), "file"),
                     "gen\\kernel.c");
    ck_assert_str_eq(string(element(report("access", trace), 0), "file"), "my \"best\" kernel.c");
}
