/*
 * What a release wrote must open in every later one. Never write these stores again. The figures
 * come from the stencil's source, and from otf2-print on an EZTrace run of a two-rank halo
 * exchange.
 */
#include "base/file.h"
#include "tests/support/test.h"

static const char *const formats[] = {"format-1", "format-2"};

static const char *sample(const char *format, const char *name)
{
    return project_file(formatted("tests/data/%s/%s.catsdb", format, name));
}

TABLE_TEST(a_store_keeps_memory_accesses_and_findings, formats)
{
    const char *stencil = sample(formats[row], "stencil");
    output_of(catscope("verify", stencil));
    yajl_val summary = report("summary", stencil);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 45088);
    ck_assert_int_eq(integer(summary, "min_peak_bytes"), 16416);
    row_with(report("profile", stencil), "name", "for j", "function", "laplace", "iterations",
             "3600");
    row_with(report("buffers", stencil, "--from", "1%"), "name", "tmp", "allocations", "4");
    row_with(report("access", stencil), "buffer", "dead", "class", "linear", "count", "1024");
    row_with(report("dataflow", stencil), "from_function", "laplace", "to_function", "scale",
             "bytes", "28800");
    yajl_val findings = report("findings", stencil);
    row_with(findings, "kind", "late-free", "buffer", "init", "gain", "8192");
    row_with(findings, "kind", "fusable-loops", "line", "17", "other_line", "22");
    assert_contains(line_with(screen("", stencil), "dead"), "·W");
}

TABLE_TEST(a_store_keeps_ranks_and_messages, formats)
{
    const char *halo = sample(formats[row], "halo");
    output_of(catscope("verify", halo));
    row_with(report("profile", halo), "name", "MPI_Wait", "calls", "80", "inclusive", "361768500");
    row_with(report("messages", halo, "--to", "100%"), "from", "1", "to", "0", "count", "20",
             "bytes", "20480");
}

/* Of tests/data/rocprof.json. */
TEST(format_2_keeps_kernels_launches_and_arguments)
{
    const char *gpu = sample("format-2", "gpu");
    output_of(catscope("verify", gpu));
    ck_assert_int_eq(integer(report("summary", gpu), "flows"), 3);
    row_with(report("profile", gpu, "--track", "gpu:3"), "name", "axpy()", "calls", "2",
             "inclusive", "160");
    assert_contains(
        output_of(catscope("query", "SELECT int_value FROM args WHERE key = 'args.grid[0]'", gpu)),
        "512");
}

/* `kernels jacobi 200 30000`, built by gcc 12 with -O1 -g and watched in bursts. */
TEST(skeleton_2_keeps_what_its_gaps_counted)
{
    const char *log = project_file("tests/data/skeleton/format-2");
    const int64_t sweeps = 60000;
    yajl_val profile = report("profile", log);
    ck_assert_int_eq(integer(row_with(profile, "name", "jacobi"), "calls"), sweeps);
    ck_assert_int_eq(sum_of(report("access", log), "count", "function", "jacobi"),
                     sweeps * 5 * 198 * 198);
}

/* Rank 1 of 2 of `halo 3`, whose program is gone. It has two arrays of 65,792 doubles. */
TEST(log_1_keeps_blocks_calls_and_messages)
{
    const char *log = project_file("tests/data/format-1/halo-rank-1.catslog.zst");
    row_with(report("messages", log), "from", "1", "to", "0", "count", "6", "bytes", "6144");
    row_with(report("profile", log), "name", "MPI_Wait", "calls", "12");
    ck_assert_int_eq(sum_of(report("buffers", log), "allocations", "bytes", "526336"), 2);
    row_with(report("memory", log), "name", "rank 1", "ending", "exit", "exit_status", "0");
}

/* `churn_oracle 4 60 90000 wait` at the smallest limit, then SIGSEGV. It printed these figures. */
TEST(log_2_keeps_totals_its_tail_and_the_signal)
{
    const char *log = project_file("tests/data/format-2/churn.catslog.zst");
    yajl_val summary = report("summary", log);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 3877891);
    ck_assert_str_eq(string(element(member(summary, "ended_badly"), 0), "signal"), "SIGSEGV");
    row_with(report("buffers", log, "--at", "peak"), "allocations", "34512", "bytes", "41645010",
             "live_bytes", "1017526");
    row_with(report("buffers", log, "--at", "end"), "allocations", "34400", "live_bytes", "539700");
    row_with(report("profile", log), "name", "write", "calls", "15001");
}

/* The peak is Massif's for `hydro`, whose kernels are called once in each of its 1,194 steps. */
TEST(format_1_keeps_sums_and_fates)
{
    const char *hydro = project_file("tests/data/format-1/hydro.catsdb");
    output_of(catscope("verify", hydro));
    row_with(report("memory", hydro), "peak_bytes", "304304", "ending", "exit");
    row_with(report("profile", hydro), "name", "advance", "calls", "1194");
    row_with(report("findings", hydro), "kind", "write-only", "buffer", "entropy");
    assert_contains(screen("", hydro), "later iterations are aggregated");
    assert_contains(screen("4z", hydro), "297K");
}

/* One run of `for (i = 0; i < 100; i++) if (i % 10 == 0) ...`, on line 3. */
TEST(log_1_keeps_edge_counts)
{
    yajl_val profile = report("profile", project_file("tests/data/format-1/edges.catslog"));
    row_with(profile, "line", "3", "name", "if true", "calls", "10");
    row_with(profile, "line", "3", "name", "if false", "calls", "90");
}

TEST(marks_1_lead_to_their_place)
{
    ck_assert(file_make_folders(".local/state/catscope/marks"));
    write_file(".local/state/catscope/marks/371160-d4d895e0",
               "catscope marks 1\n"
               "a access 123162 118834 277153 0 18446744073709551615 4205876625 2408597485 "
               "1261153682 1\n");
    const char *shown = screen("'a", sample("format-1", "stencil"));
    assert_contains(shown, "[3 Access]");
    assert_contains(line_with(shown, ">"), "dead");
}
