/* Lackey logs whose right results follow from the programs' source. */
#include "tests/support/record.h"
#include "tests/support/test.h"

/* `stencil 32 4` has five grids of 8,192 bytes, half a grid and four norms; it needs two grids. */
TEST(the_stencil_has_its_peaks_and_names)
{
    yajl_val summary = report("summary", STENCIL_LOG);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 5 * 8192 + 4096 + 32);
    ck_assert_int_eq(integer(summary, "min_peak_bytes"), 2 * 8192 + 32);
    yajl_val buffers = report("buffers", STENCIL_LOG);
    row_with(buffers, "name", "tmp", "line", "35", "allocations", "4", "function", "step");
    row_with(buffers, "name", "unused", "line", "47", "read_bytes", "0", "written_bytes", "0");
    row_with(buffers, "name", "norms", "line", "49", "written_bytes", "32");
}

TEST(the_stencil_has_its_calls_and_iterations)
{
    yajl_val profile = report("profile", STENCIL_LOG);
    row_with(profile, "name", "fill", "calls", "2", "line", "10");
    row_with(profile, "name", "laplace", "calls", "4");
    row_with(profile, "name", "for t", "function", "main", "line", "54", "iterations", "4");
    row_with(profile, "name", "for i", "function", "laplace", "calls", "4", "iterations", "120");
    row_with(profile, "name", "for j", "function", "laplace", "calls", "120", "iterations", "3600");
}

/* Of each step's 4,500 reads in laplace, 120 are of the border, which only `copy` ever writes. */
TEST(the_stencil_has_its_dataflow_by_address)
{
    yajl_val edges = report("dataflow", STENCIL_LOG);
    ck_assert_int_eq(sum_of(edges, "bytes", "from_function", "add_into", "to_function", "laplace",
                            "carried", "true"),
                     3 * (4500 - 120) * 8);
    ck_assert_int_eq(sum_of(edges, "bytes", "from_function", "copy", "to_function", "laplace",
                            "carried", "false"),
                     (4500 + 3 * 120) * 8);
    row_with(edges, "buffer", "tmp", "from_function", "laplace", "to_function", "scale", "bytes",
             "28800", "carried", "false");
    ck_assert(!find_row(edges, "buffer", "tmp", "carried", "true"));
    ck_assert(!find_row(edges, "buffer", "dead"));
}

TEST(each_class_is_told_apart)
{
    yajl_val access = report("access", PATTERNS_LOG);
    row_with(access, "function", "spmv", "buffer", "x", "class", "indirect", "count", "8192");
    row_with(access, "function", "spmv", "buffer", "val", "class", "linear", "stride", "8");
    row_with(access, "function", "col_walk", "class", "strided", "stride", "256");
    row_with(access, "function", "row_walk", "class", "linear");
    row_with(access, "function", "sum_mass", "buffer", "p", "class", "strided", "stride", "64");
    /* Each of its eight stores strides, but together they write whole structs. */
    row_with(access, "function", "place", "buffer", "p", "class", "linear", "count", "8192");
    row_with(report("access", STENCIL_LOG), "buffer", "u", "line", "56", "class", "constant");
}

/* spmv jumps backward from a block at its end, which is no loop. */
TEST(a_backward_branch_alone_is_no_loop)
{
    yajl_val profile = report("profile", PATTERNS_LOG);
    ck_assert_int_eq(sum_of(profile, "iterations", "function", "spmv", "kind", "loop"),
                     2 * (1024 + 4096));
    ck_assert_int_eq(sum_of(profile, "iterations", "function", "col_walk", "kind", "loop"),
                     2 * (32 + 1024));
}

TEST(names_never_come_from_another_program)
{
    const struct run wrong =
        catscope("report", "profile", project_file("tests/data/patterns.lackey.zst"), "--exe",
                 project_file("examples/demo/stencil.elf"));
    ck_assert_int_eq(wrong.status, 1);
    assert_contains(wrong.err, "is not the program that was traced");

    const struct run bare =
        catscope("report", "summary", "--json", project_file("examples/demo/stencil.lackey.zst"));
    assert_contains(bare.err, "give it with --exe");
    ck_assert_int_eq(integer(json_of_run(bare), "peak_bytes"), 45088);
}

TEST(the_logs_own_command_names_the_program)
{
    write_bytes("stencil", read_file(project_file("examples/demo/stencil.elf")));
    row_with(report("buffers", project_file("examples/demo/stencil.lackey.zst")), "name", "result");
}

TEST(time_stamps_threads_and_foreign_lines_are_understood)
{
    const char *log =
        write_file("log", "==00:00:00:01.548 7== Lackey, an example Valgrind tool\n"
                          "I  00001000,3\n M 00009000,4\nthe program's own output\n"
                          "--00:00:00:01.549 7--   SCHED[2]:  acquired lock (VG_(scheduler))\n"
                          "I  00002000,3\n L 00009000,4\n"
                          "==00:00:00:01.550 7==   guest instrs:  2\n");
    yajl_val summary = report("summary", log);
    ck_assert_int_eq(integer(summary, "accesses"), 3);
    ck_assert_int_eq(integer(summary, "tracks"), 2);
    ck_assert(!boolean(summary, "cut"));
}

TEST(a_log_that_lost_lines_says_so)
{
    const char *log = write_file("log", "I  00001000,3\n==7==   guest instrs:  1,002\n");
    assert_contains(catscope(log).err, "has 1 instructions, but its summary counts 1002");
}

static const struct {
    const char *text;
    const char *message;
} refused[] = {
    {"==1== Lackey, an example Valgrind tool\n==1== Exit code: 0\n", "--trace-mem=yes"},
    {"I  00001000,3\n L 0000zz00,4\nI  00001003,3\n", "log:2: expected a hexadecimal address"},
    {"I  00001000,3\n**1** @alloc 10\nI  00001003,3\n", "log:2: this allocation mark lacks"},
};

TABLE_TEST(bad_input_is_refused, refused)
{
    assert_refused(write_file("log", refused[row].text), refused[row].message);
}

#ifdef __x86_64__
static const char *const levels[] = {"-O0", "-O1"};

TABLE_TEST(a_fresh_log_survives_recursion_longjmp_and_realloc, levels)
{
    const char *log = record_lackey(
        "program", levels[row],
        "#include <setjmp.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
        "#define KEPT __attribute__((noinline))\n"
        "static jmp_buf back; double table[64]; volatile int count = 37;\n"
        "KEPT void fill(volatile char *a, int n) {\n"
        "    for (int i = 0; i < n; i++) a[i] = 'x';\n"
        "}\n"
        "KEPT void dive(int n) { if (n == 0) longjmp(back, 1); if (count) dive(n - 1); count++; }\n"
        "KEPT int peek(volatile char *a) { return a[5]; }\n"
        "int main(void) {\n"
        "    char *grown = malloc(count);\n"
        "    fill(grown, count);\n"
        "    fill(grown, 1);\n"
        "    grown = realloc(grown, 100000);\n"
        "    if (!setjmp(back)) dive(3);\n"
        "    table[count] = peek(grown);\n"
        "    return write(1, grown, 7) != 7;\n"
        "}\n");
    yajl_val profile = report("profile", log);
    row_with(profile, "name", "for i", "line", "7", "calls", "2", "iterations", "38");
    row_with(profile, "name", "dive", "calls", "4");
    assert_lacks(line_with(screen("/peek<Enter>", log), " in "), "dive");

    yajl_val buffers = report("buffers", log);
    row_with(buffers, "name", "grown", "line", "12", "allocations", "2", "read_bytes", "8");
    row_with(buffers, "name", "table", "kind", "global", "bytes", "512", "written_bytes", "8");
    row_with(report("dataflow", log), "from_function", "fill", "to_function", "peek", "bytes", "1");
}
static const char *const frame_styles[] = {"-fno-omit-frame-pointer", "-fomit-frame-pointer",
                                           "-mstackrealign"};

TABLE_TEST(pointers_on_the_stack_name_their_blocks, frame_styles)
{
    const char *log = record_lackey("program", frame_styles[row],
                                    "#include <stdlib.h>\n"
                                    "int main(void) {\n"
                                    "  char *first = malloc(3000);\n"
                                    "  char *second = malloc(5000);\n"
                                    "  return !first + !second;\n"
                                    "}\n");
    yajl_val buffers = report("buffers", log);
    row_with(buffers, "name", "first", "bytes", "3000");
    row_with(buffers, "name", "second", "bytes", "5000");
}

TEST(blocks_from_library_wrappers_are_the_users_and_have_names)
{
    const char *log = record_lackey("program", "-Wl,--no-as-needed,-lstdc++",
                                    "#include <string.h>\n"
                                    "void *new_one(size_t) __asm__(\"_Znwm\");\n"
                                    "void *new_array(size_t) __asm__(\"_Znam\");\n"
                                    "int main(int argc, char **argv) {\n"
                                    "  char *one = new_one(3000);\n"
                                    "  char *array = new_array(5000);\n"
                                    "  char *copy = strdup(argv[0]);\n"
                                    "  return !one + !array + !copy;\n"
                                    "}\n");
    yajl_val buffers = report("buffers", log);
    row_with(buffers, "name", "one", "bytes", "3000");
    row_with(buffers, "name", "array", "bytes", "5000");
    row_with(buffers, "name", "copy", "line", "7");
    row_with(report("findings", log), "kind", "unused", "buffer", "array");
}

#endif
