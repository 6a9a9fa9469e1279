/* Findings follow a range and a choice of tracks. */
#include "tests/cycles/traces.h"
#include "tests/support/script.h"

/* Rank 1 waits 900 us for rank 2 to start up; in the solver, rank 2 waits 8 us twice for rank 1. */
TEST(a_range_shows_the_waits_that_start_up_hides)
{
    const char *trace = write_scopes(
        "t",
        SCOPES({1, 1, "main", 0, 9000}, {1, 1, "MPI_Barrier", 10, 912},
               {1, 1, "MPI_Allreduce", 8918, 8920}, {1, 1, "MPI_Allreduce", 8958, 8960},
               {2, 2, "main", 0, 9000}, {2, 2, "MPI_Barrier", 910, 912},
               {2, 2, "MPI_Allreduce", 8910, 8920}, {2, 2, "MPI_Allreduce", 8950, 8960}),
        "");
    yajl_val whole = report("findings", trace);
    ck_assert_uint_eq(count_of(whole), 1);
    assert_contains(string(element(whole, 0), "message"), "MPI_Barrier");

    yajl_val solver = report("findings", trace, "--from", "8900us");
    ck_assert_uint_eq(count_of(solver), 1);
    assert_contains(string(element(solver, 0), "message"), "wait 16.0 us in MPI_Allreduce");
    ck_assert_double_eq_tol(real(element(solver, 0), "share"), 8, 0.01);
}

enum {
    KEPT = 0x100000,
    EARLY = 0x200000,
    LATE = 0x300000,
    GRID = 0x400000
};

/* Start-up takes 1 ms and has the peak. Then `kept` is idle, while a loop strides for 1 ms. */
static const char *two_phases(void)
{
    struct script script;
    script_begin(&script, "store");
    script_enter(&script, SITE_FUNCTION, "main", (struct sink_scope){0});
    script_allocate(&script, "kept", KEPT, 8000);
    script_allocate(&script, "early", EARLY, 80000);
    script_sweep(&script, "fill", 0, EARLY, 10000, 400000);
    script_sweep(&script, "copy", EARLY, KEPT, 1000, 300000);
    script_sweep(&script, "check", KEPT, EARLY, 1000, 200000);
    script_sweep(&script, "sum", EARLY, 0, 10000, 100000);
    script_free(&script, EARLY);
    script_sweep(&script, "pause", 0, 0, 2, 100000);
    script_allocate(&script, "grid", GRID, 64 * 64 * 8);
    script_affine(&script, "columns", 64);
    script_affine(&script, "rows", 64);
    script_run(&script, (struct sink_run){.width = 8, .address = GRID, .strides = {64 * 8, 8}});
    script_exit(&script, 0);
    script_exit(&script, 1000000);
    script_free(&script, GRID);
    script_free(&script, KEPT);
    script_exit(&script, 10);
    return script_finish(&script);
}

TEST(a_range_has_its_own_peak_and_its_own_loops)
{
    const char *store = two_phases();
    ck_assert(!find_row(report("findings", store), "kind", "late-free", "buffer", "kept"));
    yajl_val later = report("findings", store, "--from", "1050us");
    row_with(later, "kind", "late-free", "buffer", "kept", "gain", "8000", "peak_with_all",
             "32768");
    const int64_t wasted = integer(row_with(later, "kind", "strided"), "gain");
    ck_assert_int_eq(wasted, 64 * 64 * 56);
    ck_assert_int_eq(
        integer(row_with(report("findings", store, "--from", "1600us"), "kind", "strided"), "gain"),
        wasted / 2);
    ck_assert(!find_row(report("findings", store, "--to", "1ms", "--all"), "kind", "strided"));
}

static const char *dead_buffers(bool bursts, bool narrowed)
{
    struct script script;
    script_begin(&script, formatted("store%d%d", bursts, narrowed));
    sink_source(script.sink)->kernel_accesses = true;
    sink_source(script.sink)->bursts = bursts;
    sink_source(script.sink)->narrowed = narrowed;
    script_allocate(&script, "idle", KEPT, 8000);
    script_allocate(&script, "unread", EARLY, 8000);
    script_allocate(&script, "rewritten", LATE, 8000);
    script_sweep(&script, "one", 0, LATE, 1000, 10);
    script_sweep(&script, "two", 0, LATE, 1000, 10);
    script_sweep(&script, "three", LATE, EARLY, 1000, 10);
    return script_finish(&script);
}

static const char *const absences[] = {"unused", "write-only", "dead-store"};

TABLE_TEST(nothing_is_said_never_to_happen_where_accesses_were_not_watched, absences)
{
    row_with(report("findings", dead_buffers(false, false), "--all"), "kind", absences[row],
             "evidence", "exact");
    yajl_val bursts = report("findings", dead_buffers(true, false), "--all");
    ck_assert(!find_row(bursts, "evidence", "exact") && !find_row(bursts, "kind", "unused"));
    ck_assert(
        !find_row(report("findings", dead_buffers(false, true), "--all"), "kind", absences[row]));
}
