/* The stacks and counts of traced programs, which each one's source fixes. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/traced.h"

/* All stacks, one a line, each with its number of visits. */
static const char *stacks(void)
{
    return output_of(catscope("export", "--to", "folded", "--weight", "calls", RUN));
}

static void assert_stack(const char *line)
{
    const char *all = formatted("\n%s", stacks());
    assert_contains(all, formatted("\n%s\n", line));
}

TEST(early_exits_and_recursion_leave_the_counts_right)
{
    build_app(TRACED_CC, "-O2", program_source("recursion_exits.c"));
    const struct run run = record("./app");
    assert_contains(run.err, "--mode trace");
    ck_assert_str_eq(output_of(run), "9\n-1\n11\n");
    yajl_val profile = report("profile", RUN);
    row_with(profile, "name", "merge_sort", "calls", "31");
    row_with(profile, "name", "for k", "line", "22", "calls", "15", "iterations", "64");
    row_with(profile, "name", "find", "calls", "2");
    /* The first search ends at the pair (0, 9), and the second tries all 120. */
    row_with(profile, "name", "for j", "calls", "17", "iterations", "129");
    row_with(profile, "name", "for i", "function", "prefix", "iterations", "12");
    row_with(profile, "name", "for i", "line", "67", "iterations", "16");
    assert_contains(stacks(), "main;merge_sort;merge_sort;merge_sort;merge_sort;merge_sort ");
    assert_lacks(stacks(), "find;find");
    assert_no_repairs(RUN);
}

TEST(counts_stay_exact_in_aggregated_iterations)
{
    output_of(trace_c("static volatile int sink;\n"
                      "static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
                      "static void rare(void) { sink++; }\n"
                      "static long compared;\n"
                      "static int order(const void *a, const void *b) { compared++; return 0; }\n"
                      "static int down(int n) { return n ? down(n - 1) + sink : 0; }\n"
                      "int main(void) {\n"
                      "    for (int i = 0; i < 3000000; i++)\n"
                      "        if (i % 1000 == 999) rare();\n"
                      "    qsort(calloc(20000, 1), 20000, 1, order);\n"
                      "    fprintf(fopen(\"compared\", \"w\"), \"%ld\\n\", compared);\n"
                      "    return fib(25) != 75025 || down(20000) < 0;\n"
                      "}\n"));
    yajl_val profile = report("profile", RUN);
    row_with(profile, "name", "for i", "calls", "1", "iterations", "3000000");
    row_with(profile, "name", "fib", "calls", "242785"); /* 2 fib(26) - 1 */
    row_with(profile, "name", "down", "calls", "20001");
    row_with(profile, "name", "order", "calls", formatted("%d", await_number_in("compared")));
    assert_stack("main;for i;if;rare 3000");
    ck_assert_int_lt(integer(report("summary", RUN), "events"), 10000);
    assert_no_repairs(RUN);
}

/*
 * Its totals are logged several times, while inner scopes are open. The program times each nap from
 * inside and from outside, and a stall at any point keeps the traced time between those two.
 */
TEST(scopes_that_are_long_enough_have_real_times)
{
    const char *out = output_of(
        trace_c("#include <time.h>\n"
                "static long inside, outside;\n"
                "static long now(void) {\n"
                "    struct timespec t;\n"
                "    clock_gettime(CLOCK_MONOTONIC, &t);\n"
                "    return t.tv_sec * 1000000000 + t.tv_nsec; }\n"
                "static void nap(void) { inside -= now(); usleep(500); inside += now(); }\n"
                "static void pass(int count) {\n"
                "    for (int j = 0; j < count; j++) outside -= now(), nap(), outside += now(); }\n"
                "static void busy(void) { for (int k = 0; k < 3000; k++) pass(0); }\n"
                "int main(void) {\n"
                "    for (int i = 0; i < 9; i++) busy(), pass(i == 7 ? 800 : 1);\n"
                "    printf(\"%ld %ld\", inside, outside); }\n"));
    char *rest;
    const int64_t inside = strtoll(out, &rest, 10);
    const int64_t outside = strtoll(rest, NULL, 10);
    yajl_val profile = report("profile", RUN);
    const int64_t napping = integer(row_with(profile, "name", "nap", "calls", "808"), "inclusive");
    ck_assert_int_ge(inside, 808 * 500000);
    ck_assert_int_ge(napping, inside);
    ck_assert_int_le(napping, outside);
    ck_assert_int_le(napping, integer(row_with(profile, "name", "main"), "inclusive"));
    row_with(profile, "name", "for j", "calls", "27009", "iterations", "808");
    assert_no_repairs(RUN);
}

TEST(the_summary_names_a_nest_whose_inner_loop_has_no_time)
{
    output_of(trace_c("static volatile int cell;\n"
                      "int main(void) {\n"
                      "    for (int outer = 0; outer < 100000; outer++)\n"
                      "        for (int inner = 0; inner < 200; inner++) cell++;\n"
                      "}\n"));
    ck_assert(is_null(row_with(report("profile", RUN), "name", "for inner"), "inclusive"));
    assert_contains(output_of(catscope("report", "summary", RUN)), "for outer in main");
}

static const char *const repeats[] = {"3", "20000"};

TABLE_TEST(a_jump_ends_the_scopes_that_it_leaves, repeats)
{
    output_of(trace_c(
        formatted("static jmp_buf back;\n"
                  "static void deep(void) { for (int k = 0;; k++) longjmp(back, 1), getpid(); }\n"
                  "static void after(void) { getpid(); }\n"
                  "int main(void) {\n"
                  "    for (volatile int i = 0; i < %s; i++) {\n"
                  "        if (!setjmp(back)) deep();\n"
                  "        after();\n"
                  "    }\n"
                  "}\n",
                  repeats[row])));
    assert_stack(formatted("main;loop;after %s", repeats[row]));
    row_with(report("profile", RUN), "name", "deep", "calls", repeats[row]);
    assert_no_repairs(RUN);
}

TABLE_TEST(so_does_an_exception, repeats)
{
    build_app(
        TRACED_CXX, "-O2",
        write_file("app.cpp", formatted("#include <unistd.h>\n"
                                        "struct Guard { ~Guard() { getpid(); } };\n"
                                        "static void fail(int k) { if (k == 2) throw k; }\n"
                                        "static void deep() { for (int k = 0;; k++) fail(k); }\n"
                                        "static void guarded() { Guard guard; deep(); }\n"
                                        "static void handle() { getpid(); }\n"
                                        "int main() {\n"
                                        "    for (int i = 0; i < %s; i++)\n"
                                        "        try { guarded(); } catch (int) { handle(); }\n"
                                        "}\n",
                                        repeats[row])));
    output_of(record("./app"));
    assert_stack(formatted("main;for i;handle %s", repeats[row]));
    assert_stack(formatted("main;for i;guarded;Guard::~Guard %s", repeats[row]));
    row_with(report("profile", RUN), "name", "for k", "iterations",
             formatted("%ld", 3 * strtol(repeats[row], NULL, 10)));
    assert_no_repairs(RUN);
}

TEST(a_child_keeps_its_stack_and_none_of_its_parents_counts)
{
    output_of(
        trace_c("static void step(void) { getpid(); }\n"
                "static void in_child(void) { char *own = malloc(700); own[0] = 1; exit(0); }\n"
                "int main(void) {\n"
                "    for (int i = 0; i < 50000; i++) {\n"
                "        step();\n"
                "        if (i == 40000 && fork() == 0) in_child(), getpid();\n"
                "    }\n"
                "    wait(0);\n"
                "}\n"));
    row_with(report("profile", RUN), "name", "step", "calls", "50000");
    assert_contains(stacks(), "main;for i;if;in_child 1\n");
    row_with(report("buffers", RUN), "name", "own", "written_bytes", "1");
    assert_no_repairs(RUN);
}

static const struct {
    const char *statement;
    int status;
} endings[] = {{"exit(3)", 3},
               {"_exit(4)", 4},
               {"abort()", 128 + SIGABRT},
               {"*(volatile char *)8 = 1", 128 + SIGSEGV},
               {"raise(SIGTERM)", 128 + SIGTERM},
               {"execlp(\"true\", \"true\", NULL)", 0}};

TABLE_TEST(no_ending_loses_a_count, endings)
{
    const struct run run =
        trace_c(formatted("static void step(char *p, int i) { *p = 1; if (i == 29999) %s; }\n"
                          "int main(void) {\n"
                          "    char *mark = malloc(1);\n"
                          "    for (int i = 0; i < 50000; i++) step(mark, i);\n"
                          "}\n",
                          endings[row].statement));
    ck_assert_int_eq(run.status, endings[row].status);
    assert_stack("main;for i;step 30000");
    row_with(report("profile", RUN), "name", "for i", "iterations", "30000");
    row_with(report("buffers", RUN), "name", "mark", "written_bytes", "30000");
}

TEST(a_crash_in_a_nest_shows_the_loop)
{
    const struct run run =
        trace_c("int main(int count, char **words) {\n"
                "    volatile char *past = mmap(0, 4096, 0, MAP_PRIVATE | MAP_ANON, -1, 0);\n"
                "    for (int i = 0; i < count * 100; i++) past[i] = 1;\n"
                "}\n");
    ck_assert_int_eq(run.status, 128 + SIGSEGV);
    ck_assert(is_null(row_with(report("profile", RUN), "name", "for i"), "iterations"));
}

/* The program never exits, so only the periodic flush can have logged its totals. */
TEST(a_kill_leaves_the_totals_so_far)
{
    build_app(TRACED_CC, "-O2",
              with_headers("static void step(int i) { if (i > 20000) usleep(1000); }\n"
                           "int main(void) {\n"
                           "    for (int i = 0; i < 21000; i++) step(i);\n"
                           "    dprintf(creat(\"pid\", 0666), \"%d\\n\", getpid());\n"
                           "    pause();\n"
                           "}\n"));
    const pid_t job =
        start_in_background(WORDS(catscope_path(), "record", "--keep", "logs", "-o", RUN, "./app"));
    const pid_t program = await_number_in("pid");
    while (!strstr(catscope("export", "--to", "folded", "--weight", "calls", "logs").out,
                   "main;for i;step 21000\n"))
        usleep(50 * 1000);
    kill(program, SIGKILL);
    waitpid(job, NULL, 0);
    row_with(report("memory", RUN), "ending", "unclean");
    assert_stack("main;for i;step 21000");
}

static const char *const omp_steps[] = {"4", "1500"};

TABLE_TEST(parallel_regions_are_counted_on_every_thread, omp_steps)
{
    const int steps = (int)strtol(omp_steps[row], NULL, 10);
    const char *text = read_file(program_source("omp_stencil.c")).data;
    const char *place = strstr(text, "STEPS 4");
    build_app(TRACED_CC, "-O2", "-fopenmp",
              write_file("app.c",
                         formatted("%.*sSTEPS %d%s", (int)(place - text), text, steps, place + 7)));
    output_of(
        record("--mode", "trace", "env", "OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive", "./app"));
    yajl_val profile = report("profile", RUN);
    row_with(profile, "kind", "parallel", "line", "29", "calls", formatted("%d", 3 * steps));
    row_with(profile, "name", "for i", "line", "29", "iterations", formatted("%d", 62 * steps));
    yajl_val buffers = report("buffers", RUN);
    ck_assert_int_eq(sum_of(buffers, "allocations", "name", "row"), 62 * steps);
    ck_assert_int_eq(sum_of(buffers, "written_bytes", "name", "row"), 62 * steps * 512);
    row_with(buffers, "name", "tail", "written_bytes", "8");
    ck_assert(!find_row(report("findings", RUN, "--all"), "kind", "unused"));
    ck_assert_int_lt(integer(report("summary", RUN), "events"), 30000);
    assert_no_repairs(RUN);
}

TEST(a_signal_handler_may_interrupt_any_hook)
{
    output_of(
        trace_c("#include <sys/time.h>\n"
                "static volatile int ticks;\n"
                "static void tick(int number) { for (int k = 0; k < 2; k++) getpid(); ticks++; }\n"
                "static void step(char *p) { ++*p; }\n"
                "int main(void) {\n"
                "    char *mark = calloc(1, 1);\n"
                "    signal(SIGALRM, tick);\n"
                "    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, 0);\n"
                "    for (int i = 0; i < 5000000; i++) step(mark);\n"
                "    signal(SIGALRM, SIG_IGN);\n"
                "    return !ticks;\n"
                "}\n"));
    assert_stack("main;for i;step 5000000");
    row_with(report("buffers", RUN), "name", "mark", "written_bytes", "5000000");
}

/* The probes make calling() many times longer, and the C library not at all. */
TEST(a_traced_program_is_ranked_without_the_probes)
{
    build_app(
        TRACED_CC, "-O2",
        with_headers(BUSY_LOOP
                     "static int cells[64];\n"
                     "static void tiny(int *cell) { if (*cell < 0) tiny(cell + 1); ++*cell; }\n"
                     "static void calling(void) { FOR(1000) tiny(&cells[turn % 32]); }\n"
                     "static void plain(void) { FOR(700) random(); }\n"
                     "int main(void) { calling(); plain(); }\n"));
    output_of(record("./app"));
    yajl_val profile = report("profile", RUN);
    ck_assert_int_lt(
        integer(row_with(profile, "name", "calling", "estimated", "true"), "inclusive"),
        integer(row_with(profile, "name", "plain"), "inclusive"));
    assert_contains(output_of(catscope("report", "profile", RUN)), "without the probes");
}
