/* `catscope record --mode skeleton` as its users run it. Counts follow from the sources. */
#include <elf.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/skeleton/oracle.h"
#include "tests/support/programs.h"

#define record_skeleton(...) record("--mode", "skeleton", "--detail", "all", __VA_ARGS__)

static void build_optimised(const char *source)
{
    require_skeletons_with("gcc");
    write_file("app.c", formatted("#include <pthread.h>\n#include <signal.h>\n#include <stdio.h>\n"
                                  "#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"
                                  "#include <sys/time.h>\n#include <sys/wait.h>\n"
                                  "#define APART __attribute__((noipa))\n#line 1\n%s",
                                  source));
    build_app("gcc", "-O1", "-pthread", "app.c");
}

static int64_t accesses_to(const char *buffer, const char *mode)
{
    return sum_of(report("access", RUN, "--all"), "count", "buffer", buffer, "mode", mode);
}

TEST(a_nest_has_its_loops_buffers_and_classes)
{
    require_skeletons_with("gcc");
    build_app("gcc", "-O1", project_file("tests/data/skeleton/kernels.c"));
    const struct slice before = read_file("app");
    ck_assert_str_eq(output_of(record_skeleton("--", "./app", "all", "40", "9")),
                     output_of(command("./app", "all", "40", "9")));
    ck_assert_mem_eq(read_file("app").data, before.data, before.length);

    yajl_val profile = report("profile", RUN);
    ck_assert_int_eq(integer(row_with(profile, "name", "jacobi"), "calls"), 18);
    ck_assert_int_eq(integer(row_with(profile, "line", "12"), "calls"), 9 * 40 * 40);
    ck_assert_int_eq(integer(row_with(profile, "line", "12"), "iterations"), 9 * 40 * 40 * 40);
    ck_assert_int_eq(integer(row_with(profile, "line", "34"), "iterations"), 9 * 40 * 41 / 2);

    yajl_val access = report("access", RUN);
    ck_assert_int_eq(sum_of(access, "count", "function", "gemm", "buffer", "b"), 9 * 40 * 40 * 40);
    yajl_val column = row_with(access, "function", "transpose", "mode", "read");
    ck_assert_str_eq(string(column, "class"), "strided");
    ck_assert_int_eq(integer(column, "stride"), 40 * 8);
    ck_assert_str_eq(string(row_with(access, "function", "spmv", "buffer", "b"), "class"),
                     "indirect");
    row_with(report("dataflow", RUN), "from_function", "main", "to_function", "gemm", "buffer",
             "b");
    row_with(report("findings", RUN, "--all"), "kind", "tile", "buffer", "a");
}

TEST(a_loop_with_special_ends_is_entered_once)
{
    build_optimised("double in[5000], out[5000], edge[2];\n"
                    "APART void smooth(int n) {\n"
                    "  for (int i = 0; i < n; i++)\n"
                    "    if (i == 0 || i == n - 1) edge[i > 0] += 1; else out[i] = in[i - 1];\n"
                    "}\n"
                    "int main(void) { for (int t = 0; t < 20; t++) smooth(5000); }\n");
    output_of(record_skeleton("./app"));
    yajl_val loop = row_with(report("profile", RUN), "kind", "loop", "line", "3");
    ck_assert_int_eq(integer(loop, "calls"), 20);
    ck_assert_int_eq(accesses_to("out", "write"), 20 * 4998);
    ck_assert_int_eq(accesses_to("edge", "write"), 20 * 2);
}

TEST(a_loop_of_an_inlined_functor_is_named_after_its_class)
{
    write_file("app.cpp", "double x[999];\n"
                          "struct scale { void operator()(int n) {\n"
                          "  for (int i = 0; i < n; i++) x[i] *= 2; } };\n"
                          "int main(int count, char **) { scale()(count * 999); }\n");
    require_skeletons_with("g++");
    build_app("g++", "-O1", "app.cpp");
    output_of(record_skeleton("./app"));
    row_with(report("profile", RUN), "kind", "loop", "function", "scale::operator()(int)");
}

TEST(memcpy_carries_dataflow)
{
    build_optimised("APART void fill(char *p, int n) { for (int i = 0; i < n; i++) p[i] = i; }\n"
                    "APART void copy(char *to, char *from, int n) { memcpy(to, from, n); }\n"
                    "int main(void) {\n"
                    "  char *from = malloc(800), *to = malloc(800);\n"
                    "  fill(from, 800); copy(to, from, 400); return to[0]; }\n");
    output_of(record_skeleton("./app"));
    ck_assert_int_eq(
        sum_of(report("dataflow", RUN), "bytes", "from_function", "fill", "to", "copy"), 400);
}

TEST(a_buffer_that_only_a_library_uses_is_not_called_unused)
{
    build_optimised(
        "int main(void) {\n"
        "  char *text = malloc(50000); char *volatile idle = malloc(50000);\n"
        "  snprintf(text, 50000, \"%d\", getpid()); puts(text); free(text); free(idle); }\n");
    output_of(record_skeleton("./app"));
    yajl_val findings = report("findings", RUN);
    row_with(findings, "kind", "unused");
    ck_assert_ptr_null(find_row(findings, "kind", "unused", "buffer", "text"));
    ck_assert_int_eq(sum_of(findings, "gain", "kind", "unused"), 50000);
}

TEST(the_lowest_peak_saves_nothing_on_a_librarys_own_blocks)
{
    build_optimised("int main(void) {\n"
                    "  FILE *closed = fopen(\"/dev/null\", \"w\");\n"
                    "  fputs(\"some text\", closed); puts(\"more\"); fclose(closed); }\n");
    output_of(record_skeleton("./app"));
    yajl_val summary = report("summary", RUN);
    ck_assert_int_gt(integer(summary, "peak_bytes"), 1000);
    ck_assert_int_eq(integer(summary, "min_peak_bytes"), integer(summary, "peak_bytes"));
}

TEST(folding_keeps_every_access_of_tangled_control_flow)
{
    require_skeletons_with("gcc");
    build_app("gcc", "-O2", project_file("tests/data/skeleton/control.c"));
    ck_assert_int_eq(record_skeleton("--keep", "kept", "./app").status, 3);
    int64_t lines = 0;
    for (const char *din = output_of(catscope("export", "--to", "din", "kept")); *din; din++)
        lines += *din == '\n';
    ck_assert_int_eq(integer(report("summary", RUN), "accesses"), lines);
    ck_assert_int_eq(integer(row_with(report("profile", RUN), "name", "descend"), "calls"), 3 * 6);
}

/* Each thread writes more log than its ring of chunks holds. */
TEST(threads_have_their_tracks_and_see_each_others_blocks)
{
    build_optimised("APART void *chase(void *block) {\n"
                    "  volatile long *next = block; long at = 0;\n"
                    "  for (int step = 0; step < 150000; step++) at = next[at];\n"
                    "  return 0; }\n"
                    "int main(void) {\n"
                    "  for (int round = 0; round < 2; round++) {\n"
                    "    long *ring = calloc(64, 8); pthread_t threads[2];\n"
                    "    for (int t = 0; t < 2; t++) pthread_create(threads + t, 0, chase, ring);\n"
                    "    for (int t = 0; t < 2; t++) pthread_join(threads[t], 0);\n"
                    "    free(ring); } }\n");
    output_of(record_skeleton("./app"));
    ck_assert_int_eq(integer(report("summary", RUN), "tracks"), 5);
    ck_assert_int_eq(sum_of(report("access", RUN), "count", "function", "chase"), 4 * 150000);
}

/* Threads take turns at each row, right after its run. */
TEST(runs_stay_whole_where_openmp_threads_take_turns)
{
    require_skeletons_with("gcc");
    build_app("gcc", "-O1", "-fopenmp",
              write_file("app.c", "double grid[90][100]; volatile int width = 100;\n"
                                  "int main(void) { for (int t = 0; t < 5; t++) {\n"
                                  "#pragma omp parallel for schedule(dynamic) num_threads(3)\n"
                                  "  for (int i = 0; i < 90; i++) { int n = width;\n"
                                  "    for (int j = 0; j < n; j++) grid[i][j] += t; } } }\n"));
    setenv("OMP_WAIT_POLICY", "passive", 1);
    output_of(record_skeleton("./app"));
    ck_assert_int_eq(integer(report("summary", RUN), "tracks"), 3);
    ck_assert_int_eq(accesses_to("grid", "write"), 5 * 90 * 100);
}

TEST(signal_handlers_do_not_disturb_the_log)
{
    build_optimised("volatile long ticks, next[8];\n"
                    "void tick(int number) { ticks = ticks + 1 + next[number & 7]; }\n"
                    "APART long chase(void) { long at = 0;\n"
                    "  for (int step = 0; step < 1000; step++) at = next[at];\n"
                    "  return at; }\n"
                    "int main(void) {\n"
                    "  signal(SIGALRM, tick); long calls = 0;\n"
                    "  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, 0);\n"
                    "  for (; ticks < 20; calls++) chase();\n"
                    "  if (signal(SIGALRM, SIG_IGN) != tick) return 1;\n"
                    "  printf(\"%ld %ld\", calls, ticks); }\n");
    char *rest;
    const long calls = strtol(output_of(record_skeleton("./app")), &rest, 10);
    ck_assert_int_eq(sum_of(report("access", RUN), "count", "function", "chase"), 1000 * calls);
    ck_assert_int_eq(integer(row_with(report("profile", RUN), "name", "tick"), "calls"),
                     strtol(rest, NULL, 10));
}

TEST(children_run_but_stay_out_of_the_trace)
{
    build_optimised("volatile long next[8];\n"
                    "APART long chase(int steps) { long at = 0;\n"
                    "  while (steps--) at = next[at];\n"
                    "  return at; }\n"
                    "int main(int argc, char **argv) {\n"
                    "  if (argc > 1) return chase(7) + 5;\n"
                    "  int forked, executed;\n"
                    "  if (fork() == 0) exit(chase(500000) + 4);\n"
                    "  wait(&forked);\n"
                    "  if (fork() == 0) execl(\"/proc/self/exe\", \"app\", \"again\", NULL);\n"
                    "  wait(&executed);\n"
                    "  printf(\"%d %d\", WEXITSTATUS(forked), WEXITSTATUS(executed));\n"
                    "  return chase(100) + 6; }\n");
    const struct run run = record_skeleton("./app");
    ck_assert_int_eq(run.status, 6);
    ck_assert_str_eq(run.out, "4 5");
    ck_assert_int_eq(accesses_to("next", "read"), 100);
}

TEST(the_ranks_of_a_job_open_from_its_folder)
{
    build_optimised("volatile long cells[100];\n"
                    "int main(void) { int rank = atoi(getenv(\"PMI_RANK\"));\n"
                    "  for (int i = 0; i < 10 + rank; i++) cells[i] = i; }\n");
    static const int ranks[] = {10, 0, 2};
    for (size_t at = 0; at < COUNT_OF(ranks); at++)
        output_of(command("env", formatted("PMI_RANK=%d", ranks[at]), catscope_path(), "record",
                          "--mode", "skeleton", "--logs", "job", "./app"));
    ck_assert_str_eq(output_of(command("find", "job", "-type", "f", "-perm", "/077")), "");
    ck_assert_int_eq(sum_of(report("access", "job"), "count", "buffer", "cells"), 10 + 12 + 20);
    row_with(report("profile", "job"), "name", "main", "calls", "3", "max_rank", "10");
    ck_assert_int_eq(sum_of(report("access", "job/rank-0"), "count", "buffer", "cells"), 10);

    write_file("job/rank-0/run.skeleton.zst", "");
    const struct run run = catscope("report", "access", "job", "--json");
    assert_contains(line_with(run.err, "left out"), "rank-0");
    ck_assert_int_eq(sum_of(json_of_run(run), "count", "buffer", "cells"), 12 + 20);
}

TEST(a_crash_keeps_the_trace_up_to_it)
{
    build_optimised(
        "long table[64];\n"
        "APART void fill(long *to, long n) { for (long i = 0; i != n; i++) to[i] = i; }\n"
        "int main(void) { fill(table, 64); fill(0, 1L << 50); }\n");
    const struct run run = record_skeleton("./app");
    ck_assert_int_eq(run.status, 128 + SIGSEGV);
    assert_contains(run.err, "the trace stops at its last record");
    ck_assert_int_eq(accesses_to("table", "write"), 64);
}

/* Such an unwinder reads the tables of the moved code, so its own trace is not the original's. */
TEST(exceptions_work_with_an_unwinder_that_is_traced_too)
{
    require_skeletons_with("g++");
    build_app("g++", "-O1", "-static-libstdc++", "-static-libgcc",
              project_file("tests/data/skeleton/throwing.cpp"));
    ck_assert_str_eq(output_of(catscope("record", "--mode", "skeleton", "--logs", "kept", "./app")),
                     output_of(command("./app")));
}

TEST(a_function_that_cannot_be_traced_runs_and_is_listed)
{
    build_optimised("long bits[4] = {0, 8};\n"
                    "APART int test_bit(long at) { char set;\n"
                    "  __asm__(\"btq %1, %2; setc %0\" : \"=r\"(set) : \"r\"(at), \"m\"(bits));\n"
                    "  return set; }\n"
                    "int main(void) { return 40 + test_bit(67); }\n");
    const struct run run = record_skeleton("--keep", "kept", "./app");
    ck_assert_int_eq(run.status, 41);
    assert_contains(line_with(run.err, "1 function could not be traced"), "test_bit");
    row_with(member(json_of_run(catscope("replay", "kept", "--json")), "skipped"), "name",
             "test_bit");
}

TEST(a_library_beside_the_program_is_found_and_traced_on_request)
{
    require_skeletons_with("gcc");
    output_of(command("gcc", "-g", "-O1", "-shared", "-fPIC", "-Wl,-soname,libsum.so", "-o",
                      "libsum.so",
                      write_file("sum.c", "int sum(int *a, int n) { int s = 0;\n"
                                          "  while (n--) s += a[n]; return s; }\n")));
    build_app("gcc", "-O1",
              write_file("app.c", "int data[300] = {7}; int sum(int *, int);\n"
                                  "int main(void) { return sum(data, 300); }\n"),
              "-L.", "-lsum", "-Wl,-rpath,$ORIGIN");
    ck_assert_int_eq(record_skeleton("./app").status, 7);
    ck_assert_int_eq(accesses_to("data", "read"), 0);
    ck_assert_int_eq(record_skeleton("--library", "libsum.so", "./app").status, 7);
    ck_assert_int_eq(accesses_to("data", "read"), 300);
}

/* Valgrind cannot run these. Where the processor cannot either, they are only rewritten. */
TEST(avx_512_lanes_follow_their_masks)
{
    require_skeletons_with("gcc");
    build_app("gcc", "-O2", project_file("tests/data/skeleton/wide_lanes.c"));
    const struct run run = record_skeleton("./app");
    assert_lacks(run.err, "use_lanes");
    if (strcmp(output_of(run), "none\n") == 0)
        skip("this processor has no AVX-512");
    ck_assert_int_eq(accesses_to("table", "read"), 2 * 3);
    ck_assert_int_eq(accesses_to("table", "write"), 2 * 3);
    ck_assert_int_eq(accesses_to("letters", "write"), 3);
}

static void assert_not_recorded(const char *message, const char *other_mode, struct run run)
{
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, message);
    assert_contains(run.err, other_mode);
    ck_assert_str_eq(run.out, "");
    ck_assert_str_eq(output_of(command("find", ".", "-name", "run.catsdb*")), "");
}

TEST(files_that_cannot_be_rewritten_are_refused_with_other_modes)
{
    build_optimised("int main(void) { puts(\"ran\"); }\n");
    chmod(write_file("script", "#!/bin/sh\necho ran\n"), 0755);
    assert_not_recorded("is a script", "--mode light", record_skeleton("./script"));

    const struct slice program = read_file("app");
    Elf64_Ehdr *header = keep(memcpy(malloc(program.length), program.data, program.length));
    header->e_shnum = 0;
    chmod(write_bytes("packed", (struct slice){(char *)header, program.length}), 0755);
    assert_not_recorded("no table of sections", "--mode lackey", record_skeleton("./packed"));
    header->e_machine = EM_AARCH64;
    chmod(write_bytes("foreign", (struct slice){(char *)header, program.length}), 0755);
    assert_not_recorded("need x86-64", "--mode light", record_skeleton("./foreign"));
    assert_not_recorded("is for AArch64", "--mode light",
                        record_skeleton("--library", "foreign", "./app"));
}

/* A division takes several times as long as an addition, so instructions rank these wrongly. */
TEST(samples_give_time_beside_instructions)
{
    build_optimised("#include <time.h>\n"
                    "static volatile double cell = 3;\n"
                    "APART static void adding(void) { for (int i = 0; i < 100000; i++) cell; }\n"
                    "APART static void dividing(void) { double x = 1, y = cell;\n"
                    "    for (int i = 0; i < 50000; i++) x = y / x;\n"
                    "    cell = x; }\n"
                    "int main(void) {\n"
                    "    while (clock() < CLOCKS_PER_SEC * 4 / 10) adding(), dividing(); }\n");
    output_of(record_skeleton("./app"));
    yajl_val profile = report("profile", RUN);
    yajl_val adding = row_with(profile, "name", "adding");
    yajl_val dividing = row_with(profile, "name", "dividing");
    ck_assert_int_gt(integer(adding, "inclusive"), integer(dividing, "inclusive"));
    ck_assert_int_lt(integer(adding, "time"), integer(dividing, "time"));
    ck_assert_int_eq(sum_of(profile, "self_time", NULL),
                     integer(row_with(profile, "name", "main"), "time"));
    ck_assert_int_eq(integer(element(report("profile", RUN, "--by", "line"), 0), "line"), 5);
}

/* At -O2, a region starts with a tail call. */
static const char *const levels[] = {"-O1", "-O2"};

TABLE_TEST(a_region_within_a_region_keeps_its_callers_in_samples, levels)
{
    write_file("app.c", "#include <time.h>\n static volatile double cell = 3;\n"
                        "__attribute__((noipa)) void kernel(void) {\n"
                        "#pragma omp parallel num_threads(1)\n"
                        "    { double x = 1, y = cell;\n"
                        "      for (int i = 0; i < 500000; i++) x = y / x;\n"
                        "      cell = x; } }\n"
                        "int main(void) { while (clock() < CLOCKS_PER_SEC * 4 / 10) {\n"
                        "#pragma omp parallel num_threads(1)\n"
                        "    kernel(); } }\n");
    require_skeletons_with("gcc");
    build_app("gcc", levels[row], "-fopenmp", "app.c");
    output_of(record_skeleton("./app"));
    yajl_val profile = report("profile", RUN);
    ck_assert_int_gt(integer(row_with(profile, "name", "kernel"), "time"),
                     integer(row_with(profile, "name", "main"), "time") / 2);
}

TEST(callers_of_the_same_two_kernels_share_a_row_of_dataflow)
{
    build_optimised(
        "APART static void fill(double *a) { for (int i = 0; i < 1000; i++) a[i] = i; }\n"
        "APART static double sum(double *a) { double s = 0;\n"
        "    for (int i = 0; i < 1000; i++) s += a[i];\n"
        "    return s; }\n"
        "int main(void) { double *field = __builtin_malloc(8000);\n"
        "    fill(field);\n"
        "    double first = sum(field);\n"
        "    return first != sum(field); }\n");
    output_of(record_skeleton("./app"));
    row_with(report("dataflow", RUN), "to_function", "sum", "bytes", "16000");
}

TEST(a_block_from_a_call_through_a_pointer_is_not_called_unused)
{
    build_optimised("#include <stdio.h>\n#include <stdlib.h>\n"
                    "FILE *(*volatile plugin)(void *, size_t, const char *) = fmemopen;\n"
                    "void *volatile spare;\n"
                    "int main(void) { FILE *file = plugin(0, 1 << 20, \"w+\");\n"
                    "    spare = malloc(1 << 19);\n"
                    "    return fputs(\"text\", file) < 0 || fclose(file); }\n");
    output_of(record_skeleton("./app"));
    ck_assert_int_eq(sum_of(report("findings", RUN), "gain", "kind", "unused"), 1 << 19);
}
