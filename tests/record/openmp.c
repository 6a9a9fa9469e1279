/* OpenMP's waits. Counts and results follow from the programs' sources. */
#include "tests/support/programs.h"

static const char *record_waits(const char *compiler, const char *which)
{
    build_app(compiler, "-O0", "-fopenmp", program_source("omp_waits.c"));
    return output_of(record("env", "OMP_WAIT_POLICY=passive", "./app", which));
}

TEST(regions_with_task_reductions_copyprivate_or_cancellation_have_their_barriers)
{
    ck_assert_str_eq(record_waits("gcc", "barriers"), "22\n");
    yajl_val profile = report("profile", RUN);
    ck_assert_int_eq(sum_of(profile, "calls", "name", "omp parallel"), 3 * 2);
    /* Three regions and one loop end, and gcc puts a barrier after the copy. */
    row_with(profile, "name", "omp implicit barrier", "calls", "8");
    row_with(profile, "name", "omp barrier", "calls", "4");
    row_with(profile, "name", "omp copyprivate", "kind", "sync");
}

TEST(nestable_locks_and_doacross_loops_are_waits)
{
    ck_assert_str_eq(record_waits("gcc", "locks"), "2\n");
    yajl_val profile = report("profile", RUN);
    ck_assert_int_ge(sum_of(profile, "self", "name", "omp_set_nest_lock", "kind", "sync"), 5000000);
    row_with(profile, "name", "GOMP_doacross_wait", "kind", "sync");
}

static const char *const compilers[] = {"gcc", "clang"};

TABLE_TEST(a_taskwait_with_nothing_to_run_is_a_wait, compilers)
{
    ck_assert_str_eq(record_waits(compilers[row], "tasks"), "5005\n");
    assert_contains(output_of(catscope("export", "--to", "folded", RUN)),
                    "await_other_thread;omp taskwait ");
}

/* This is the code that gcc made before 4.9. */
TEST(a_region_may_be_a_pair_of_calls)
{
    build_app(
        "gcc", "-fopenmp",
        with_headers(
            "void GOMP_parallel_start(void (*)(void *), void *, unsigned), "
            "GOMP_parallel_end(void);\n"
            "static void body(void *count) {\n"
            "#pragma omp parallel for schedule(dynamic) num_threads(1)\n"
            "    for (int i = 0; i < 10; i++) ++*(_Atomic int *)count;\n"
            "}\n"
            "int main(void) {\n"
            "    _Atomic int count = 0;\n"
            "    for (int i = 0; i < 3; i++)\n"
            "        GOMP_parallel_start(body, &count, 2), body(&count), GOMP_parallel_end();\n"
            "    printf(\"%d\\n\", count);\n"
            "}\n"));
    ck_assert_str_eq(output_of(record("./app")), "60\n");
    yajl_val profile = report("profile", RUN);
    ck_assert_int_eq(sum_of(profile, "calls", "name", "omp parallel"), 2 * 3 * 2);
    row_with(profile, "name", "omp implicit barrier", "calls", "12");
}
