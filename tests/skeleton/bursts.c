/* Long runs are watched in bursts. Counts follow from the sources, or from a trace of everything.
 */
#include <stdlib.h>

#include "tests/skeleton/oracle.h"
#include "tests/support/programs.h"

#define record_skeleton(...) output_of(record("--mode", "skeleton", __VA_ARGS__))

static void build(const char *source)
{
    require_skeletons_with("gcc");
    write_file("app.c", formatted("#include <stdlib.h>\n#define APART __attribute__((noipa))\n"
                                  "#line 1\n%s",
                                  source));
    build_app("gcc", "-O2", "-fopenmp", "app.c");
}

/* Runs a program's main() often enough for gaps, and lets its last exit() end it. */
#define AGAIN "-Wl,--wrap=main,--wrap=exit again.o "

static const char *const again =
    "#include <setjmp.h>\n int __real_main(void); void __real_exit(int); jmp_buf next; int runs;\n"
    "void __wrap_exit(int status) { if (runs == 200) __real_exit(status); longjmp(next, 1); }\n"
    "int __wrap_main(void) { while (++runs <= 200) if (!setjmp(next)) __real_main(); }\n";

static const struct {
    const char *compiler;
    const char *flags_and_source;
    const char *arguments;
} builds[] = {
    {"gcc", "-O0 $DATA/skeleton/kernels.c", "all 40 9"},
    {"gcc", "-O3 -funroll-loops $DATA/skeleton/kernels.c", "all 70 9"},
    {"gcc", "-O2 " AGAIN "$DATA/skeleton/control.c", ""},
    {"clang", "-O2 " AGAIN "$DATA/skeleton/control.c", ""},
    {"g++", "-O2 " AGAIN "$DATA/skeleton/throwing.cpp", ""},
    {"gfortran", "-O3 $DATA/programs/fields.f90", "40 30"},
};

TABLE_TEST(gaps_change_neither_the_program_nor_its_totals, builds)
{
    require_skeletons_with(builds[row].compiler);
    output_of(command("gcc", "-O1", "-c", write_file("again.c", again)));
    build_program(formatted("%s -g %s -lm", builds[row].compiler, builds[row].flags_and_source));
    const struct run whole = run_recorder("whole", "", builds[row].arguments);
    const struct run bursts = run_recorder("bursts", "--burst 0", builds[row].arguments);
    ck_assert_int_eq(bursts.status, whole.status);
    ck_assert_str_eq(bursts.out, whole.out);
    ck_assert_int_gt(integer(json_of_run(catscope("replay", "bursts", "--json")), "gaps"), 0);

    yajl_val expected = report("summary", "whole");
    yajl_val actual = report("summary", "bursts");
    const char *const keys[] = {"duration", "accesses", "allocations", "peak_bytes"};
    for (size_t at = 0; at < COUNT_OF(keys); at++)
        ck_assert_int_eq(integer(actual, keys[at]), integer(expected, keys[at]));
}

static const char *const sweeps =
    "enum { N = 300, STEPS = 400 }; double (*a)[N], (*b)[N], rare[N]; int *to; volatile int n = "
    "N;\n"
    "APART void sweep(void) { for (int i = 1; i < n - 1; i++) for (int j = 0; j < n; j++)\n"
    "  b[i][j] = a[i - 1][j] + a[i + 1][j]; }\n"
    "APART void back(void) { for (int j = 0; j < n; j++) for (int i = 1; i < n - 1; i++)\n"
    "  a[i][j] = b[i][to[j]] / 2; }\n"
    "APART void edge(void) { for (int j = 0; j < n; j++) a[N - 1][j] = j; }\n"
    "APART void late(void) { for (int j = 0; j < n; j++) rare[j] = b[1][j]; }\n"
    "int main(void) {\n"
    "  a = calloc(N, sizeof *a);\n"
    "  b = calloc(N, sizeof *b);\n"
    "  to = calloc(N, sizeof *to);\n"
    "  for (int j = 0; j < N; j++) to[j] = rand() % N;\n"
    "  for (int t = 0; t < STEPS; t++) { edge(); sweep(); back(); if (t == n + 33) late(); } }\n";

enum {
    SWEPT = 400 * 298 * 300
};

static int64_t bytes_between(yajl_val dataflow, const char *from, const char *to)
{
    return sum_of(dataflow, "bytes", "from_function", from, "to_function", to);
}

TEST(a_long_run_has_its_counts_classes_and_dataflow_from_a_few_bursts)
{
    build(sweeps);
    record_skeleton("--keep", "kept", "./app");
    ck_assert_int_lt(integer(json_of_run(catscope("replay", "kept", "--json")), "accesses"),
                     SWEPT / 10);
    ck_assert_int_eq(integer(row_with(report("profile", RUN), "name", "sweep"), "calls"), 400);
    ck_assert_int_eq(sum_of(report("profile", RUN), "calls", "name", "for j", "function", "sweep"),
                     400 * 298);

    yajl_val access = report("access", RUN);
    ck_assert_int_eq(sum_of(access, "count", "line", "3", "buffer", "a", "class", "linear"),
                     2 * SWEPT);
    yajl_val column = row_with(access, "line", "5", "buffer", "a");
    ck_assert_int_eq(integer(column, "count"), SWEPT);
    ck_assert_int_eq(integer(column, "stride"), 300 * 8);
    ck_assert(boolean(column, "estimated"));
    ck_assert_int_eq(sum_of(access, "count", "buffer", "rare"), 300);

    /* The last row is the one that the first iterations of a sweep do not reach. */
    yajl_val dataflow = report("dataflow", RUN);
    ck_assert_double_eq_tol((double)bytes_between(dataflow, "edge", "sweep") / (400 * 300 * 8), 1,
                            0.1);
    ck_assert_double_eq_tol((double)bytes_between(dataflow, "back", "sweep") / (16. * SWEPT), 1,
                            0.1);
    ck_assert_double_eq_tol((double)bytes_between(dataflow, "sweep", "back") / (8. * SWEPT), 1,
                            0.1);
    ck_assert(is_null(report("summary", RUN), "min_peak_bytes"));
    assert_contains(catscope("replay", "kept", "--cache", "32K:8:64").err, "--detail all");
    assert_contains(catscope("export", "--to", "din", "kept", "-o", "din").err, "--detail all");
}

TEST(only_traces_beneath_a_function)
{
    build(sweeps);
    record_skeleton("--only", "edge", "--only", "late", "--detail", "all", "./app");
    yajl_val access = report("access", RUN);
    ck_assert_int_eq(sum_of(access, "count", "function", "edge", "buffer", "a"), 400 * 300);
    ck_assert(!boolean(row_with(access, "function", "edge", "buffer", "a"), "estimated"));
    ck_assert_int_eq(sum_of(access, "count", "buffer", "rare"), 300);
    ck_assert_ptr_null(find_row(access, "function", "sweep"));
    assert_contains(record("--mode", "skeleton", "--only", "absent", "./app").err,
                    "no function \"absent\"");
}

TEST(openmp_workers_skip_what_the_first_thread_skips)
{
    build("double x[4000]; volatile int n = 4000;\n"
          "int main(void) { for (int t = 0; t < 3000; t++) {\n"
          "#pragma omp parallel for num_threads(3)\n"
          "  for (int i = 0; i < n; i++) if (i % 3) x[i] = t; } }\n");
    setenv("OMP_WAIT_POLICY", "passive", 1);
    record_skeleton("--keep", "kept", "./app");
    ck_assert_int_lt(integer(json_of_run(catscope("replay", "kept", "--json")), "accesses"),
                     3000 * 1000);
    /* It is an estimate, and where a worker's gaps fall depends on the scheduler. */
    const int64_t writes = INT64_C(3000) * 2666;
    ck_assert_int_le(llabs(sum_of(report("access", RUN), "count", "buffer", "x") - writes),
                     writes / 100);
}

TEST(blocks_that_live_only_in_a_gap_keep_their_place_and_accesses)
{
    build("volatile int n = 1000;\n"
          "APART void use(int t) { int *scratch = malloc(4000 + t);\n"
          "  for (int i = 0; i < n; i++) ((volatile int *)scratch)[i] = i; free(scratch); }\n"
          "int main(void) { for (int t = 0; t < 9000; t++) use(t); }\n");
    record_skeleton("./app");
    ck_assert_int_eq(sum_of(report("buffers", RUN), "allocations", "name", "scratch"), 9000);
    ck_assert_int_eq(integer(report("summary", RUN), "peak_bytes"), 4000 + 8999);
    yajl_val writes = row_with(report("access", RUN), "buffer", "scratch");
    ck_assert(boolean(writes, "estimated"));
    ck_assert_int_eq(integer(writes, "count"), 9000 * 1000);
}
