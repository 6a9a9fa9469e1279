/* Real Nsight Systems exports, against the values that SQL queries found in them. */
#include "tests/import/expected.h"
#include "tests/support/stores.h"
#include "tests/support/test.h"

#ifdef HAVE_SQLITE3

static const struct {
    const char *name;
    int64_t rows_beside_scopes; /* in OSRT_API and NVTX_EVENTS: names, and notices of profiling */
    int64_t second_rows;        /* of runtime calls: those of eventClass 67 */
} traces[] = {
    {"nsys/saxpy-mpi-nvtx.sqlite.gz", 2, 38},
    {"nsys/cloverleaf-2024.sqlite.gz", 3, 0},
    {"nsys/two-gpu-nvtx-2026.sqlite.gz", 0, 0},
};

static void assert_top(yajl_val profile, yajl_val top)
{
    for (size_t at = 0; at < count_of(top); at++) {
        yajl_val found = row_with(profile, "name", element(element(top, at), 0)->u.string);
        ck_assert_int_eq(integer(found, "inclusive"), element(element(top, at), 1)->u.number.i);
        ck_assert_int_eq(integer(found, "calls"), element(element(top, at), 2)->u.number.i);
    }
}

/* Nsight's short name is the template's, which ours has after " in " or before its arguments. */
static void assert_top_templates(yajl_val profile, yajl_val top)
{
    for (size_t at = 0; at < count_of(top); at++) {
        int64_t time = 0;
        int64_t calls = 0;
        for (size_t row = 0; row < count_of(profile); row++) {
            struct slice name = slice_of(string(element(profile, row), "name"));
            slice_take_past(&name, " in ");
            if (strcmp(string(element(profile, row), "kind"), "kernel") == 0 &&
                slice_is(slice_take_until(&name, '<'), element(element(top, at), 0)->u.string)) {
                time += integer(element(profile, row), "inclusive");
                calls += integer(element(profile, row), "calls");
            }
        }
        ck_assert_int_eq(time, element(element(top, at), 1)->u.number.i);
        ck_assert_int_eq(calls, element(element(top, at), 2)->u.number.i);
    }
}

static void assert_copies(struct store *store, yajl_val copies)
{
    static const char *const names[] = {
        [1] = "copy host to device", [2] = "copy device to host", [8] = "copy device to device"};
    for (size_t at = 0; at < count_of(copies); at++) {
        yajl_val kind = element(copies, at);
        struct slice text = slice_of(arguments_of(store, names[element(kind, 0)->u.number.i]));
        uint64_t count = 0;
        uint64_t total = 0;
        for (uint64_t bytes;
             slice_take_prefix(&text, "bytes: ") && slice_take_decimal(&text, &bytes); count++) {
            total += bytes;
            slice_take_prefix(&text, "\n");
        }
        ck_assert_int_eq(count, element(kind, 1)->u.number.i);
        ck_assert_int_eq(total, element(kind, 2)->u.number.i);
    }
}

TABLE_TEST(counts_and_times_match, traces)
{
    yajl_val expected = expected_for(traces[row].name);
    yajl_val tables = member(expected, "rows");
    int64_t rows = 0;
    for (size_t at = 0; at < tables->u.object.len; at++)
        rows += tables->u.object.values[at]->u.number.i;
    const int64_t samples =
        member(tables, "COMPOSITE_EVENTS") ? integer(tables, "COMPOSITE_EVENTS") : 0;

    struct store *store = imported(corpus(traces[row].name));
    yajl_val summary = report("summary", "imported.catsdb");
    ck_assert_str_eq(string(summary, "format"), "nsys");
    ck_assert_int_eq(integer(summary, "events"), rows);
    ck_assert_int_eq(integer(summary, "scopes"),
                     rows - samples - traces[row].rows_beside_scopes - traces[row].second_rows);
    ck_assert(samples ? integer(summary, "samples") == samples : is_null(summary, "samples"));
    ck_assert(is_null(summary, "allocations"));
    ck_assert_int_eq(repairs(summary, "flow_without_other_end"), 0);

    yajl_val profile = report("profile", "imported.catsdb");
    ck_assert_int_eq(sum_of(profile, "calls", "kind", "kernel"),
                     integer(tables, "CUPTI_ACTIVITY_KIND_KERNEL"));
    assert_top_templates(profile, member(expected, "top3_kernel_shortName_ns_calls"));
    assert_copies(store, member(expected, "memcpy_copyKind_count_bytes"));
}

TEST(each_of_cloverleafs_lambdas_is_a_kernel_of_its_own)
{
    yajl_val profile = report("profile", corpus(traces[1].name));
    size_t kernels = 0;
    for (size_t at = 0; at < count_of(profile); at++)
        kernels += strcmp(string(element(profile, at), "kind"), "kernel") == 0;
    ck_assert_uint_eq(kernels, 102);
    row_with(profile, "name", "revert_kernel#1 in par_ranged2d_kernel", "calls", "10");
}

TEST(mpi_comes_through_nvtx)
{
    yajl_val profile = report("profile", corpus(traces[0].name), "--track", "rank:0");
    assert_top(profile, member(expected_for(traces[0].name), "top3_nvtx_ns_calls"));
    row_with(profile, "name", "MPI_Send", "kind", "communication");
    ck_assert_int_eq(integer(report("summary", corpus(traces[0].name)), "flows"), 5 + 15);
}

#endif
