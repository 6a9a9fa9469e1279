/* The blocks of a light recording, against DHAT and against what each program is written to do. */
#include <glob.h>

#include "tests/support/programs.h"

static const struct {
    const char *compiler;
    const char *source;
    const char *argument;
} programs[] = {
    {"cc", "alloc_kinds.c", "1"},    {"cc", "realloc_grow.c", "1"}, {"cc", "churn.c", "20000"},
    {"gfortran", "fields.f90", "8"}, {"c++", "objects.cpp", NULL},
};

/* DHAT runs the program itself, and gives each stack's blocks, bytes, and bytes at the peak. */
static void assert_equals_dhat(const char *argument)
{
    output_of(command("valgrind", "--vgdb=no", "--tool=dhat", "--dhat-out-file=dhat.json",
                      "--run-libc-freeres=no", "./app", argument, "2"));
    yajl_val points = member(parse_json(read_file("dhat.json").data), "pps");
    int64_t blocks = 0;
    int64_t peak = 0;
    for (size_t at = 0; at < count_of(points); at++) {
        blocks += integer(element(points, at), "tbk");
        peak += integer(element(points, at), "gb");
    }
    output_of(record("--", "./app", argument, "2"));
    yajl_val summary = report("summary", RUN);
    ck_assert_int_gt(blocks, 0);
    ck_assert_int_eq(integer(summary, "allocations"), blocks);
    ck_assert_int_eq(integer(summary, "peak_bytes"), peak);
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
}

TABLE_TEST(counts_and_peaks_equal_those_of_dhat, programs)
{
    build_app(programs[row].compiler, "-O1", "-gdwarf-4", program_source(programs[row].source));
    assert_equals_dhat(programs[row].argument);
}

static const char *const corpus_programs[] = {"stencil.c", "patterns.c", "alloc_patterns.c",
                                              "recursion_exits.c"};

TABLE_TEST(so_do_those_of_the_larger_programs, corpus_programs)
{
    build_app("cc", "-O1", "-gdwarf-4", corpus(formatted("../programs/%s", corpus_programs[row])),
              "-lm");
    assert_equals_dhat("2");
}

TEST(a_block_has_its_variable_line_and_stack)
{
    build_c_app("static void fill(void) {\n"
                "    char *table = malloc(5000);\n"
                "    table = realloc(table, 7000);\n"
                "}\n"
                "int main(void) { fill(); fill(); }\n");
    output_of(record("./app"));
    yajl_val buffers = report("buffers", RUN);
    ck_assert_int_eq(
        sum_of(buffers, "allocations", "name", "table", "line", "2", "function", "fill"), 4);
    ck_assert_int_eq(integer(report("summary", RUN), "peak_bytes"), 14000);
    assert_contains(screen("8", RUN), "main › fill");
}

/* With one arena and no cache, an address that one thread frees goes straight to another. */
TEST(threads_that_pass_addresses_around_need_no_repair)
{
    build_c_app("static void *work(void *unused) {\n"
                "    for (int i = 0; i < 5000; i++) {\n"
                "        char *block = malloc(2000);\n"
                "        free(realloc(block, 4000 + i % 7 * 3000));\n"
                "    }\n"
                "    return unused;\n"
                "}\n"
                "int main(void) {\n"
                "    pthread_t threads[6];\n"
                "    for (int i = 0; i < 6; i++) pthread_create(&threads[i], 0, work, 0);\n"
                "    for (int i = 0; i < 6; i++) pthread_join(threads[i], 0);\n"
                "}\n");
    output_of(record("env", "MALLOC_ARENA_MAX=1", "./app"));
    ck_assert_int_eq(sum_of(report("buffers", RUN), "allocations", "function", "work"), 60000);
    ck_assert_uint_eq(member(report("summary", RUN), "repairs")->u.object.len, 0);
}

TEST(parts_of_a_mapping_can_go_and_the_rest_can_move)
{
    build_c_app(
        "enum { M = 1 << 20, RW = PROT_READ | PROT_WRITE, ANON = MAP_PRIVATE | MAP_ANONYMOUS };\n"
        "int main(int argc, char **argv) {\n"
        "    char *arena = mmap(0, 8 * M, RW, ANON, -1, 0);\n"
        "    munmap(arena + 2 * M, 3 * M);\n"
        "    munmap(arena, M);\n"
        "    mremap(arena + 5 * M, 3 * M, 16 * M, MREMAP_MAYMOVE);\n"
        "    mmap(0, 900 * M, PROT_NONE, ANON, -1, 0);\n"
        "    munmap(mmap(0, 64 * M, PROT_READ, MAP_PRIVATE, open(argv[0], O_RDONLY), 0), 64 * M);\n"
        "}\n");
    output_of(record("./app"));
    yajl_val summary = report("summary", RUN);
    ck_assert_str_eq(string(summary, "peak_space"), "mappings");
    ck_assert_int_eq(integer(summary, "peak_bytes"), 17 << 20);
    ck_assert_int_eq(
        sum_of(report("buffers", RUN, "--at", "end"), "live_bytes", "space", "mappings"), 17 << 20);
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
}

TEST(an_allocation_that_fails_is_named_and_keeps_its_errno)
{
    build_c_app("static void *reserve(void) { return malloc(1UL << 60); }\n"
                "int main(void) { return !reserve() && errno == ENOMEM ? 9 : 0; }\n");
    ck_assert_int_eq(record("./app").status, 9);
    const char *summary = output_of(catscope("report", "summary", RUN));
    assert_contains(summary, "exited with status 9");
    assert_contains(summary, "An allocation of 1.0 EiB failed in main › reserve (app.c:1)");
}

TEST(a_child_that_frees_its_parents_blocks_needs_no_repair)
{
    build_c_app("int main(void) { char *freed = malloc(10), *grown = malloc(20);\n"
                "    if (!fork()) return free(freed), !realloc(grown, 5000);\n"
                "    wait(0); }\n");
    output_of(record("./app"));
    row_with(report("buffers", RUN), "function", "main", "bytes", "5000");
    ck_assert_int_eq(repairs(report("summary", RUN), "free_of_dead_id"), 0);
}

/* jemalloc has its own operator new, which calls no malloc(). */
TEST(an_allocator_that_the_user_preloads_stays_and_is_followed)
{
    build_app("c++", "-O0", program_source("objects.cpp"));
    ck_assert_str_eq(output_of(record("./app", "fail")), "caught\n");
    output_of(record("./app"));
    const int64_t usual = sum_of(report("buffers", RUN), "bytes", "function", "main");

    const struct run run =
        catscope("record", "--logs", "logs", "--", "sh", "-c",
                 "LD_PRELOAD=$LD_PRELOAD:libjemalloc.so.2 MALLOC_CONF=stats_print:true exec ./app");
    assert_contains(run.err, "jemalloc statistics");
    ck_assert_int_ge(usual, 8 + 8000 + 512 + 3000 + 100 * 201);
    ck_assert_int_eq(sum_of(report("buffers", "logs"), "bytes", "function", "main"), usual);
    ck_assert_int_eq(repairs(report("summary", "logs"), "free_of_dead_id"), 0);
}

TEST(a_program_with_a_malloc_of_its_own_is_warned_of)
{
    build_c_app(
        "static char pool[1 << 20], *next = pool;\n"
        "void *malloc(size_t size) { return (next += size + 64 & ~63UL) - (size + 64 & ~63UL); }\n"
        "void *calloc(size_t count, size_t size) { return malloc(count * size); }\n"
        "void *realloc(void *old, size_t size) { return old ? memmove(malloc(size), old, size) : "
        "malloc(size); }\n"
        "void free(void *block) {}\n"
        "int main(void) { return !malloc(10); }\n");
    assert_contains(record("./app").err, "has a malloc of its own");
}

TEST(a_rebuilt_program_gives_addresses_until_the_right_one_is_named)
{
    build_c_app("int main(void) { char *first = malloc(100); }");
    output_of(catscope("record", "--logs", "logs", "./app"));
    output_of(command("mv", "app", "recorded"));
    build_c_app("int main(void) { char *other = malloc(200); }");
    const struct run run = catscope("report", "buffers", "logs");
    assert_contains(run.err, "is another build");
    assert_lacks(run.out, "other");
    row_with(report("buffers", "logs", "--exe", "recorded"), "name", "first");
}

TEST(lackey_mode_gives_every_access)
{
    build_app("cc", "-O0", "-gdwarf-4",
              write_file("app.c", "#include <stdlib.h>\n"
                                  "int main(void) {\n"
                                  "    int *cells = malloc(400);\n"
                                  "    for (int i = 0; i < 100; i++) cells[i] = i;\n"
                                  "    return cells[7];\n"
                                  "}\n"));
    ck_assert_int_eq(record("--mode", "lackey", "./app").status, 7);
    yajl_val cells = row_with(report("buffers", RUN), "name", "cells");
    ck_assert_int_eq(integer(cells, "written_bytes"), 400);
    ck_assert_int_eq(integer(cells, "read_bytes"), 4);
    glob_t left;
    ck_assert_int_eq(glob("*.logs*", 0, NULL, &left), GLOB_NOMATCH);
}

static const char *const optimised[][2] = {
    {"gcc", "-O0"}, {"gcc", "-O2"}, {"gcc", "-O3"}, {"clang", "-O2"}};

/* Optimisers move the next call's arguments in between a call and the use of its result. */
TABLE_TEST(no_block_gets_the_name_of_its_neighbour, optimised)
{
    static const char *const names[] = {"rows",  "columns",       "values",
                                        "left",  "right",         "scale",
                                        "spare", "mesh->weights", "mesh->offsets"};
    build_app(
        optimised[row][0], optimised[row][1],
        write_file(
            "app.c",
            "#include <stdlib.h>\n"
            "struct mesh { long cells; double *weights; int *offsets; };\n"
            "void *volatile seen;\n"
            "__attribute__((noinline)) void fill(struct mesh *mesh) {\n"
            "    mesh->weights = malloc(mesh->cells * 128);\n"
            "    mesh->offsets = malloc(mesh->cells * 256);\n"
            "}\n"
            "int main(int count, char **words) {\n"
            "    long n = count * 100L;\n"
            "    char *rows = malloc(n), *columns = malloc(n * 2), *values = malloc(n * 4), *left "
            "= malloc(n * 8);\n"
            "    char *right = malloc(n * 16), *scale = malloc(n * 32), *spare = malloc(n * 64);\n"
            "    fill(&(struct mesh){n});\n"
            "    seen = rows, seen = columns, seen = values, seen = left, seen = right, seen = "
            "scale, seen = spare;\n"
            "}\n"));
    output_of(record("./app"));
    yajl_val buffers = report("buffers", RUN);
    for (size_t at = 0; at < COUNT_OF(names); at++)
        row_with(buffers, "name", names[at], "bytes", formatted("%d", 100 << at));
}

TEST(a_block_is_placed_at_the_caller_of_its_wrapper_however_deep_both_are_inlined)
{
    write_file("app.c", "#include <stdlib.h>\n"
                        "#define INLINE static inline __attribute__((always_inline))\n"
                        "INLINE double *take(int n) { return malloc(8 * n); }\n"
                        "INLINE void work(void) { double *volatile x = take(777); free(x); }\n"
                        "int main(void) { work(); }\n");
    build_app("cc", "-O2", "app.c");
    output_of(record("./app"));
    row_with(report("buffers", RUN), "bytes", "6216", "line", "4");
}
