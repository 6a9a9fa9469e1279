/* A buffer has the name that the source gives it, whichever collector saw it. */
#include <unistd.h>

#include "tests/support/programs.h"

/* The blocks of a program have consecutive sizes. NULL stands for one that has no name. */
struct program {
    const char *file;
    int first_size;
    size_t count;
    const char *names[17];
};

static const struct program in_c = {"named.c",
                                    10001,
                                    17,
                                    {"first", "second", "in", "out", "grid", "shifted", "declared",
                                     "fetched", "left.data", "right.data", "on_heap->data",
                                     "global.inner.data", "cells.rows", "listed.data", "direct",
                                     "table", NULL}};

static const struct program in_cpp = {"named.cpp",
                                      20001,
                                      11,
                                      {"p.coefs", "r.coefs", "z.coefs", "stiffness.values",
                                       "shared", "stiffness.rows", "stiffness.columns",
                                       "owned->coefs", "scratch", "plain", NULL}};

static const struct program in_fortran = {
    "named.f90",
    30001,
    8,
    {"f%energy", "u", "v", "w", "field%density", "field%energy", "made", "keyed"}};

static void require_symbols(void)
{
#if !defined(HAVE_LIBDW) || !defined(HAVE_DEMANGLER) || !defined(__x86_64__)
    skip("needs x86-64, libdw and the demangler");
#endif
}

static const char *copy_of(const struct program *program)
{
    return write_bytes(program->file, read_file(program_source(program->file)));
}

static void build(const struct program *program, const char *compiler, const char *flag)
{
    require_symbols();
    if (strstr(compiler, "catscope"))
        compiler = built(compiler);
    else
        require_program(compiler);
    build_app(compiler, "-O3", flag, copy_of(program));
}

static const char *name_of(yajl_val buffers, int size)
{
    return string(row_with(buffers, "bytes", formatted("%d", size)), "name");
}

static void assert_names(yajl_val buffers, const struct program *program, size_t first, size_t end)
{
    for (size_t at = first; at < end; at++) {
        const char *name = name_of(buffers, program->first_size + (int)at);
        if (program->names[at])
            ck_assert_str_eq(name, program->names[at]);
        else
            assert_contains(name, program->file);
    }
}

static const struct {
    const struct program *program;
    const char *compiler;
    const char *mode;
} builds[] = {
    {&in_c, "gcc", "light"},
    {&in_c, "clang", "skeleton"},
    {&in_c, "catscope-cc", "trace"},
    {&in_cpp, "g++", "light"},
    {&in_cpp, "catscope-c++", "trace"},
    {&in_fortran, "gfortran", "light"},
    {&in_fortran, "gfortran", "skeleton"},
};

TABLE_TEST(each_block_has_the_sources_name, builds)
{
    const struct program *program = builds[row].program;
    if (strcmp(builds[row].mode, "skeleton") == 0)
        built("lib/catscope/catscope-x86");
    build(program, builds[row].compiler, "-g");
    output_of(record("--mode", builds[row].mode, "./app"));
    assert_names(report("buffers", RUN), program, 0, program->count);
}

TEST(a_temporary_does_not_get_the_name_of_the_array_that_its_line_allocates)
{
    build(&in_fortran, "gfortran", "-fno-inline");
    output_of(record("./app"));
    assert_contains(name_of(report("buffers", RUN), 15005), in_fortran.file);
}

TEST(extract_gives_the_same_names)
{
    built("lib/catscope/catscope-extract");
    output_of(catscope("extract", "-o", RUN, copy_of(&in_c)));
    yajl_val buffers = report("buffers", RUN);
    assert_names(buffers, &in_c, 0, in_c.count - 1);
    ck_assert_int_eq(integer(row_with(buffers, "name", "in"), "line"),
                     integer(row_with(buffers, "name", "first"), "line") + 1);
}

TEST(a_heap_profile_with_lines_is_named_from_the_source_beside_it)
{
    write_file("app.c", "void *xmalloc(long size) { void *p = malloc(size); return p; }\n"
                        "int main(void) {\n"
                        "    double *grid = xmalloc(800);\n"
                        "    double *a = malloc(16), *b = malloc(8);\n"
                        "}\n");
    yajl_val buffers =
        report("buffers",
               write_json("dhat.json", "{'dhatFileVersion':2,'mode':'heap','pps':["
                                       "{'tb':800,'tbk':1,'gb':800,'eb':0,'fs':[1,2]},"
                                       "{'tb':16,'tbk':1,'gb':16,'eb':0,'fs':[3]}],"
                                       "'ftbl':['[root]','0x109100: xmalloc (app.c:1)',"
                                       "'0x109200: main (app.c:3)','0x109300: main (app.c:4)']}"));
    ck_assert_str_eq(name_of(buffers, 800), "grid");
    ck_assert_str_eq(name_of(buffers, 16), "app.c:4");
}

static const struct {
    const struct program *program;
    const char *compiler;
    const char *flag;
    size_t count; /* of the first blocks, which DWARF is enough for */
} sourceless[] = {
    {&in_c, "gcc", "-gsplit-dwarf", 5},
    {&in_c, "clang", "-gdwarf-4", 5},
    {&in_cpp, "g++", "-g", 3},
    {&in_fortran, "gfortran", "-g", 4},
};

TABLE_TEST(dwarf_names_blocks_without_the_source, sourceless)
{
    const struct program *program = sourceless[row].program;
    build(program, sourceless[row].compiler, sourceless[row].flag);
    ck_assert_int_eq(unlink(program->file), 0);
    output_of(record("./app"));
    assert_names(report("buffers", RUN), program, 0, sourceless[row].count);
}

TEST(a_source_that_changed_after_the_build_is_not_believed)
{
    build(&in_c, "gcc", "-g");
    output_of(command("sed", "-i", "s/first/renamed/", in_c.file));
    output_of(command("touch", "-d", "2001-01-01", "app"));
    output_of(record("./app"));
    assert_names(report("buffers", RUN), &in_c, 0, 2);
}

TEST(debug_information_may_be_in_a_file_of_its_own)
{
    require_program("objcopy");
    build(&in_c, "gcc", "-g");
    output_of(command("objcopy", "--only-keep-debug", "app", "app.debug"));
    output_of(command("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app"));
    output_of(record("./app"));
    assert_names(report("buffers", RUN), &in_c, 0, in_c.count);
}

TEST(without_debug_information_a_block_is_named_after_the_function_that_asks_for_it)
{
    require_symbols();
    write_file("solver.c", "#include <stdlib.h>\n"
                           "void *volatile kept;\n"
                           "void *safe_malloc(size_t size) { return kept = malloc(size); }\n"
                           "static void hidden(void) { kept = safe_malloc(5001); }\n"
                           "void build_grid(void) { hidden(); }\n"
                           "void solve(void) { kept = malloc(5002); }\n");
    output_of(command("cc", "-s", "-shared", "-fPIC", "-o", "libsolver.so", "solver.c"));
    build_app("cc",
              with_headers("void build_grid(void), solve(void);\n"
                           "int main(void) { build_grid(); solve(); }\n"),
              "./libsolver.so");
    output_of(record("./app"));
    yajl_val buffers = report("buffers", RUN);
    ck_assert_str_eq(name_of(buffers, 5001), "build_grid");
    ck_assert_str_eq(name_of(buffers, 5002), "solve");
}

TEST(a_stack_array_of_structs_is_not_named_after_their_first_member)
{
    build_app(
        built("catscope-cc"), "-O3",
        with_headers("struct pair { double re, im; };\n"
                     "void fill(struct pair *z) { for (int i = 0; i < 512; i++) z[i].re = i; }\n"
                     "int main(void) {\n"
                     "    struct pair input[512], spare[512];\n"
                     "    fill(input), fill(spare);\n"
                     "}\n"));
    output_of(record("--mode", "trace", "./app"));
    row_with(report("buffers", RUN), "name", "input");
    row_with(report("buffers", RUN), "name", "spare");
}

/* Static arrays */

TEST(a_program_that_allocates_nothing_has_its_static_arrays)
{
    require_symbols();
    build_c_app("char table[2 << 20];\nint main(void) { return table[0]; }\n");
    output_of(record("./app"));
    ck_assert_int_eq(integer(report("summary", RUN), "peak_bytes"), 2 << 20);
}

TEST(module_and_common_arrays_count_in_the_footprint)
{
    build(&in_fortran, "gfortran", "-g");
    output_of(record("./app"));
    yajl_val at_peak = report("buffers", RUN, "--at", "peak");
    ck_assert_str_eq(name_of(at_peak, 1000000), "first");
    ck_assert_str_eq(name_of(at_peak, 2000000), "second");
    ck_assert_str_eq(name_of(at_peak, 3000000), "in_module");
    ck_assert_str_eq(name_of(at_peak, 4000000), "alone");
    yajl_val summary = report("summary", RUN);
    const int64_t allocated = sum_of(at_peak, "live_bytes", "kind", "allocated");
    ck_assert_int_eq(integer(summary, "static_bytes"), 10000000);
    ck_assert_int_eq(integer(summary, "allocated_peak_bytes"), allocated);
    ck_assert_int_eq(integer(summary, "peak_bytes"), allocated + 10000000);
}

static const char *static_program(int mebibytes)
{
    return with_headers(formatted("char table[%d << 20];\n"
                                  "char *volatile block;\n"
                                  "int main(void) {\n"
                                  "    block = malloc(1 << 20);\n"
                                  "    table[0] = block[0] = 1;\n"
                                  "    free(block);\n"
                                  "}\n",
                                  mebibytes));
}

static const char *const modes[] = {"light", "skeleton", "trace"};

TABLE_TEST(a_static_array_counts_once_and_is_no_leak, modes)
{
    require_symbols();
    built("lib/catscope/catscope-x86");
    build_app(row == 2 ? built("catscope-cc") : "cc", static_program(8));
    output_of(record("--mode", modes[row], "./app"));
    yajl_val summary = report("summary", RUN);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 9 << 20);
    ck_assert_int_eq(integer(summary, "allocations"), 1);
    if (row > 0)
        ck_assert_int_eq(integer(summary, "min_peak_bytes"), 9 << 20);
    assert_lacks(output_of(catscope("report", "findings", RUN, "--all")), "table");
}

TEST(a_limit_on_the_peak_sees_static_arrays_where_both_runs_have_them)
{
    require_symbols();
    build_app("cc", "-s", static_program(8));
    output_of(catscope("record", "-o", "small.catsdb", "./app"));
    row_with(report("buffers", "small.catsdb"), "name", "(static data of app)");
    build_app("cc", static_program(16));
    output_of(record("./app"));
    ck_assert_int_ne(catscope("diff", "small.catsdb", RUN, "--fail-if", "peak=+5%").status, 0);

    const char *heap_only =
        write_json("dhat.json", "{'dhatFileVersion':2,'mode':'heap','ftbl':['[root]'],"
                                "'pps':[{'tb':1048576,'tbk':1,'gb':1048576,'eb':0,'fs':[]}]}");
    output_of(catscope("diff", heap_only, RUN, "--fail-if", "peak=+5%"));
}

TEST(a_template_that_allocates_any_type_is_a_wrapper)
{
    require_symbols();
    write_file("app.cpp",
               "#include <stdlib.h>\nstruct point { double x, y; } *volatile points;\n"
               "template <class T> T *alloc(int n) { return (T *)malloc(n * sizeof(T)); }\n"
               "int main() { points = alloc<point>(1000); }\n");
    build_app("g++", "-O2", "app.cpp");
    output_of(record("./app"));
    row_with(report("buffers", RUN), "bytes", "16000", "line", "4");
}
