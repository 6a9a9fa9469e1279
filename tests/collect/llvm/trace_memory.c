/* Blocks and accesses of traced programs, against DHAT and against what each is written to do. */
#include <unistd.h>

#include "tests/support/traced.h"

/* Valgrind runs the program as gcc builds it without optimising, and so as its source says. */
static const char *measure_by_dhat(const char *source, const char *size, const char *rounds)
{
    const bool is_cxx = slice_ends_with(slice_of(source), ".cpp");
    output_of(command(is_cxx ? "c++" : "cc", "-O0", "-gdwarf-4", "-o", "plain", source, "-lm"));
    return output_of(command("valgrind", "--vgdb=no", "--tool=dhat", "--dhat-out-file=dhat.json",
                             "--run-libc-freeres=no", "./plain", size, rounds));
}

/* A figure of DHAT's over the blocks whose stack has `frame` next to the allocator, or over all. */
static int64_t by_dhat(const char *key, const char *frame)
{
    yajl_val whole = parse_json(read_file("dhat.json").data);
    yajl_val points = member(whole, "pps");
    int64_t sum = 0;
    for (size_t at = 0; at < count_of(points); at++) {
        yajl_val caller = element(member(element(points, at), "fs"), 1);
        yajl_val text = element(member(whole, "ftbl"), (size_t)YAJL_GET_INTEGER(caller));
        if (!frame || strstr(text->u.string, frame))
            sum += integer(element(points, at), key);
    }
    return sum;
}

static void assert_totals_equal_dhat(void)
{
    yajl_val summary = report("summary", RUN);
    ck_assert_int_eq(integer(summary, "allocations"), by_dhat("tbk", NULL));
    ck_assert_int_eq(integer(summary, "peak_bytes"), by_dhat("gb", NULL));
    assert_no_repairs(RUN);
}

/* Two rounds are logged in detail; most of 150 are only counted. */
static const struct {
    const char *level;
    const char *size;
    const char *rounds;
} shape_runs[] = {{"-O2", "8", "2"}, {"-O2", "11", "150"}, {"-O0", "12", "150"}};

TABLE_TEST(every_shape_of_loop_moves_the_bytes_that_dhat_sees, shape_runs)
{
    const char *source = program_source("shapes.c");
    const char *printed = measure_by_dhat(source, shape_runs[row].size, shape_runs[row].rounds);
    build_app(TRACED_CC, shape_runs[row].level, source);
    ck_assert_str_eq(output_of(record("./app", shape_runs[row].size, shape_runs[row].rounds)),
                     printed);
    assert_totals_equal_dhat();

    static const char *const keys[][2] = {
        {"allocations", "tbk"}, {"bytes", "tb"}, {"read_bytes", "rb"}, {"written_bytes", "wb"}};
    yajl_val buffers = report("buffers", RUN);
    size_t compared = 0;
    for (size_t at = 0; at < count_of(buffers); at++) {
        const char *name = string(element(buffers, at), "name");
        const char *line = formatted("%d", (int)integer(element(buffers, at), "line"));
        /* Only newer versions of clang describe printf(), which then names its own buffer. */
        const bool is_programs = !strchr(name, ':') && strcmp(name, "printf") != 0;
        for (size_t key = 0; key < COUNT_OF(keys) && is_programs; key++, compared++) {
            const int64_t ours = sum_of(buffers, keys[key][0], "line", line);
            const int64_t theirs = by_dhat(keys[key][1], formatted("(shapes.c:%s)", line));
            ck_assert_msg(ours == theirs, "%s of %s: %ld, not %ld", keys[key][0], name, ours,
                          theirs);
        }
    }
    ck_assert_uint_ge(compared, 24 * COUNT_OF(keys));
    ck_assert(!find_row(report("findings", RUN, "--all"), "kind", "unused"));
}

static const struct {
    const char *source;
    const char *size;
} programs[] = {{"alloc_kinds.c", "1"},     {"alloc_patterns.c", "1"}, {"realloc_grow.c", "1"},
                {"recursion_exits.c", "1"}, {"churn.c", "20000"},      {"objects.cpp", NULL}};

TABLE_TEST(counts_and_peaks_equal_those_of_dhat, programs)
{
    const char *source = program_source(programs[row].source);
    const char *printed = measure_by_dhat(source, programs[row].size, "2");
    build_app(strstr(source, ".cpp") ? TRACED_CXX : TRACED_CC, "-O2", source);
    ck_assert_str_eq(output_of(record("./app", programs[row].size, "2")), printed);
    assert_totals_equal_dhat();
}

TEST(the_stencil_has_its_planted_findings)
{
    const char *source = corpus("../programs/stencil.c");
    measure_by_dhat(source, "32", "4");
    build_app(TRACED_CC, "-O2", source, "-lm");
    output_of(record("./app", "32", "4"));
    assert_totals_equal_dhat();
    yajl_val findings = report("findings", RUN);
    row_with(findings, "kind", "unused", "evidence", "exact");
    row_with(findings, "kind", "allocation-in-loop", "evidence", "exact");
}

static const char *const round_counts[] = {"2", "5000"};

TABLE_TEST(access_patterns_are_told_apart, round_counts)
{
    const int rounds = (int)strtol(round_counts[row], NULL, 10);
    const char *cells = formatted("%d", 32 * 32 * rounds);
    const char *entries = formatted("%d", 4 * 32 * 32 * rounds);
    build_app(TRACED_CC, "-O2", project_file("tests/data/patterns.c"));
    output_of(record("./app", "32", round_counts[row]));
    yajl_val access = report("access", RUN);
    row_with(access, "buffer", "x", "function", "spmv", "class", "indirect", "count", entries);
    row_with(access, "buffer", "val", "function", "spmv", "class", "linear", "count", entries);
    row_with(access, "function", "col_walk", "class", "strided", "stride", "256", "count", cells);
    row_with(access, "function", "row_walk", "class", "linear", "stride", "8", "count", cells);
    row_with(access, "buffer", "p", "function", "sum_mass", "stride", "64", "count", cells);
    yajl_val findings = report("findings", RUN, "--all");
    row_with(findings, "kind", "indirect", "buffer", "x");
    row_with(findings, "kind", "strided", "buffer", "a");
    row_with(findings, "kind", "partial-struct", "buffer", "p");
    ck_assert_int_lt(integer(report("summary", RUN), "events"), 8000);
}

static const char *const step_counts[] = {"10", "20000"};

TABLE_TEST(lifetimes_are_judged_alike_in_detail_and_in_sum, step_counts)
{
    struct bytes source = {0};
    const char *text = read_file(program_source("alloc_patterns.c")).data;
    const char *steps = strstr(text, "STEPS 10");
    bytes_printf(&source, "%.*sSTEPS %s%s", (int)(steps - text), text, step_counts[row], steps + 8);
    build_app(TRACED_CC, "-O2", write_file("app.c", keep(bytes_release(&source))));
    output_of(record("./app"));
    row_with(report("buffers", RUN), "name", "scratch", "allocations", step_counts[row]);
    yajl_val findings = report("findings", RUN, "--all");
    row_with(findings, "kind", "unused", "buffer", "unused", "evidence", "exact");
    row_with(findings, "kind", "late-free", "buffer", "setup");
    row_with(findings, "kind", "early-allocation", "buffer", "result");
    row_with(findings, "kind", "allocation-in-loop", "buffer", "scratch", "gain",
             formatted("%ld", strtol(step_counts[row], NULL, 10) - 1));
    ck_assert(!find_row(report("findings", RUN), "buffer", "field"));
    ck_assert_int_lt(integer(report("summary", RUN), "events"), 8000);
}

TEST(a_peak_in_a_late_iteration_shows_its_blocks)
{
    output_of(
        trace_c("int main(void) {\n"
                "    for (int i = 0; i < 100000; i++) {\n"
                "        char *usual = malloc(100), *spike = malloc(i == 77777 ? 50000 : 10);\n"
                "        usual[0] = spike[0] = 1;\n"
                "        free(spike), free(usual);\n"
                "    }\n"
                "}\n"));
    ck_assert_int_eq(integer(report("summary", RUN), "peak_bytes"), 50100);
    yajl_val at_peak = report("buffers", RUN, "--at", "peak");
    row_with(at_peak, "name", "spike", "live_bytes", "50000", "written_bytes", "100000");
    row_with(at_peak, "name", "usual", "live_bytes", "100", "allocations", "100000");
}

TEST(blocks_that_grow_in_a_sum_are_not_taken_for_oversized)
{
    output_of(trace_c("int main(void) {\n"
                      "    volatile char sum = 0;\n"
                      "    free(calloc(1, 100000));\n"
                      "    for (int i = 0; i < 9000; i++) {\n"
                      "        const int size = i < 3000 ? 8 : 800;\n"
                      "        char *row = calloc(1, size);\n"
                      "        for (int j = 0; j < size; j++) sum += row[j];\n"
                      "        free(row);\n"
                      "    }\n"
                      "}\n"));
    yajl_val findings = report("findings", RUN, "--all");
    row_with(findings, "kind", "allocation-in-loop", "buffer", "row");
    ck_assert(!find_row(findings, "kind", "oversized"));
}

TEST(blocks_have_the_names_of_the_source)
{
    build_app(
        TRACED_CXX, "-O2",
        write_file("app.cpp",
                   "#include <sys/mman.h>\n"
                   "#include <vector>\n"
                   "struct Mesh { std::vector<double> heights; int *links; };\n"
                   "template <class T> T *make(int n) { return new T[n]; }\n"
                   "double table[500];\n"
                   "int main(int count, char **) {\n"
                   "    Mesh mesh;\n"
                   "    mesh.heights.resize(1000);\n"
                   "    mesh.links = make<int>(30);\n"
                   "    std::vector<long> local(50);\n"
                   "    char *pages = (char *)mmap(0, 8192, 3, MAP_PRIVATE | MAP_ANON, -1, 0);\n"
                   "    float window[2000], varying[count * 1000];\n"
                   "    for (int i = 0; i < 500; i++)\n"
                   "        table[i] = window[i] = varying[i] = pages[i] = mesh.heights[i];\n"
                   "}\n"));
    output_of(record("./app"));
    yajl_val buffers = report("buffers", RUN);
    row_with(buffers, "name", "mesh.heights", "bytes", "8000", "line", "8");
    row_with(buffers, "name", "mesh.links", "bytes", "120", "line", "9");
    row_with(buffers, "name", "local", "bytes", "400");
    row_with(buffers, "name", "pages", "bytes", "8192", "written_bytes", "500");
    row_with(buffers, "name", "window", "bytes", "8000", "written_bytes", "2000");
    row_with(buffers, "name", "varying", "bytes", "4000", "written_bytes", "2000");
    row_with(buffers, "name", "table", "bytes", "4000", "written_bytes", "4000");
    row_with(report("access", RUN), "buffer", "mesh.heights", "line", "14", "class", "linear",
             "count", "500");
}

/* Only a build with LLVM 19 or later has the driver, and it needs flang. */
TEST(fortran_arrays_have_their_names_and_strides)
{
    const char *compiler = formatted("%s/catscope-fc", (char *)keep(path_parent(TRACED_CC)));
    const bool has_flang = command(compiler, "--version").status == 0;
    if (!has_flang)
        assert_contains(command(TRACED_CC, "-c", program_source("fields.f90")).err, "flang");
    require_tool("flang", has_flang);
    build_app(compiler, "-O2", program_source("fields.f90"));
    output_of(record("./app", "32", "5"));
    row_with(report("buffers", RUN), "name", "seed", "bytes", "8192", "written_bytes", "8192");
    row_with(report("access", RUN), "buffer", "u", "function", "row_sum", "stride", "256", "count",
             "5120");
}

/* Each of the first four is read only by code that gcc has built, or by the kernel. */
TEST(a_block_that_other_code_may_use_has_no_exact_finding)
{
    output_of(command("cc", "-c",
                      write_file("other.c", "int peek(char *p) { return *p; }\n"
                                            "int deep(char ***p) { return ***p; }\n")));
    output_of(command(TRACED_CC, "-c", write_file("seen.c", "void ignore(char *p) {}\n")));
    build_app(TRACED_CC, "-O2", "other.o", "seen.o",
              with_headers("int peek(char *), deep(char ***); void ignore(char *);\n"
                           "int main(void) {\n"
                           "    char *direct = calloc(1, 9000), *inner = calloc(1, 9000);\n"
                           "    char *late = calloc(1, 9000), *output = malloc(9000);\n"
                           "    char *idle = malloc(9000), **outer = malloc(8);\n"
                           "    *outer = inner;\n"
                           "    memset(output, 1, 9000);\n"
                           "    fwrite(output, 1, 9000, fopen(\"/dev/null\", \"w\"));\n"
                           "    ignore(idle);\n"
                           "    for (int i = 0; i < 50000; i++) peek(i == 43210 ? late : direct);\n"
                           "    return deep(&outer);\n"
                           "}\n"));
    output_of(record("./app"));
    yajl_val findings = report("findings", RUN, "--all");
    static const char *const used[] = {"direct", "inner", "late", "output"};
    for (size_t at = 0; at < COUNT_OF(used); at++) {
        ck_assert_msg(!find_row(findings, "buffer", used[at], "kind", "unused"), "%s", used[at]);
        ck_assert_msg(!find_row(findings, "buffer", used[at], "kind", "write-only"), "%s",
                      used[at]);
    }
    ck_assert(!find_row(findings, "buffer", "inner", "evidence", "exact"));
    row_with(findings, "buffer", "idle", "kind", "unused", "evidence", "exact");
}

TEST(threads_that_pass_blocks_around_need_no_repair)
{
    output_of(trace_c("static char *_Atomic shelf;\n"
                      "static void *work(void *unused) {\n"
                      "    for (int i = 0; i < 20000; i++) {\n"
                      "        char *block = malloc(100 + i % 5);\n"
                      "        block[7] = 1;\n"
                      "        free(__c11_atomic_exchange(&shelf, block, __ATOMIC_SEQ_CST));\n"
                      "    }\n"
                      "    return unused;\n"
                      "}\n"
                      "int main(void) {\n"
                      "    pthread_t threads[3];\n"
                      "    for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, work, 0);\n"
                      "    for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);\n"
                      "}\n"));
    row_with(report("buffers", RUN), "name", "block", "allocations", "60000", "bytes", "6120000",
             "written_bytes", "60000");
    row_with(report("profile", RUN), "name", "for i", "function", "work", "iterations", "60000");
    assert_no_repairs(RUN);
}

static const char *const halo_steps[] = {"5", "400"};

TABLE_TEST(messages_are_accesses_of_their_buffers, halo_steps)
{
    const int steps = (int)strtol(halo_steps[row], NULL, 10);
    output_of(command("env", formatted("OMPI_CC=%s", TRACED_CC),
                      formatted("MPICH_CC=%s", TRACED_CC), "mpicc", "-O2", "-o", "app",
                      program_source("halo.c")));
    output_of(command(MPIRUN("2"), catscope_path(), "record", "--logs", "logs", "--", "./app",
                      halo_steps[row]));
    row_with(report("messages", "logs"), "from", "0", "to", "1", "count",
             formatted("%d", 2 * steps));
    row_with(report("profile", "logs"), "name", "MPI_Wait", "calls", formatted("%d", 8 * steps));
    /* Each of 2 ranks receives two halos of 128 doubles a step. */
    ck_assert_int_eq(
        sum_of(report("access", "logs"), "count", "function", "exchange", "mode", "write"),
        2 * 2 * 128 * steps);
    assert_no_repairs("logs");
}

TEST(a_blocking_receive_before_other_work_could_overlap_it)
{
    output_of(command(
        "env", formatted("OMPI_CC=%s", TRACED_CC), formatted("MPICH_CC=%s", TRACED_CC), "mpicc",
        "-O2", "-o", "app",
        with_headers(
            "#include <mpi.h>\n"
            "static void interior(double *u) { for (int i = 0; i < 4000000; i++) u[i] += i; }\n"
            "int main(void) {\n"
            "    int rank;\n"
            "    MPI_Init(0, 0), MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
            "    double *edge = calloc(1000, 8), *u = calloc(4000000, 8);\n"
            "    if (rank) usleep(200000), MPI_Send(edge, 1000, MPI_DOUBLE, 0, 0, "
            "MPI_COMM_WORLD);\n"
            "    else MPI_Recv(edge, 1000, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);\n"
            "    interior(u);\n"
            "    u[0] += edge[0];\n"
            "    MPI_Finalize();\n"
            "}\n")));
    output_of(command(MPIRUN("2"), catscope_path(), "record", "--logs", "logs", "--", "./app"));
    row_with(report("findings", "logs", "--all"), "kind", "overlap", "buffer", "edge", "line", "8");
}

TEST(a_block_that_a_library_allocates_is_named_after_its_keeper)
{
    output_of(
        command("env", formatted("OMPI_CC=%s", TRACED_CC), formatted("MPICH_CC=%s", TRACED_CC),
                "mpicc", "-O2", "-o", "app",
                with_headers("#include <mpi.h>\n"
                             "int main(int argc, char **argv) {\n"
                             "    char *text;\n"
                             "    MPI_Init(&argc, &argv);\n"
                             "    return asprintf(&text, \"%7000d\", argc) < 0 || MPI_Finalize();\n"
                             "}\n")));
    output_of(command(MPIRUN("1"), catscope_path(), "record", "--logs", "logs", "--", "./app"));
    yajl_val buffers = report("buffers", "logs", "--all");
    row_with(buffers, "name", "MPI_Init", "line", "4");
    row_with(buffers, "name", "text", "line", "5");
}

static const char *const two_kernels =
    "double a[4000], b[4000];\n"
    "static void put(double *to, int at) { to[at] = rand(); }\n"
    "static void fill_a(void) { for (int i = 0; i < 4000; i++) put(a, i); }\n"
    "static void fill_b(void) { for (int i = 0; i < 4000; i++) b[i] = a[i]; put(b, 0); }\n"
    "int main(void) { fill_a(); fill_b(); }\n";

TEST(only_keeps_the_accesses_beneath_a_function)
{
    build_app(TRACED_CC, "-O2", with_headers(two_kernels));
    output_of(record("--only", "fill_b", "./app"));
    yajl_val access = report("access", RUN);
    ck_assert_int_eq(sum_of(access, "count", "buffer", "b", "mode", "write"), 4001);
    ck_assert_ptr_null(find_row(access, "buffer", "a", "mode", "write"));
    ck_assert_int_eq(integer(row_with(report("profile", RUN), "name", "put"), "calls"), 4001);
    ck_assert(is_null(report("summary", RUN), "min_peak_bytes"));
    assert_contains(record("--mode", "light", "--only", "fill_b", "./app").err, "--mode trace");
}

TEST(detail_all_aggregates_no_iteration)
{
    build_app(TRACED_CC, "-O2", with_headers(two_kernels));
    for (int all = 0; all <= 1; all++) {
        output_of(record("--detail", all ? "all" : "auto", "./app"));
        yajl_val edge = row_with(report("dataflow", RUN), "buffer", "a", "to_function", "fill_b");
        ck_assert_int_eq(boolean(edge, "approximate"), !all);
    }
}

TEST(the_driver_has_a_name_that_makefiles_know)
{
    build_app(built("catscope-clang"), "-O2", with_headers(two_kernels));
    assert_contains(record("./app").err, "--mode trace");
}
