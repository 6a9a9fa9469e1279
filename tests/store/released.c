/*
 * What a release wrote must open in every later one. Never write these stores again. The figures
 * come from the stencil's source, and from otf2-print on an EZTrace run of a two-rank halo
 * exchange.
 */
#include "base/file.h"
#include "tests/support/test.h"

#define STENCIL project_file("tests/data/format-1/stencil.catsdb")
#define HALO project_file("tests/data/format-1/halo.catsdb")

TEST(format_1_keeps_memory_accesses_and_findings)
{
    output_of(catscope("verify", STENCIL));
    yajl_val summary = report("summary", STENCIL);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 45088);
    ck_assert_int_eq(integer(summary, "min_peak_bytes"), 16416);
    row_with(report("profile", STENCIL), "name", "for j", "function", "laplace", "iterations",
             "3600");
    row_with(report("buffers", STENCIL, "--from", "1%"), "name", "tmp", "allocations", "4");
    row_with(report("access", STENCIL), "buffer", "dead", "class", "linear", "count", "1024");
    row_with(report("dataflow", STENCIL), "from_function", "laplace", "to_function", "scale",
             "bytes", "28800");
    yajl_val findings = report("findings", STENCIL);
    row_with(findings, "kind", "late-free", "buffer", "init", "gain", "8192");
    row_with(findings, "kind", "fusable-loops", "line", "17", "other_line", "22");
    assert_contains(line_with(screen("", STENCIL), "dead"), "·W");
}

TEST(format_1_keeps_ranks_and_messages)
{
    output_of(catscope("verify", HALO));
    row_with(report("profile", HALO), "name", "MPI_Wait", "calls", "80", "inclusive", "361768500");
    row_with(report("messages", HALO, "--to", "100%"), "from", "1", "to", "0", "count", "20",
             "bytes", "20480");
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
    const char *shown = screen("'a", STENCIL);
    assert_contains(shown, "[3 Access]");
    assert_contains(line_with(shown, ">"), "dead");
}
