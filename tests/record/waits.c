/* The waits and I/O of a light recording. Counts follow from the sources, whatever the speed. */
#include "tests/support/programs.h"

TEST(only_a_lock_that_is_held_is_a_wait)
{
    build_c_app(
        "static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;\n"
        "static void *contend(void *unused) { pthread_mutex_lock(&guard); return unused; }\n"
        "int main(void) {\n"
        "    for (int i = 0; i < 1000; i++) pthread_mutex_lock(&guard), "
        "pthread_mutex_unlock(&guard);\n"
        "    pthread_t thread;\n"
        "    pthread_mutex_lock(&guard);\n"
        "    pthread_create(&thread, 0, contend, 0);\n"
        "    while (*(volatile int *)&guard != 2) usleep(1000); /* glibc's mark for a waiter */\n"
        "    usleep(30000);\n"
        "    pthread_mutex_unlock(&guard);\n"
        "    pthread_join(thread, 0);\n"
        "}\n");
    output_of(record("./app"));
    yajl_val profile = report("profile", RUN);
    yajl_val wait = row_with(profile, "name", "pthread_mutex_lock", "calls", "1", "kind", "sync");
    ck_assert_int_ge(integer(wait, "self"), 30 * 1000 * 1000);
    ck_assert_int_eq(integer(row_with(profile, "name", "contend"), "inclusive"),
                     integer(wait, "self"));
    row_with(profile, "name", "pthread_join", "calls", "1");
}

TEST(a_condition_still_wakes_and_a_read_is_timed)
{
    build_c_app("static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;\n"
                "static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;\n"
                "static int ends[2], ready;\n"
                "static void *produce(void *unused) {\n"
                "    pthread_mutex_lock(&guard); ready = 1; pthread_cond_signal(&changed); "
                "pthread_mutex_unlock(&guard);\n"
                "    write(ends[1], \"x\", 1);\n"
                "    return unused;\n"
                "}\n"
                "int main(void) {\n"
                "    pthread_t thread; char letter; pipe(ends);\n"
                "    pthread_mutex_lock(&guard);\n"
                "    pthread_create(&thread, 0, produce, 0);\n"
                "    while (!ready) pthread_cond_wait(&changed, &guard);\n"
                "    if (read(-1, &letter, 1) != -1 || errno != EBADF) return 1;\n"
                "    return read(ends[0], &letter, 1) != 1 || pthread_join(thread, 0);\n"
                "}\n");
    output_of(record("./app"));
    const char *stacks = output_of(catscope("export", "--to", "folded", "--weight", "calls", RUN));
    assert_contains(stacks, "main;pthread_cond_wait 1\n");
    assert_contains(stacks, "main;read 2\n");
    assert_contains(stacks, "produce;write 1\n");
}

static const char *const openmp_compilers[] = {"gcc", "clang"};

TABLE_TEST(each_thread_of_a_region_has_its_scope_and_barrier, openmp_compilers)
{
    build_app(openmp_compilers[row], "-O1", "-fopenmp",
              write_file("app.c", "#include <stdlib.h>\n"
                                  "#include <unistd.h>\n"
                                  "int main(void) {\n"
                                  "    int sum = 0;\n"
                                  "    for (int step = 0; step < 5; step++) {\n"
                                  "#pragma omp parallel for schedule(dynamic) num_threads(3)\n"
                                  "        for (int i = 0; i < 12; i++) {\n"
                                  "            void *volatile scratch = malloc(100);\n"
                                  "            free(scratch);\n"
                                  "#pragma omp atomic\n"
                                  "            sum += i;\n"
                                  "        }\n"
                                  "        usleep(100000);\n"
                                  "    }\n"
                                  "    return sum != 5 * 66;\n"
                                  "}\n"));
    output_of(record("env", "OMP_WAIT_POLICY=passive", "./app"));
    yajl_val profile = report("profile", RUN);
    yajl_val region = row_with(profile, "name", "omp parallel", "function", "main", "calls", "15");
    row_with(profile, "name", "omp implicit barrier", "calls", "15");
    ck_assert_int_eq(sum_of(report("buffers", RUN), "allocations", "line", "8"), 60);
    /* The serial sleep belongs to no thread's region, though the workers hear nothing during it. */
    const int64_t inside = integer(region, "inclusive");
    ck_assert_int_le(inside, 3 * integer(row_with(profile, "name", "main"), "inclusive") +
                                 200 * 1000 * 1000);
}
