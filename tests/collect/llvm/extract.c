/* `catscope extract` on programs whose truth is planted in them, or measured by DHAT in a run. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/test.h"

#define STORE "code.catsdb"
#define extract(...) catscope("extract", "--force", "-o", STORE, __VA_ARGS__)

static const char *extracted(struct run run)
{
    output_of(run);
    return STORE;
}

static const char *extracted_text(const char *name, const char *text)
{
    return extracted(extract(write_file(name, text)));
}

#define HEADERS "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"

/* The highest footprint of a run. Without printf(), the C library allocates nothing. */
static int64_t peak_by_dhat(const char *source, const char *const *arguments)
{
    const bool is_cxx = slice_ends_with(slice_of(source), ".cpp");
    const char *quiet = write_file("quiet.h", "#include <stdio.h>\n#define printf(...) 0\n");
    output_of(run_program(WORDS("/usr/bin/env", is_cxx ? "g++" : "gcc", "-w", "-include", quiet,
                                source, "-o", "native"),
                          slice_of("")));
    const struct run run =
        run_program(WORDS("/usr/bin/env", "valgrind", "--tool=dhat", "--dhat-out-file=dhat.json",
                          "./native", arguments[0], arguments[1]),
                    slice_of(""));
    int64_t peak = 0;
    for (const char *at = strstr(line_with(run.err, "At t-gmax:"), ":"); *at != 'b'; at++)
        if (*at >= '0' && *at <= '9')
            peak = peak * 10 + (*at - '0');
    return peak;
}

static const struct {
    const char *source;
    const char *arguments[2];
    const char *settings[2];
} measured[] = {
    {"examples/demo/stencil.c", {"24", "3"}, {"--set=n=24", "--set=steps=3"}},
    {"tests/data/patterns.c", {"16", "2"}, {"--set=n=16", "--set=reps=2"}},
    {"tests/data/programs/alloc_kinds.c"},
    {"tests/data/programs/alloc_patterns.c"},
    {"tests/data/programs/realloc_grow.c"},
    {"tests/data/programs/recursion_exits.c"},
    {"tests/data/programs/omp_stencil.c", {0}, {"--", "-fopenmp"}},
    {"tests/data/programs/grids.c", {"12"}, {"--set=side=12"}},
};

TABLE_TEST(the_peak_is_that_which_dhat_measures, measured)
{
    const char *source = project_file(measured[row].source);
    extracted(extract(source, measured[row].settings[0], measured[row].settings[1]));
    yajl_val summary = report("summary", STORE);
    ck_assert_int_eq(integer(summary, "peak_bytes"), peak_by_dhat(source, measured[row].arguments));
    ck_assert_int_eq(repairs(summary, "unresolved_pointer"), 0);
    output_of(catscope("verify", STORE));
}

TEST(the_stencil_shows_what_was_planted_in_it)
{
    extracted(
        extract(project_file("examples/demo/stencil.c"), "--set", "n=32", "--set", "steps=4"));
    static const char *const planted[][2] = {
        {"early-allocation", "result"}, {"late-free", "init"},  {"allocation-in-loop", "tmp"},
        {"unused", "unused"},           {"write-only", "dead"}, {"fusable-loops", "tmp"},
    };
    yajl_val findings = report("findings", STORE);
    for (size_t at = 0; at < COUNT_OF(planted); at++)
        row_with(findings, "kind", planted[at][0], "buffer", planted[at][1], "evidence", "hint");
    row_with(report("buffers", STORE, "--at", "end"), "name", "norms");

    ck_assert_int_eq(integer(row_with(report("profile", STORE), "line", "18"), "iterations"),
                     4 * 30 * 30);
    yajl_val tmp = row_with(report("buffers", STORE), "name", "tmp");
    ck_assert_int_eq(integer(tmp, "allocations"), 4);
    ck_assert_int_eq(integer(tmp, "written_bytes"), 4 * 2 * 30 * 30 * 8);
    yajl_val dataflow = report("dataflow", STORE);
    ck_assert(!boolean(row_with(dataflow, "from_function", "laplace", "to_function", "scale"),
                       "carried"));
    ck_assert(boolean(row_with(dataflow, "from_function", "add_into", "to_function", "laplace"),
                      "carried"));
    assert_contains(screen("1", STORE), "peak 44.0 KiB");
    assert_contains(screen("2", STORE), "laplace");
    assert_contains(screen("3", STORE), "linear");
}

TEST(without_values_sizes_are_formulas_and_no_figure_is_made_up)
{
    const struct run run = extract(project_file("examples/demo/stencil.c"));
    assert_contains(run.err, "peak is 44*n*n + 8*steps bytes");
    assert_contains(run.err, "--set n=N --set steps=N");
    yajl_val summary = report("summary", STORE);
    ck_assert(is_null(summary, "peak_bytes") && is_null(summary, "min_peak_bytes") &&
              is_null(summary, "accesses"));
    ck_assert(
        is_null(row_with(report("buffers", STORE), "name", "unused", "formula", "4*n*n"), "bytes"));
    ck_assert(is_null(row_with(report("profile", STORE), "line", "18", "formula", "n - 2"),
                      "iterations"));
    row_with(report("access", STORE), "buffer", "tmp", "subset", "n*i + j", "class", "linear");
    row_with(report("findings", STORE), "kind", "unused", "buffer", "unused");
    ck_assert(
        is_null(row_with(report("buffers", STORE, "--at", "end"), "name", "norms"), "live_bytes"));
    assert_contains(line_with(screen("1", STORE), "result"), " ? ");
    assert_contains(screen("2", STORE), "laplace");
}

static const char *const sizes_of_patterns[] = {"--set=n=32", "--set=reps=2"};

TABLE_TEST(each_walk_has_its_planted_class_with_or_without_sizes, sizes_of_patterns)
{
    extracted(
        extract(project_file("tests/data/patterns.c"), "--set=reps=2", sizes_of_patterns[row]));
    yajl_val access = report("access", STORE);
    row_with(access, "function", "spmv", "buffer", "x", "class", "indirect");
    row_with(access, "function", "spmv", "buffer", "val", "class", "linear", "stride", "8");
    row_with(access, "function", "row_walk", "class", "linear", "stride", "8");
    row_with(access, "function", "sum_mass", "buffer", "p", "class", "strided", "stride", "64");
    ck_assert(!find_row(access, "function", "place", "class", "strided"));
    yajl_val column = row_with(access, "function", "col_walk", "class", "strided");
    ck_assert(row == 0 ? integer(column, "stride") == 32 * 8 : is_null(column, "stride"));
    if (row == 0) {
        row_with(report("findings", STORE), "kind", "strided", "buffer", "a");
        row_with(report("findings", STORE), "kind", "partial-struct", "buffer", "p");
    }
}

/* Each writes a[] once an iteration. The count is worked out by running the same loop here. */
#define LOOPS(X)                                                                               \
    X(for (int i = 0; i < 10; i++))                                                            \
    X(for (int i = 3; i <= 17; i += 4))                                                        \
    X(for (long i = 40; i > 0; i -= 3))                                                        \
    X(for (unsigned i = 9; i != 0; i--))                                                       \
    X(for (size_t i = 7; i < 3; i++))                                                          \
    X(for (int k = 0; k < 6; k++) for (int i = 0; i <= k; i++))                                \
    X(for (int k = 0; k < 9; k++) for (int i = k; i < 5; i++))                                 \
    X(for (int k = 0, i = 0; k < 4; k++) for (int j = 0; j < 5; j++, i++))                     \
    X(for (int a = 0; a < 2; a++) for (int b = 0; b < 3; b++) for (int c = 0; c < 4;           \
                                                                   c++) for (int i = 0; i < 5; \
                                                                             i++))

static void check_loop(const char *loop, int64_t expected)
{
    extracted_text(
        "loop.c",
        formatted(HEADERS "int main(void) { double *v = malloc(800);\n%s v[i] = 1;\nfree(v); }\n",
                  loop));
    const int64_t writes = integer(row_with(report("buffers", STORE), "name", "v"), "writes");
    ck_assert_msg(writes == expected, "%s: %ld, not %ld", loop, (long)writes, (long)expected);
}

TEST(trip_counts_are_those_of_a_run){
#define CHECK(...)                               \
    {                                            \
        int64_t count = 0;                       \
        __VA_ARGS__ count += 1 + 0 * (int64_t)i; \
        check_loop(#__VA_ARGS__, count);         \
    }
    LOOPS(CHECK)}

TEST(a_loop_that_may_end_early_has_a_limit_and_no_count)
{
    extracted(extract(project_file("tests/data/programs/recursion_exits.c")));
    yajl_val profile = report("profile", STORE);
    ck_assert(
        is_null(row_with(profile, "function", "prefix", "formula", "at most 16"), "iterations"));
    ck_assert_int_eq(integer(row_with(profile, "name", "merge_sort"), "calls"), 2 * 16 - 1);
    ck_assert_int_eq(integer(row_with(profile, "name", "find"), "calls"), 2);
}

TEST(a_recursion_of_unknown_depth_is_cut_and_has_no_counts)
{
    extracted_text(
        "tree.c", HEADERS
        "static void fill(double *v, int n) { if (n < 1) return; v[n] = 1; fill(v, n / 2); }\n"
        "int main(int argc, char **argv) { double *v = malloc(800); fill(v, argc); free(v); }\n");
    ck_assert_int_eq(repairs(report("summary", STORE), "recursion_cut"), 1);
    ck_assert(is_null(row_with(report("profile", STORE), "name", "fill"), "calls"));
    ck_assert(is_null(row_with(report("buffers", STORE), "name", "v"), "writes"));
}

TEST(only_what_depends_on_an_open_branch_is_conditional)
{
    extracted_text("branches.c", HEADERS "int main(int argc, char **argv) {\n"
                                         "  int *v = malloc(64), debug = 0;\n"
                                         "  if (argc > 9) { free(v); return 1; }\n"
                                         "  if (argc > 1 && argv[1][0]) v[0] = 1;\n"
                                         "  else v[1] = 1;\n"
                                         "  if (debug) v[2] = 1;\n"
                                         "  v[3] = 1;\n"
                                         "  free(v); return 0; }\n");
    yajl_val access = report("access", STORE);
    ck_assert(boolean(row_with(access, "subset", "0"), "conditional"));
    ck_assert(boolean(row_with(access, "subset", "1"), "conditional"));
    ck_assert(!find_row(access, "subset", "2"));
    ck_assert(!boolean(row_with(access, "subset", "3"), "conditional"));
}

TEST(a_setting_overrides_the_outermost_variable_of_its_name)
{
    const char *source =
        write_file("sizes.c", HEADERS
                   "struct options { int depth; }; int width = 3;\n"
                   "static void *make(int n) { void *inner = malloc(n); return inner; }\n"
                   "int main(void) { int n = 10; struct options chosen = {0}; chosen.depth = 2;\n"
                   "  free(make(n * width * chosen.depth)); }\n");
    static const struct {
        const char *setting;
        int64_t peak;
    } cases[] = {
        {"n=7", 42}, {"width=5", 100}, {"depth=4", 120}, {"chosen.depth=1", 30}, {"make:n=9", 9}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        extracted(extract(source, "--set", cases[at].setting));
        ck_assert_int_eq(integer(report("summary", STORE), "peak_bytes"), cases[at].peak);
    }
    const struct run misspelt = extract(source, "--set", "widht=2");
    ck_assert_int_eq(misspelt.status, 1);
    assert_contains(misspelt.err, "widht");
    assert_contains(extract(source, "--set", "n=99999999999").err, "does not fit");
    ck_assert_int_eq(extract(source, "--set", "n=many").status, 2);
}

TEST(vectors_members_and_virtual_calls_are_followed)
{
    extracted_text(
        "mesh.cpp",
        "#include <vector>\n"
        "struct Step { virtual void run(std::vector<double> &v) = 0; };\n"
        "struct Halve : Step { void run(std::vector<double> &v) override { for (double &x : v) x "
        "/= 2; } };\n"
        "struct Mesh { int count; std::vector<double> mass; std::vector<int> links;\n"
        "  Mesh(int n) : count(n), mass(n) { links.resize(4 * n); }\n"
        "  int &link(int i) { return links[i]; } };\n"
        "int main() { Mesh mesh(100); Halve halve; Step *step = &halve; step->run(mesh.mass);\n"
        "  for (int i = 0; i < 400; i++) mesh.link(i) = i * i % 100;\n"
        "  for (int i = 0; i < mesh.count; i++) mesh.mass[mesh.link(4 * i)] = 1; }\n");
    ck_assert_int_eq(integer(report("summary", STORE), "peak_bytes"), 800 + 1600);
    yajl_val access = report("access", STORE);
    row_with(access, "buffer", "mesh.mass", "function", "Halve::run", "class", "linear", "count",
             "100");
    row_with(access, "buffer", "mesh.links", "function", "main", "stride", "16", "count", "100");
    row_with(access, "buffer", "mesh.mass", "function", "main", "class", "indirect");
    ck_assert(!find_row(report("findings", STORE, "--all"), "kind", "leak"));
}

TEST(what_unseen_code_is_given_is_counted_and_not_called_unused)
{
    extracted_text("calls.c",
                   HEADERS "void solve(double *); double *elsewhere(void);\n"
                           "int main(void) { double *given = malloc(800), *idle = malloc(800);\n"
                           "  solve(given); elsewhere()[1] = 2; free(given); free(idle); }\n");
    yajl_val summary = report("summary", STORE);
    ck_assert_int_eq(repairs(summary, "external_call"), 1);
    ck_assert_int_eq(repairs(summary, "unresolved_pointer"), 1);
    row_with(report("findings", STORE), "kind", "unused", "buffer", "idle");
    ck_assert(!find_row(report("findings", STORE, "--all"), "kind", "unused", "buffer", "given"));
}

static const char *const schedules[] = {"static", "dynamic", "guided", "static, 4"};

TABLE_TEST(an_openmp_loop_has_all_its_iterations, schedules)
{
    write_file("omp.c",
               formatted(HEADERS "int main(void) { int n = 90; double *v = malloc(8 * n);\n"
                                 "#pragma omp parallel for schedule(%s)\n  for (int i = 0; i < n; "
                                 "i++) v[i] = i;\n free(v); }\n",
                         schedules[row]));
    extracted(extract("omp.c", "--", "-fopenmp"));
    row_with(report("profile", STORE), "kind", "parallel", "function", "main");
    ck_assert(
        !boolean(row_with(report("access", STORE), "buffer", "v", "class", "linear", "count", "90"),
                 "conditional"));
}

TEST(a_library_is_walked_from_its_exported_functions_or_a_named_one)
{
    const char *source =
        write_file("library.c",
                   "void twice(double *out, const double *in, int n) { for (int i = 0; i < n; i++) "
                   "out[i] = 2 * in[i]; }\n"
                   "void clear(double *all, int n) { for (int i = 0; i < n; i++) all[i] = 0; }\n");
    row_with(report("access", extracted(extract(source))), "buffer", "all", "mode", "write");
    yajl_val access =
        report("access", extracted(extract(source, "--entry", "twice", "--set", "n=50")));
    row_with(access, "buffer", "in", "mode", "read", "count", "50");
    ck_assert(!find_row(access, "buffer", "all"));
    assert_contains(extract(source, "--entry", "thrice").err, "no function thrice");
}

TEST(a_database_gives_each_file_its_flags_and_nothing_else)
{
    ck_assert(mkdir("my include", 0700) == 0 && mkdir("build", 0700) == 0);
    write_file("my include/size.h", "#define SIZE (100 * FACTOR)\n");
    write_file("make.c",
               HEADERS "#include \"size.h\"\nvoid *make(void) { return malloc(SIZE); }\n");
    write_file("main.c", HEADERS "void *make(void);\nint main(void) { char *block = make(); "
                                 "block[FIRST] = 1; free(block); }\n");
    write_json("build/compile_commands.json",
               "[{'directory': '.', 'file': '../make.c', 'command': 'gcc -I \\'../my include\\' "
               "-DFACTOR=3 -fno-ipa-modref -MF stray.d -MD -o make.o -c ../make.c'},"
               " {'directory': '.', 'file': '../main.c', 'arguments': ['gcc', '-D', 'FIRST=5', "
               "'-c', '../main.c']}]");
    extracted(extract("build/compile_commands.json"));
    ck_assert_int_eq(integer(row_with(report("buffers", STORE), "name", "block"), "bytes"), 300);
    ck_assert(access("build/stray.d", F_OK) != 0 && access("build/make.o", F_OK) != 0);
    extracted(extract("build", "make.c"));
    ck_assert(!find_row(report("profile", STORE), "name", "main"));
}

static const struct {
    const char *name;
    const char *text;
    const char *message;
} refused[] = {
    {"broken.c", "int main(void) { return missing; }", "broken.c does not compile"},
    {"noise.bc", "BC\xc0\xde and no more", "cannot read it"},
    {"notes.txt", "plain words", "cannot read it"},
    {"empty.c", "", "--entry"},
    {"commands.json", "[{\"file\": \"a.c\"}]", "needs a \"directory\""},
    {"commands.json", "[]", "lists no file"},
    {"commands.json", "[{\"file\": \"a.c\", ", "cut short"},
};

TABLE_TEST(bad_input_is_named_and_leaves_nothing, refused)
{
    const struct run run = extract(write_file(refused[row].name, refused[row].text));
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, refused[row].message);
    ck_assert(!path_is_folder(STORE));
}

TEST(two_programs_are_not_linked_and_a_store_is_not_replaced)
{
    write_file("a.c", "int main(void) { return 0; }");
    write_file("b.c", "int main(void) { return 1; }");
    assert_contains(extract("a.c", "b.c").err, "name the files of one program");
    extracted(extract("a.c"));
    assert_contains(catscope("extract", "-o", STORE, "b.c").err, "--force");
}

TEST(textual_ir_without_names_still_gives_blocks_and_counts)
{
    extracted_text(
        "bare.ll",
        "declare i8* @malloc(i64)\n"
        "define i32 @main() {\nentry:\n  %block = call i8* @malloc(i64 64)\n  br label %body\n"
        "body:\n  %i = phi i64 [0, %entry], [%next, %body]\n"
        "  %at = getelementptr i8, i8* %block, i64 %i\n  store i8 0, i8* %at\n"
        "  %next = add i64 %i, 1\n  %more = icmp ult i64 %next, 64\n"
        "  br i1 %more, label %body, label %done\ndone:\n  ret i32 0\n}\n");
    row_with(report("buffers", STORE), "bytes", "64", "writes", "64");
}
