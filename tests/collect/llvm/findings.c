/* Findings on traced programs whose loops are long enough to end in sums. */
#include "tests/support/traced.h"

static yajl_val findings_of(const char *source)
{
    output_of(trace_c(source));
    return report("findings", RUN, "--all");
}

/* A loop that calls `work` is no nest. Each array has 20,000 doubles, and spare ones around them.
 */
static const char *two_loops(const char *first, const char *second)
{
    return formatted(
        "__attribute__((noinline)) double work(double x) { return x + 1; }\n"
        "int main(void) {\n"
        "    enum { n = 20000 };\n"
        "    double *a = calloc(n + 2, 8), *t = calloc(n + 2, 8), *c = calloc(n + 2, 8);\n"
        "    int *index = malloc(4 * n + 4);\n"
        "    for (int i = 0; i <= n; i++) index[i] = i < 9000 ? i : n + 9000 - i;\n"
        "    for (int step = 0; step < 40; step++) {\n"
        "        for (int i = 1; i <= n; i++) %s\n"
        "        for (int i = 1; i <= n; i++) %s\n"
        "    }\n"
        "    return c[5] + a[5] < 0;\n"
        "}\n",
        first, second);
}

static const struct {
    const char *first;
    const char *second;
    bool fusable;
    bool disappears;
} pairs[] = {
    {"t[i] = work(a[i]);", "c[i] = work(t[i]);", true, true},
    {"t[i] = a[i] + 1;", "c[i] = work(t[i]);", true, true},
    {"t[i] = work(a[i]);", "c[i] = t[i] + 1;", true, true},
    {"t[i] = work(a[i]);", "c[i] = work(t[i] + t[i - 1]);", true, false},
    {"t[i] = work(a[i] + t[i]);", "c[i] = work(t[i]);", true, false},
    /* The second needs a later iteration of the first, or overwrites what that reads. */
    {"t[i] = work(a[i]);", "c[i] = work(t[i] + t[i + 1]);", false},
    {"t[i] = a[i] + 1;", "c[i] = work(t[i] + t[i + 1]);", false},
    {"t[i] = work(a[i]);", "c[i] = t[i] + t[i + 1];", false},
    {"t[i] = work(a[i]);", "c[i] = t[n + 1 - i];", false},
    {"t[i] = work(a[i]);", "c[i] = work(t[n + 1 - i]);", false},
    {"t[i] = work(a[i - 1]);", "a[i] = work(t[i]);", false},
    /* Only iterations that come as sums show that. */
    {"t[i] = work(a[i]);", "c[i] = work(t[index[i]]);", false},
    {"t[i] = work(a[i]);", "c[i] = work(a[i] + (i > 9000 ? t[n + 9000 - i] : 0));", false},
    {"t[i] = work(a[i]);", "c[i] = work(t[i] + (i > 9000 ? t[n + 9000 - i] : 0));", false},
    /* A search need not run to its end. */
    {"{ t[i] = work(a[i]); if (t[i] < 0) break; }", "c[i] = work(t[i]);", false},
};

TABLE_TEST(aggregated_loops_are_fusable_only_if_they_begin_so_and_go_on_steadily, pairs)
{
    yajl_val found = find_row(findings_of(two_loops(pairs[row].first, pairs[row].second)), "kind",
                              "fusable-loops", "line", "8");
    ck_assert_int_eq(found != NULL, pairs[row].fusable);
    if (!found)
        return;
    ck_assert_str_eq(string(found, "evidence"), "hint");
    ck_assert_int_eq(strstr(string(found, "advice"), " t (156.3 KiB) then disappears") != NULL,
                     pairs[row].disappears);
    ck_assert_int_eq(integer(found, "gain"), 40 * 20000 * 8);
}

TEST(two_loops_of_one_function_are_one_finding_for_all_its_callers)
{
    static const char kernel[] =
        "__attribute__((noinline)) void both(double *a, double *t, double *c, int n, int ahead) {\n"
        "    for (int i = 0; i < n; i++) t[i] = a[i] + 1;\n"
        "    for (int i = 0; i < n; i++) c[i] = t[i + ahead];\n"
        "}\n"
        "int main(void) {\n"
        "    double *a = calloc(1001, 8), *t = calloc(1001, 8), *c = calloc(1001, 8);\n"
        "    both(a, t, c, 1000, 0);\n"
        "    both(a, t, c, 500, %d);\n"
        "}\n";
    row_with(findings_of(formatted(kernel, 0)), "kind", "fusable-loops", "gain", "12000");
    ck_assert(!find_row(findings_of(formatted(kernel, 1)), "kind", "fusable-loops"));
}

/* The calls in detail are the shortest, and later blocks are larger than the first from the place.
 */
TEST(a_gain_follows_the_iterations_of_calls_that_grow)
{
    yajl_val findings = findings_of("int main(void) {\n"
                                    "    double sum = 0;\n"
                                    "    for (int n = 2; n <= 2000; n++) {\n"
                                    "        double *a = malloc(8 * n), *b = malloc(8 * n);\n"
                                    "        for (int i = 0; i < n; i++) a[i] = i;\n"
                                    "        for (int i = 0; i < n; i++) b[i] = a[i] * 2;\n"
                                    "        sum += b[n / 2];\n"
                                    "        free(a), free(b);\n"
                                    "    }\n"
                                    "    return sum < 0;\n"
                                    "}\n");
    yajl_val fusion = row_with(findings, "kind", "fusable-loops", "line", "5");
    ck_assert_int_eq(integer(fusion, "gain"), 8 * (2000 * 2001 / 2 - 1));
    assert_lacks(string(fusion, "hint_reason"), "handed");
    assert_contains(
        string(row_with(findings, "kind", "allocation-in-loop", "buffer", "a"), "advice"),
        "at its largest size");
}

/* Shadow memory for all fields of these 15 MB would pass its budget. */
TEST(the_fields_of_a_large_array_of_structs_stay_apart)
{
    yajl_val findings = findings_of(
        "struct cell { double fixed, derived, state, other[9]; };\n"
        "enum { n = 160000 };\n"
        "__attribute__((noinline)) double work(double x) { return x + 1; }\n"
        "void derive(struct cell *c) { for (int i = 0; i < n; i++) c[i].derived = c[i].fixed; }\n"
        "int main(void) {\n"
        "    struct cell *c = malloc(n * sizeof *c);\n"
        "    for (int i = 0; i < n; i++) c[i].fixed = work(i), c[i].state = 0;\n"
        "    for (int step = 0; step < 12; step++) {\n"
        "        derive(c);\n"
        "        for (int i = 0; i < n; i++) c[i].state += work(c[i].derived);\n"
        "    }\n"
        "    return c[5].state < 0;\n"
        "}\n");
    row_with(findings, "kind", "loop-invariant", "line", "9");
}

static const struct {
    const char *index;
    const char *use;
    bool is_found;
} gathers[] = {
    {"i * 7919 % n", "x[index[i]]", true},
    {"i * 7919 % n", "work(x[index[i]])", true},
    {"i % 5 * 4096 + i / 5", "x[index[i]]", false},
    {"i % 5 * 4096 + i / 5", "work(x[index[i]])", false},
};

TABLE_TEST(a_gather_that_follows_few_streams_is_no_finding, gathers)
{
    yajl_val findings =
        findings_of(formatted("__attribute__((noinline)) double work(double x) { return x + 1; }\n"
                              "int main(void) {\n"
                              "    enum { n = 5 * 4096 };\n"
                              "    double *x = calloc(n, 8), sum = 0;\n"
                              "    int *index = malloc(4 * n);\n"
                              "    for (int i = 0; i < n; i++) index[i] = %s;\n"
                              "    for (int i = 0; i < n; i++) sum += %s;\n"
                              "    return sum < 0;\n"
                              "}\n",
                              gathers[row].index, gathers[row].use));
    ck_assert_int_eq(find_row(findings, "kind", "indirect") != NULL, gathers[row].is_found);
}

/* Each leaves the address of `dead` where a library's function is then given a pointer nearby. */
static const char *const stale_pointers[] = {
    "spill(dead); use_struct();",
    "void *room = malloc(32); smear(room, dead); (new (room) std::string)->append(\"x\");",
    "struct { char tag; char gap[7]; double *next; } s = {1, {}, dead}; by_reference(s.tag);",
};

TABLE_TEST(a_stale_pointer_does_not_hide_a_dead_buffer, stale_pointers)
{
    write_file("library.cpp", "void take(void *) {} void refer(char &) {}\n");
    output_of(command("c++", "-c", "library.cpp"));
    const char *source =
        formatted("#include <cstdlib>\n#include <string>\n#define APART __attribute__((noinline))\n"
                  "void take(void *); void refer(char &);\n"
                  "APART void smear(void *to, double *p) { for (int i = 0; i < 4; i++) ((double "
                  "*volatile *)to)[i] = p; }\n"
                  "APART void spill(double *p) { double *volatile words[64]; for (auto &word : "
                  "words) word = p; }\n"
                  "APART void use_struct() { struct { void *own; char text[200]; } s; s.own = 0; "
                  "take(&s); }\n"
                  "APART void by_reference(char &c) { refer(c); }\n"
                  "int main() {\n"
                  "    double *dead = new double[1000];\n"
                  "    for (int i = 0; i < 1000; i++) dead[i] = i;\n"
                  "    %s\n"
                  "}\n",
                  stale_pointers[row]);
    build_app(TRACED_CXX, "-O2", write_file("app.cpp", source), "library.o");
    output_of(record("./app"));
    row_with(report("findings", RUN), "kind", "write-only", "buffer", "dead");
}

/* `kept` makes the peak, late among the sums, at a time when both other blocks are in use. */
TEST(a_peak_among_sums_is_not_credited_to_a_fix_that_misses_it)
{
    output_of(
        trace_c("void fill(double *x) { for (int i = 0; i < 1000; i++) x[i] = i; }\n"
                "void add(double *x, double *y) { for (int i = 0; i < 1000; i++) x[i] += y[i]; }\n"
                "int main(void) {\n"
                "    double *kept = NULL, *sum = calloc(1000, 8);\n"
                "    for (int step = 0; step < 3000; step++) {\n"
                "        if (step == 2000) kept = calloc(1000, 8);\n"
                "        double *a = malloc(8000), *b = malloc(8000);\n"
                "        fill(a), fill(b);\n"
                "        double *c = malloc(8000);\n"
                "        fill(c), add(c, a), add(c, b), add(b, c), add(a, b), add(sum, c), "
                "add(sum, b), add(sum, a);\n"
                "        if (kept) add(sum, kept), add(kept, a), add(kept, b), add(kept, c);\n"
                "        free(a), free(b), free(c);\n"
                "    }\n"
                "    return sum[5] < 0;\n"
                "}\n"));
    yajl_val findings = report("findings", RUN);
    ck_assert_int_eq(integer(report("summary", RUN), "peak_bytes"), 5 * 8000);
    ck_assert(!find_row(findings, "kind", "early-allocation"));
}

TEST(the_temporaries_of_parallel_loops_are_named_once)
{
    build_app(TRACED_CC, "-O2", "-fopenmp",
              with_headers("int main(void) {\n"
                           "    double *a = calloc(4000, 8), *t = malloc(32000);\n"
                           "#pragma omp parallel for num_threads(2)\n"
                           "    for (int i = 0; i < 4000; i++) t[i] = a[i] + 1;\n"
                           "#pragma omp parallel for num_threads(2)\n"
                           "    for (int i = 0; i < 4000; i++) a[i] = t[i] * 2;\n"
                           "}\n"));
    output_of(record("./app"));
    yajl_val fusion =
        row_with(report("findings", RUN, "--all"), "kind", "fusable-loops", "gain", "32000");
    assert_contains(string(fusion, "advice"), " t (31.2 KiB) then disappears");
}

/* Rank 1 has the larger block to gain, and rank 0 the peak. */
TEST(what_ranks_share_is_told_of_the_one_with_the_peak)
{
    setenv("OMPI_CC", TRACED_CC, 1);
    setenv("MPICH_CC", TRACED_CC, 1);
    build_app(
        "mpicc", "-O2",
        with_headers(
            "#include <mpi.h>\n"
            "struct all { MPI_Request request; double *dead; };\n"
            "int main(int argc, char **argv) {\n"
            "    int rank;\n"
            "    MPI_Init(&argc, &argv), MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
            "    struct all *all = malloc(sizeof *all);\n"
            "    all->request = MPI_REQUEST_NULL, all->dead = malloc(rank ? 2000000 : 1000000);\n"
            "    char *used = calloc(rank ? 10 : 9000000, 1);\n"
            "    MPI_Wait(&all->request, MPI_STATUS_IGNORE);\n"
            "    fwrite(used, 1, rank ? 10 : 9000000, fopen(\"/dev/null\", \"w\"));\n"
            "    MPI_Finalize();\n"
            "}\n"));
    output_of(command(MPIRUN("2"), catscope_path(), "record", "--logs", "logs", "--", "./app"));
    yajl_val unused = row_with(report("findings", "logs"), "kind", "unused", "buffer", "dead");
    ck_assert_int_eq(integer(unused, "gain"), 1000000);
    ck_assert_int_le(integer(unused, "peak_with_all"),
                     integer(report("summary", "logs"), "peak_bytes") - 1000000);
}
