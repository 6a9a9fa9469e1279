/* --mode calls, against the calls that each program is written to make. */
#include "tests/record/calls.h"

#include <signal.h>

#define count_calls(...) record("--mode", "calls", "--", __VA_ARGS__)

static const struct {
    const char *compiler;
    const char *flags[3];
} builds[] = {
    {"cc", {"-O2", HOOKS, "-D_FORTIFY_SOURCE=2"}},
    {"cc", {"-O0", HOOKS}},
    {"clang", {"-O2", "-finstrument-functions-after-inlining"}},
#ifdef __x86_64__
    {"cc", {"-O2", PATCHES}},
    {"cc", {"-O0", "-fpatchable-function-entry=5", "-no-pie"}},
    {"cc", {"-O2", "-fpatchable-function-entry=7,2", "-fno-omit-frame-pointer"}},
    {"cc", {"-O2", "-fpatchable-function-entry=32", "-fcf-protection"}},
    {"clang", {"-O2", PATCHES}},
    {"clang", {"-O1", "-fpatchable-function-entry=5", "-fcf-protection"}},
#endif
};

TABLE_TEST(the_tree_is_exact_and_the_result_unchanged, builds)
{
    const char *const *flags = builds[row].flags;
    build_app(builds[row].compiler, program_source("contexts.c"), "-fno-inline", flags[0], flags[1],
              flags[2]);
    ck_assert_str_eq(output_of(count_calls("./app", "1000")), output_of(command("./app", "1000")));
    const char *stacks = stacks_of(RUN);
    assert_calls(stacks, "main", 1);
    for (size_t at = 0; at < COUNT_OF(round_of_contexts); at++)
        assert_calls(stacks, round_of_contexts[at].stack, 1000 * round_of_contexts[at].calls);
    ck_assert_uint_eq(count_of_stacks(stacks), COUNT_OF(round_of_contexts) + 1);
}

TEST(the_profile_has_the_calls_and_no_time)
{
    build_app("cc", HOOKS, program_source("contexts.c"));
    output_of(count_calls("./app", "10"));
    yajl_val leaf = element(report("profile", RUN), 0);
    ck_assert_str_eq(string(leaf, "name"), "leaf");
    ck_assert_int_eq(integer(leaf, "calls"), 70);
    ck_assert_int_eq(integer(leaf, "line"), 13);
    ck_assert(!boolean(leaf, "estimated"));
    ck_assert_int_eq(integer(row_with(report("profile", RUN), "name", "main"), "inclusive"), 221);
    ck_assert(is_null(report("summary", RUN), "allocations"));
    ck_assert_int_eq(count_of(report("stacks", RUN)), 0);

    const char *shown = screen("", RUN);
    assert_contains(line_with(shown, "catches"), " 50 ");
    assert_lacks(shown, "~");
}

TABLE_TEST(each_thread_has_a_tree, ways)
{
    build_counted(ways[row], "void leaf(void) {}\n"
                             "void last(void *p) { leaf(); }\n"
                             "pthread_key_t key;\n"
                             "void *work(void *n) {\n"
                             "    pthread_setspecific(key, n);\n"
                             "    for (long i = 0; i < (long)n; i++) leaf();\n"
                             "    return 0; }\n"
                             "int main(void) {\n"
                             "    pthread_t t[3];\n"
                             "    pthread_key_create(&key, last);\n"
                             "    for (long i = 0; i < 3; i++)\n"
                             "        pthread_create(t + i, 0, work, (void *)(100000 << i));\n"
                             "    for (int i = 0; i < 3; i++) pthread_join(t[i], 0);\n"
                             "    usleep(150000);\n"
                             "    leaf();\n"
                             "    pthread_exit(0); }\n");
    output_of(count_calls("./app"));
    const char *stacks = stacks_of(RUN);
    assert_calls(stacks, "work;leaf", 700000);
    assert_calls(stacks, "last;leaf", 3);
    assert_calls(stacks, "main;leaf", 1);
    ck_assert_int_eq(integer(report("summary", RUN), "tracks"), 4);
    yajl_val first = report("profile", RUN, "--track", "thread:thread 0");
    ck_assert_int_eq(sum_of(first, "calls", "name", "leaf"), 1);
}

TABLE_TEST(a_child_counts_its_own_calls_under_the_stack_that_it_inherits, ways)
{
    build_counted(ways[row], "void leaf(void) {}\n"
                             "void spawn(void) {\n"
                             "    leaf();\n"
                             "    if (fork() == 0) { leaf(); leaf(); _exit(0); }\n"
                             "    wait(0); }\n"
                             "int main(int n, char **words) {\n"
                             "    spawn();\n"
                             "    if (n == 1) execl(words[0], words[0], \"again\", NULL); }\n");
    output_of(count_calls("./app"));
    ck_assert_str_eq(stacks_of(RUN), "\nmain 2\nmain;spawn 2\nmain;spawn;leaf 6\n");
}

/* The writer takes some milliseconds over these 130,000 contexts, in which the forks go on. */
TEST(a_child_inherits_no_part_of_a_tree_that_is_being_logged)
{
    build_counted(HOOKS, "void leaf(void) {}\n"
                         "void right(int n);\n"
                         "void left(int n) { if (n) left(n - 1), right(n - 1); }\n"
                         "void right(int n) { if (n) left(n - 1), right(n - 1); }\n"
                         "int main(void) {\n"
                         "    left(16);\n"
                         "    for (int i = 0; i < 150; i++, usleep(700))\n"
                         "        if (fork() == 0) { leaf(); _exit(0); }\n"
                         "    while (wait(0) > 0); }\n");
    output_of(count_calls("./app"));
    assert_calls(stacks_of(RUN), "main;leaf", 150);
}

/* Most of these signals arrive while a call is being counted, and some handlers jump out. */
static const char *const interrupted =
    "volatile long handled, rounds;\n"
    "sigjmp_buf back;\n"
    "void leaf(void) {}\n"
    "void noted(void) {}\n"
    "void handle(int n) { noted(); if (++handled % 50 == 0) siglongjmp(back, 1); }\n"
    "void twig(void) { leaf(); }\n"
    "void after(void) { leaf(); }\n"
    "int main(void) {\n"
    "    stack_t other = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};\n"
    "    sigaltstack(&other, 0);\n"
    "    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, "
    "0);\n"
    "    if (!sigsetjmp(back, 1)) ualarm(100, 100);\n"
    "    while (handled < 2020) twig();\n"
    "    signal(SIGALRM, SIG_IGN);\n"
    "    after();\n"
    "    printf(\"%ld\", handled); }\n";

TABLE_TEST(calls_in_signal_handlers_count_too, ways)
{
    build_counted(ways[row], interrupted);
    const int64_t handled = strtoll(output_of(count_calls("./app")), NULL, 10);
    yajl_val profile = report("profile", RUN);
    ck_assert_int_eq(sum_of(profile, "calls", "name", "handle"), handled);
    ck_assert_int_eq(sum_of(profile, "calls", "name", "noted"), handled);
    const char *stacks = stacks_of(RUN);
    assert_calls(stacks, "main;after;leaf", 1);
    assert_lacks(stacks, "twig;twig");
    assert_lacks(stacks, "handle;twig");
}

TABLE_TEST(libraries_count_from_their_constructors_on_and_keep_their_names, ways)
{
    static const char *const names[] = {"first", "other", "bound"};
    for (size_t at = 0; at < COUNT_OF(names); at++)
        output_of(command("cc", "-g", "-shared", "-fPIC", ways[row], "-o",
                          formatted("lib%s.so", names[at]),
                          write_file("lib.c", formatted("static void %s(void) {}\n"
                                                        "__attribute__((constructor))\n"
                                                        "static void load(void) { %s(); }\n"
                                                        "void run(void) { %s(); }\n",
                                                        names[at], names[at], names[at]))));
    build_app("cc", ways[row],
              write_file("app.c", "#include <dlfcn.h>\n"
                                  "void use(const char *name) {\n"
                                  "    void *library = dlopen(name, RTLD_NOW);\n"
                                  "    ((void (*)(void))dlsym(library, \"run\"))();\n"
                                  "    dlclose(library); }\n"
                                  "int main(void) { use(\"libfirst.so\"); use(\"libother.so\");\n"
                                  "    use(\"libfirst.so\"); }\n"),
              "-Wl,--no-as-needed,-rpath,$ORIGIN", "-L.", "-lbound", "-ldl");
    output_of(count_calls("./app"));
    const char *stacks = stacks_of(RUN);
    assert_calls(stacks, "load;bound", 1);
    assert_calls(stacks, "main;use;load;first", 2);
    assert_calls(stacks, "main;use;run;first", 2);
    assert_calls(stacks, "main;use;run;other", 1);
}

static const struct {
    const char *compiler;
    const char *way;
} cxx_builds[] = {
    {"c++", HOOKS},
    {"clang++", HOOKS},
#ifdef __x86_64__
    {"c++", PATCHES},
    {"clang++", PATCHES},
#endif
};

TABLE_TEST(exceptions_pass_and_leave_no_frames_behind, cxx_builds)
{
    build_app(cxx_builds[row].compiler, "-O2", cxx_builds[row].way,
              write_file("app.cpp", "volatile int done;\n"
                                    "#define APART extern \"C\" __attribute__((noinline))\n"
                                    "APART void leaf() { done = 1; }\n"
                                    "APART void fail() { if (done) throw 1; }\n"
                                    "APART void pass() { leaf(); fail(); done = 1; }\n"
                                    "int main() { for (int i = 0; i < 100; i++)\n"
                                    "    try { pass(); } catch (int) { leaf(); } }\n"));
    output_of(count_calls("./app"));
    ck_assert_str_eq(stacks_of(RUN), "\nmain 1\nmain;pass 100\nmain;pass;leaf 100\n"
                                     "main;pass;fail 100\nmain;leaf 100\n");
}

TABLE_TEST(fortran_and_its_parallel_loops_are_counted, ways)
{
    build_app("gfortran", "-fopenmp", ways[row],
              write_file("app.f90", "subroutine cell(x)\n real :: x\n x = 2\nend\n"
                                    "program grid\n real :: a(500)\n"
                                    "!$omp parallel do num_threads(2)\n"
                                    " do i = 1, 500\n call cell(a(i))\n end do\nend\n"));
    output_of(count_calls("./app"));
    ck_assert_int_eq(sum_of(report("profile", RUN), "calls", "name", "cell_"), 500);
    ck_assert_int_eq(integer(report("summary", RUN), "tracks"), 2);
}

TABLE_TEST(a_deep_recursion_has_a_node_for_each_level, ways)
{
    build_counted(ways[row], "void down(int n) { if (n > 1) down(n - 1); }\n"
                             "int main(void) { down(3000); down(3000); }\n");
    output_of(count_calls("./app"));
    ck_assert_int_eq(sum_of(report("profile", RUN), "calls", "name", "down"), 6000);
    ck_assert_int_eq(
        integer(member(json_of_run(catscope("diff", "--json", "--top", "0", RUN, RUN)), "trees"),
                "shared_edges"),
        3001);
}

static const char *const modes[] = {"calls", "burst"};

TABLE_TEST(a_tree_survives_a_kill, modes)
{
    build_counted(HOOKS, "void leaf(void) {}\n"
                         "int main(void) {\n"
                         "    for (int i = 0; i < 5000; i++) leaf();\n"
                         "    usleep(600000);\n"
                         "    raise(SIGKILL); }\n");
    ck_assert_int_eq(record("--mode", modes[row], "./app").status, 128 + SIGKILL);
    ck_assert_str_eq(stacks_of(RUN), "\nmain 1\nmain;leaf 5000\n");
    assert_contains(output_of(catscope("report", "summary", RUN)), "cut short");
}

TEST(ranks_are_compared_by_their_calls)
{
    build_app("mpicc", HOOKS,
              write_file("app.c",
                         "#include <mpi.h>\n"
                         "void leaf(void) {}\n"
                         "int main(void) {\n"
                         "    int rank;\n"
                         "    MPI_Init(0, 0);\n"
                         "    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
                         "    for (int i = 0; i < 100 + 50 * rank; i++) {\n"
                         "        leaf();\n"
                         "        if (i < 100) MPI_Sendrecv_replace(&(int){0}, 1, MPI_INT,\n"
                         "            !rank, 0, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }\n"
                         "    MPI_Finalize(); }\n"));
    output_of(command(MPIRUN("2"), catscope_path(), "record", "--mode", "calls", "--logs", "logs",
                      "./app"));
    yajl_val leaf = row_with(report("profile", "logs"), "name", "leaf");
    ck_assert_int_eq(integer(leaf, "calls"), 250);
    ck_assert_int_eq(integer(leaf, "min"), 100);
    ck_assert_int_eq(integer(leaf, "max_rank"), 1);
    /* A record for each would make the log grow with the run. */
    ck_assert_int_eq(count_of(report("messages", "logs")), 0);
}

TEST(a_program_that_is_not_built_for_it_is_pointed_out)
{
    build_c_app("int main(void) {}");
    const struct run run = count_calls("./app");
    ck_assert_int_eq(run.status, 0);
    assert_contains(run.err, "-finstrument-functions");
}

TEST(the_mere_names_do_not_choose_a_mode)
{
    build_c_app(
        "int main(void) { puts(\"__cyg_profile_func_enter __patchable_function_entries\"); }");
    assert_contains(record("./app").err, "--mode light");
}

TABLE_TEST(such_a_build_runs_in_other_modes_too, ways)
{
    build_app("cc", ways[row], program_source("contexts.c"));
    ck_assert_str_eq(output_of(record("--mode", "light", "./app")), output_of(command("./app")));
    ck_assert(!find_row(report("profile", RUN), "name", "leaf"));
}

#ifdef __x86_64__
static const struct {
    const char *flags[2];
    const char *advice;
} unpatchable[] = {
    {{"-fpatchable-function-entry=4"}, "-fpatchable-function-entry=14"},
    {{PATCHES, "-fno-asynchronous-unwind-tables"}, "-fasynchronous-unwind-tables"},
};

TABLE_TEST(functions_that_cannot_be_patched_are_reported, unpatchable)
{
    output_of(command("cc", "-o", "app", write_file("app.c", "void f(void) {} int main() { f(); }"),
                      unpatchable[row].flags[0], unpatchable[row].flags[1]));
    const struct run run = count_calls("./app");
    ck_assert_int_eq(run.status, 0);
    assert_contains(line_with(run.err, "2 functions of the program"), unpatchable[row].advice);
}

TEST(a_build_that_would_count_twice_is_refused)
{
    build_app("cc", HOOKS, PATCHES, program_source("contexts.c"));
    const struct run run = count_calls("./app");
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "use one of them");
}

TEST(vector_arguments_reach_a_function_that_is_seen_for_the_first_time)
{
    if (!__builtin_cpu_supports("avx2"))
        skip("this processor has no AVX2");
    build_app(
        "cc", "-O2", "-mavx2", PATCHES,
        write_file("app.c",
                   "typedef double four __attribute__((vector_size(32)));\n"
                   "__attribute__((noinline)) double top(four a, four b, int n) {\n"
                   "    return n ? top(b, a, n - 1) + a[3] : b[2]; }\n"
                   "int main(int n, char **words) {\n"
                   "    return top((four){n, 2, 3, 4}, (four){5, 6, 7, n}, 400) != 1007; }\n"));
    output_of(command("./app"));
    output_of(count_calls("./app"));
}

TEST(a_coroutine_has_the_stack_that_it_runs_on)
{
    build_counted(PATCHES,
                  "#include <ucontext.h>\n"
                  "ucontext_t outer, inner;\n"
                  "void leaf(void) {}\n"
                  "void routine(void) { for (;;) { leaf(); swapcontext(&inner, &outer); } }\n"
                  "void resume(void) { swapcontext(&outer, &inner); leaf(); }\n"
                  "int main(void) {\n"
                  "    getcontext(&inner);\n"
                  "    inner.uc_stack = (stack_t){.ss_sp = malloc(65536), .ss_size = 65536};\n"
                  "    makecontext(&inner, routine, 0);\n"
                  "    for (int i = 0; i < 9; i++) resume(); }\n");
    output_of(count_calls("./app"));
    ck_assert_str_eq(stacks_of(RUN),
                     "\nmain 1\nmain;resume 9\nroutine 1\nroutine;leaf 9\nmain;resume;leaf 9\n");
}
#endif
