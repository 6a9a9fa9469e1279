/* --catscope=edges, held against counts known from the source and a counter on every edge. */
#include <signal.h>

#include "tests/support/traced.h"

/* Builds and records a program, and returns its store. Its logs are kept in NAME.logs. */
static const char *recorded(const char *name, const char *source, const char *flag)
{
    const char *store = formatted("%s.catsdb", name);
    const bool is_cxx = slice_ends_with(slice_of(source), ".cpp");
    output_of(command(is_cxx ? TRACED_CXX : TRACED_CC, "--catscope=edges", flag, "-O2", "-pthread",
                      source, "-o", name));
    output_of(catscope("record", "-o", store, "--keep", formatted("%s.logs", name), "--",
                       formatted("./%s", name)));
    return store;
}

static const char *counts_in(const char *store)
{
    return output_of(catscope("report", "profile", store, "--csv"));
}

static int64_t increments_in(const char *store)
{
    return integer(report("summary", store), "events");
}

static const char skewed[] =
    "#include <pthread.h>\n#include <setjmp.h>\n#include <stdlib.h>\n"
    "static _Thread_local volatile int sink; static jmp_buf back;\n"
    "static void *work(void *unused) {\n"
    "  for (int i = 0; i < 100000; i++)\n"
    "    if (i % 10 == 0) sink = 1; else sink = 2;\n" /* line 7 */
    "  return unused; }\n"
    "static void leap(int i) { if (i % 4 == 0) longjmp(back, 1); if (i == 41) exit(0); }\n"
    "int main(void) { pthread_t threads[4];\n"
    "  for (int t = 0; t < 4; t++) pthread_create(&threads[t], 0, work, 0);\n"
    "  for (int t = 0; t < 4; t++) pthread_join(threads[t], 0);\n"
    "  for (volatile int i = 0;; i++)\n"
    "    if (!setjmp(back)) leap(i);\n" /* line 14 */
    "}\n";

TEST(counts_are_exact_across_threads_longjmp_and_exit)
{
    const char *store = recorded("skewed", write_file("skewed.c", skewed), "-g");
    yajl_val profile = report("profile", store);
    ck_assert_double_eq_tol(
        real(row_with(profile, "line", "7", "name", "if true", "calls", "40000"), "share"), 10,
        0.01);
    row_with(profile, "line", "7", "name", "if false", "calls", "360000");
    row_with(profile, "name", "leap", "calls", "42");
    ck_assert_int_eq(sum_of(profile, "calls", "line", "14"), 42 + 11);
    /* An iteration takes at least a test, a remainder, a store, an increment and two branches. */
    ck_assert_int_ge(integer(row_with(profile, "name", "work"), "self"), 6 * 400000);
    ck_assert_str_eq(string(report("summary", store), "clock"), "instructions");
    assert_contains(screen("5", store), "90% of its branch");
    assert_contains(screen("5o", store), "26% true"); /* 11 of the 42 calls of leap() */
    output_of(command("./skewed"));
}

TEST(the_weights_of_a_run_give_the_same_counts_with_fewer_increments)
{
    const char *source = write_file("skewed.c", skewed);
    const char *estimated = recorded("first", source, "-g");
    const char *measured = recorded("second", source, "--catscope-weights=first.logs");
    ck_assert_str_eq(counts_in(measured), counts_in(estimated));
    ck_assert_int_le(increments_in(measured), increments_in(estimated));
    ck_assert_int_lt(increments_in(measured),
                     increments_in(recorded("third", source, "--catscope-counters=blocks")) / 3);
}

/* Each runs COUNT(30) and COUNT(12) once; a third of the iterations take the case. */
static const char *const endings[] = {
    /* The child neither allocates nor writes, and never enters main(). */
    "if (fork() == 0) { COUNT(30); _exit(0); } wait(0); COUNT(12);",
    "COUNT(30); if (fork() == 0) { COUNT(12); exit(0); } wait(0);",
    "if (fork() == 0) { COUNT(30); execl(\"/bin/true\", \"true\", NULL); } wait(0); COUNT(12);",
    "COUNT(30); execl(\"./absent\", \"absent\", NULL); COUNT(12);",
    "COUNT(30); COUNT(12); pthread_exit(0);",
};

TABLE_TEST(counts_are_exact_however_processes_begin_and_end, endings)
{
    const char *source = with_headers(
        formatted("volatile int sink;\n"
                  "#define COUNT(n) for (int i = 0; i < n; i++) switch (i %% 3) case 1: sink = i\n"
                  "int main(void) { %s }\n",
                  endings[row]));
    const char *store = recorded("app", source, "-g");
    yajl_val profile = report("profile", store);
    ck_assert_int_eq(sum_of(profile, "calls", "name", "case 1"), 14);
    ck_assert_int_eq(sum_of(profile, "calls", "name", "default"), 28);
    ck_assert_int_eq(sum_of(profile, "calls", "name", "main"), 1);
    assert_no_repairs(store);
}

TEST(threads_that_come_and_go_take_no_more_memory)
{
    const char *source = with_headers(
        "static void *work(void *unused) { return unused; }\n"
        "int main(void) { pthread_t thread;\n"
        "  for (int i = 0; i < 3000; i++)\n"
        "    pthread_create(&thread, 0, work, 0), pthread_join(thread, 0);\n"
        "  usleep(300000);\n"
        "  long pages; fscanf(fopen(\"/proc/self/statm\", \"r\"), \"%*d %ld\", &pages);\n"
        "  return pages > 2500; }\n");
    row_with(report("profile", recorded("app", source, "-w")), "name", "work", "calls", "3000");
}

/* In the middle of a run, counters in registers and open blocks would give wrong counts. */
TEST(a_crash_leaves_no_counts_and_says_so)
{
    build_app(TRACED_CC, "--catscope=edges", with_headers("int main(void) { abort(); }"));
    const struct run run = record("./app");
    ck_assert_int_eq(run.status, 128 + SIGABRT);
    assert_contains(run.err, "a process left no counts: it crashed or was killed");
}

static void append_statement(struct bytes *out, uint64_t *seed, int labels)
{
    const int target = (int)(next_random(seed) % (uint64_t)labels);
    const int other = (int)(next_random(seed) % (uint64_t)labels);
    static const char *const forms[] = {
        "if (roll() %% 3) goto l%d; else if (roll() %% 2) goto l%d;",
        "switch (roll() %% 5) { case 0: case 1: goto l%d; case 2: goto l%d; }",
        "try { risky(); } catch (int) { if (roll() %% 2) goto l%d; goto l%d; }",
        "if (roll() %% 9 == 0) risky(); if (roll() %% 9 == 0) return %d + %d;",
    };
    bytes_printf(out, forms[next_random(seed) % COUNT_OF(forms)], target, other);
}

/* Random jumps make graphs of every kind, irreducible ones included. */
static const char *random_program(void)
{
    enum {
        FUNCTIONS = 30,
        LABELS = 8
    };
    uint64_t seed = 7;
    struct bytes text = {0};
    bytes_append_string(
        &text, "static unsigned state = 1;\n"
               "static unsigned roll() { return (state = state * 1664525 + 1013904223) >> 16; }\n"
               "static void risky() { if (roll() % 3 == 0) throw 1; }\n");
    for (int function = 0; function < FUNCTIONS; function++) {
        bytes_printf(&text, "static int f%d() {\n", function);
        for (int label = 0; label < LABELS; label++) {
            bytes_printf(&text, "l%d: ", label);
            append_statement(&text, &seed, LABELS);
            bytes_append_string(&text, "\n");
        }
        bytes_append_string(&text, "return 0; }\n");
    }
    bytes_append_string(&text, "int main() { for (int i = 0; i < 50; i++) {\n");
    for (int function = 0; function < FUNCTIONS; function++)
        bytes_printf(&text, "try { f%d(); } catch (int) {}\n", function);
    bytes_append_string(&text, "} }\n");
    return write_file("random.cpp", keep(bytes_release(&text)));
}

static const char *const sources[] = {NULL, "tests/data/programs/recursion_exits.c",
                                      "tests/data/patterns.c"};

TABLE_TEST(solved_counts_equal_those_of_a_counter_on_every_edge, sources)
{
    const char *source = sources[row] ? project_file(sources[row]) : random_program();
    const char *tree = recorded("tree", source, "-g");
    const char *every = recorded("every", source, "--catscope-counters=edges");
    assert_contains(counts_in(tree), "if true");
    ck_assert_str_eq(counts_in(tree), counts_in(every));
    ck_assert_int_lt(increments_in(tree), increments_in(every));
}
