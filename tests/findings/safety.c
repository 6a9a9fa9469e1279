/* Programs on which plausible advice would change the output, and their near misses. */
#include "tests/support/traced.h"

/* A program's own text starts on line 2. */
static yajl_val findings_of(const char *source)
{
    output_of(trace_c(formatted("enum { N = 4096, M = 96 };\n%s", source)));
    return report("findings", RUN, "--all");
}

#define LOOP "for (int i = 0; i < N; i++) "
#define MAIN "int main(void) { double *a = malloc(8 * N), *b = malloc(8 * N);"
#define END "printf(\"%g\\n\", b[5]); }\n"

static const struct {
    const char *source;
    const char *evidence; /* NULL if the loops must not be fused */
    const char *check;
} fusions[] = {
    {MAIN "\n" LOOP "a[i] = i;\n" LOOP "b[i] = a[i] / 2;\n" END, "exact"},
    /* A sum in a register, a global, a field and a small array */
    {MAIN "double s = 0;\n" LOOP "s += a[i] = i;\n" LOOP "b[i] = a[i] / s;\n" END},
    {MAIN "double s = 0;\n" LOOP "s += a[i] = i;\n" LOOP "b[i] = a[i] / 2;\nb[5] += s;" END,
     "exact"},
    {MAIN "double s = 0;\n" LOOP "s += a[i] = i;\nprintf(\"%g\", s);\n" LOOP "b[i] = a[i];\n" END},
    {"double s; void fill(double *a) { " LOOP "s += a[i] = i; }\n"
     "void scale(double *b, double *a) { " LOOP "b[i] = a[i] / s; }\n" MAIN
     "\nfill(a);\nscale(b, a);\n" END},
    {"double s, t = 2; void fill(double *a) { " LOOP "s += a[i] = i; }\n"
     "void scale(double *b, double *a) { " LOOP "b[i] = a[i] / t; }\n" MAIN
     "\nfill(a);\nscale(b, a);\n" END,
     "exact"},
    {"double fill(double *a) { double s = 0; " LOOP "s += a[i] = i; return s; }\n"
     "void scale(double *b, double *a, double s) { " LOOP "b[i] = a[i] / s; }\n" MAIN
     "\nscale(b, a,\n fill(a));\n" END},
    {"struct state { double *a, *b, sum; }; void step(struct state *s) {\n" LOOP
     "s->sum += s->a[i] = i;\n" LOOP "s->b[i] = s->a[i] / s->sum; }\n" MAIN
     "step(&(struct state){a, b, 0});" END},
    {"struct state { double *a, *b, sum, scale; }; void step(struct state *s) {\n" LOOP
     "s->sum += s->a[i] = i;\n" LOOP "s->b[i] = s->a[i] / s->scale; }\n" MAIN
     "step(&(struct state){a, b, 0, 2});" END,
     "exact"},
    {MAIN "int count[16] = {0};\n" LOOP "{ a[i] = i; count[i % 16]++; }\n" LOOP
          "b[i] = a[i] + count[i % 16];\n" END},
    /* The code between the loops changes what the first reads. */
    {"double s = 2;" MAIN "\n" LOOP "a[i] = i * s;\ns = 3;\n" LOOP "b[i] = a[i];\n" END},
    {MAIN "double s = 2;\n" LOOP "a[i] = i * s;\ns = 3;\n" LOOP "b[i] = a[i] * s;\n" END},
    /* The second does. */
    {MAIN "double s = 2;\n" LOOP "a[i] = i * s;\n" LOOP "b[i] = s = a[i];\n" END},
    /* Calls with effects */
    {MAIN "\n" LOOP "a[i] = rand();\n" LOOP "b[i] = a[i] + rand();\n" END},
    {MAIN "\n" LOOP "a[i] = random();\n" LOOP "b[i] = a[i] + rand();\n" END, "hint",
     "random does not share state with rand"},
    /* Whether two pointers meet is not known. */
    {"void step(double *a, double *b, double *sum, double *scale) {\n" LOOP
     "*sum += a[i] = i;\n" LOOP "b[i] = a[i] / *scale; }\n" MAIN
     "double s = 1; step(a, b, &s, &s);" END,
     "hint", "sum and scale are different memory"},
};

TABLE_TEST(fusion_heeds_what_is_not_traced, fusions)
{
    yajl_val found = find_row(findings_of(fusions[row].source), "kind", "fusable-loops");
    ck_assert_int_eq(found != NULL, fusions[row].evidence != NULL);
    if (found)
        ck_assert_str_eq(string(found, "evidence"), fusions[row].evidence);
    if (fusions[row].check)
        assert_contains(string(found, "advice"), fusions[row].check);
}

#define GRID \
    "int main(void) { double (*a)[M] = calloc(M, 8 * M), (*c)[M] = calloc(M, 8 * M), s = 0;\n"
#define COLUMNS "for (int j = 1; j < M; j++)\n for (int i = 1; i < M - 1; i++) "
#define SHOW "printf(\"%g\\n\", a[9][9] + c[9][9] + s); }\n"

static const struct {
    const char *source;
    const char *kind;
    const char *evidence;
    const char *advice;
} nests[] = {
    {GRID COLUMNS "a[i][j] += a[i - 1][j - 1];\n" SHOW, "strided", "exact", "Interchange"},
    {GRID COLUMNS "a[i][j] += a[i + 1][j - 1];\n" SHOW, "strided", "hint", "Store a transposed"},
    {GRID COLUMNS "s += a[i][j];\n" SHOW, "strided", "hint", "s may be computed in another order"},
    {GRID COLUMNS "a[i][j] = rand();\n" SHOW, "strided", "hint", "the calls to rand"},
    {GRID "double (*p)[M] = getpid() ? a + 1 : c;\n" COLUMNS "a[i][j] += p[i][j - 1];\n" SHOW,
     "strided", "hint", "p and a do not overlap"},
    {GRID COLUMNS "a[i][j] = c[j][i];\n" SHOW, "tile", "exact", "blocks of 32"},
    {GRID
     "for (int j = 0; j < M; j++) { double t = 0;\n for (int i = 0; i < M; i++) t += a[i][j];\n"
     "c[0][j] = t; }\n" SHOW,
     "strided", "exact", "Keep t in an array"},
    /* The call needs the whole column, which the next overwrites. */
    {"double sum(double *x) { return x[1] + x[M - 2]; }" GRID
     "for (int j = 0; j < M; j++) {\n for (int i = 0; i < M; i++) c[0][i] = a[i][j];\n"
     "s += sum(c[0]); }\n" SHOW,
     "strided", "hint", "Store a transposed"},
    /* Triangular nests. In the second, counters from 0 would hide the reversal. */
    {GRID "for (int p = 0; p < M; p++)\n for (int q = p; q < M; q++)\n for (int r = 0; r < M; r++) "
          "c[p][q] += a[r][p] * a[r][q];\n" SHOW,
     "strided", "exact", "move for q"},
    {GRID "for (int j = 1; j < M; j++)\n for (int i = M - j; i < M - 1; i++) "
          "a[i][j] += a[i + 1][j - 1];\n" SHOW,
     "strided", "hint", "check"},
};

TABLE_TEST(loops_change_places_only_where_no_dependence_is_reversed, nests)
{
    yajl_val found =
        row_with(findings_of(nests[row].source), "kind", nests[row].kind, "buffer", "a");
    ck_assert_str_eq(string(found, "evidence"), nests[row].evidence);
    assert_contains(string(found, "advice"), nests[row].advice);
}

TEST(a_loop_of_one_trip_is_not_the_one_that_strides)
{
    yajl_val findings =
        findings_of(GRID COLUMNS "\n for (int k = 0; k < 1; k++) a[i][j + k] = i;\n" SHOW);
    const char *message = string(row_with(findings, "kind", "strided"), "message");
    assert_contains(message, "for i in main (app.c:4) steps through a by 768 B");
}

TEST(data_that_a_loop_reads_again_from_afar_is_tiled)
{
    yajl_val tile = row_with(
        findings_of("int main(void) { enum { L = 1 << 22 };\n"
                    "double *x = calloc(L, 8), *y = calloc(L, 8);\n"
                    "for (int t = 0; t < 6; t++)\n for (int i = 0; i < L; i++) y[i] += t * x[i];\n"
                    "return y[5] != 0; }\n"),
        "kind", "tile", "evidence", "exact", "other_line", "4");
    ck_assert_double_gt(real(tile, "time_share"), 0);
}

static const struct {
    const char *between;
    bool is_dead;
} stores[] = {
    {LOOP "a[i] = 2;", true},
    {LOOP "a[i] += 2;", false},
    {"b[0] = a[N - 1];\n" LOOP "a[i] = 2;", false},
    {"for (int i = 1; i < N; i++) a[i] = 2;", false},
    {LOOP "if (i != 7) a[i] = 2;", false},
    {"fwrite(a, 8, N, stderr);\n" LOOP "a[i] = 2;", false},
};

TABLE_TEST(a_store_is_dead_only_if_none_of_it_is_read, stores)
{
    yajl_val found =
        find_row(findings_of(formatted(MAIN "\n" LOOP "a[i] = 1;\n%s\n" LOOP "b[i] = a[i];\n%s",
                                       stores[row].between, END)),
                 "kind", "dead-store", "line", "3");
    ck_assert_int_eq(found != NULL, stores[row].is_dead);
    if (!found)
        return;
    ck_assert_str_eq(string(found, "evidence"), "exact");
    ck_assert_int_eq(integer(found, "gain"), 8 * 4096);
    ck_assert_int_eq(integer(found, "other_line"), 4);
}

TEST(a_dead_store_names_the_call_under_which_it_is_dead)
{
    yajl_val found = row_with(findings_of("void fill(double *x) { " LOOP "x[i] = i; }\n"
                                          "void reset(double *x) { fill(x); }\n" MAIN "\n"
                                          "reset(b);\n reset(b);\n" END),
                              "kind", "dead-store");
    assert_contains(string(found, "advice"), "only under the call to reset (app.c:5).");
}

static const struct {
    const char *step;
    bool share;
} turns[] = {
    {"via(u, p);\n via(u, q);", true},
    /* One holds its values across the other's turn, or from one step to the next. */
    {"via(u, p);\n via(u, q);\n u[0] += p[1];", false},
    {"u[0] += t ? p[1] : 0;\n via(u, p);\n via(u, q);", false},
};

TABLE_TEST(scratch_arrays_share_storage_if_they_take_turns, turns)
{
    yajl_val found =
        find_row(findings_of(formatted("void via(double *u, double *w) {\n" LOOP
                                       "w[i] = u[i] + 1;\n" LOOP "u[i] = w[N - 1 - i]; }\n"
                                       "int main(void) { double *u = calloc(N, 8);\n"
                                       "double *p = malloc(8 * N);\n double *q = malloc(8 * N);\n"
                                       "for (int t = 0; t < 3; t++) {\n%s }\n return u[7] < 0; }\n",
                                       turns[row].step)),
                 "kind", "reusable");
    ck_assert_int_eq(found != NULL, turns[row].share);
    if (found)
        ck_assert_int_eq(integer(found, "gain"), 8 * 4096);
}

static const struct {
    const char *term;
    bool is_invariant;
} invariants[] = {{"1", true}, {"t", false}, {"global", false}};

TABLE_TEST(a_loop_that_takes_a_changing_scalar_is_not_invariant, invariants)
{
    yajl_val findings = findings_of(formatted("double global;" MAIN LOOP
                                              "a[i] = i;\n for (int t = 0; t < 4; t++) {\n" LOOP
                                              "b[i] = a[i] + %s;\n global += b[t]; }\n%s",
                                              invariants[row].term, END));
    ck_assert_int_eq(find_row(findings, "kind", "loop-invariant") != NULL,
                     invariants[row].is_invariant);
}

TEST(a_hoisted_block_is_zeroed_if_it_is_read_first)
{
    static const char source[] = "int main(void) { double s = 0; for (int t = 0; t < 3; t++) {\n"
                                 "double *h = calloc(N, 8);\n" LOOP "h[i] %s t;\n"
                                 "s += h[t]; free(h); } return s < 0; }\n";
    assert_contains(
        string(row_with(findings_of(formatted(source, "+=")), "kind", "allocation-in-loop"),
               "advice"),
        "Zero it at the start of each iteration");
    assert_lacks(string(row_with(findings_of(formatted(source, "=")), "kind", "allocation-in-loop"),
                        "advice"),
                 "ero it");
}

static const struct {
    const char *compiler;
    const char *mode;
} tracers[] = {
    {"catscope-cc", "trace"},
#ifdef __x86_64__
    {NULL, "skeleton"},
#endif
};

TABLE_TEST(only_a_struct_is_called_one, tracers)
{
    if (!tracers[row].compiler)
        built("lib/catscope/catscope-x86");
    build_app(
        tracers[row].compiler ? TRACED_CC : "cc", "-O1",
        with_headers("enum { N = 4096 }; struct cell { double x, y, z, w; };\n"
                     "int main(void) { double s = 0, *fine = malloc(16 * N + 8), *rows[N];\n"
                     "struct cell *cells = malloc(N * sizeof *cells);\n"
                     "for (int i = 0; i <= 2 * N; i++) fine[i] = i;\n" LOOP
                     "s += fine[2 * i] + fine[2 * i + 1];\n" LOOP "s += fine[2 * i];\n" LOOP
                     "{ rows[i] = malloc(64); for (int k = 0; k < 8; k++) rows[i][k] = k; }\n" LOOP
                     "rows[i][7] = rows[i][6] + s;\n" LOOP
                     "cells[i] = (struct cell){i, s, 1, rows[i][7]};\n" LOOP
                     "s += cells[i].y;\n return s < 0; }\n"));
    output_of(record("--mode", tracers[row].mode, "./app"));
    yajl_val findings = report("findings", RUN, "--all");
    row_with(findings, "kind", "partial-struct", "line", "10");
    ck_assert(!find_row(findings, "kind", "partial-struct", "line", "6"));
    ck_assert(!find_row(findings, "kind", "partial-struct", "line", "8"));
}

TEST(a_buffer_that_untraced_code_can_reach_is_not_exactly_dead)
{
    write_file("library.c", "double *table; double first(void) { return table[0]; }\n");
    output_of(command("cc", "-c", "library.c"));
    build_app(TRACED_CC, "-O2",
              with_headers("extern double *table; double first(void); enum { N = 4096 };\n"
                           "int main(void) { table = malloc(8 * N);\n"
                           "double *own = malloc(8 * N);\n" LOOP "table[i] = own[i] = i;\n"
                           "return first() < 0; }\n"),
              "library.o");
    output_of(record("./app"));
    yajl_val findings = report("findings", RUN);
    yajl_val table =
        row_with(findings, "kind", "write-only", "buffer", "table", "evidence", "hint");
    assert_contains(string(table, "advice"), "the call to first");
    row_with(findings, "kind", "write-only", "buffer", "own", "evidence", "exact");
}

TEST(a_buffer_that_a_child_inherits_is_not_exactly_dead)
{
    yajl_val findings = findings_of("int wait(int *);" MAIN "\n" LOOP "a[i] = i;\n"
                                    "if (!fork()) _exit(a[5] != 5); wait(NULL); return !b; }\n");
    row_with(findings, "kind", "write-only", "buffer", "a", "evidence", "hint");
}

static yajl_val findings_of_cxx(const char *body)
{
    build_app(
        TRACED_CXX, "-O2",
        write_file("app.cpp",
                   formatted("#include <set>\n#include <vector>\n"
                             "#define APART __attribute__((noinline))\n"
                             "APART int first(std::vector<int> &r) { return r[0] + r[9999]; }\n"
                             "APART int size_of(std::vector<int> &r) { return r.size(); }\n"
                             "APART int work(int n) { std::vector<int> x(n, 1); return x[5]; }\n"
                             "int main() {\n%s}\n",
                             body)));
    output_of(record("./app"));
    return report("findings", RUN, "--all");
}

TEST(a_container_is_needed_while_it_is_asked_for_its_size)
{
    static const char body[] = "std::vector<int> rows(10000, 1);\n int s = first(rows);\n"
                               "s += work(%s);\n return s < 0;\n";
    ck_assert(!find_row(findings_of_cxx(formatted(body, "size_of(rows)")), "kind", "late-free"));
    row_with(findings_of_cxx(formatted(body, "10000")), "kind", "late-free", "buffer", "rows",
             "evidence", "exact");
}

TEST(the_nodes_of_a_set_are_not_hoisted)
{
    yajl_val findings =
        findings_of_cxx("int s = 0; for (int t = 0; t < 3; t++) {\n"
                        "std::set<int> seen; seen.insert(t), seen.insert(t + 1);\n"
                        "std::vector<int> list(99); s += list[t] + *seen.begin(); }\n"
                        "return s < 0;\n");
    ck_assert(!find_row(findings, "kind", "allocation-in-loop", "line", "9"));
    assert_contains(
        string(row_with(findings, "kind", "allocation-in-loop", "line", "10"), "advice"),
        "Clear the container");
}

TEST(a_finding_that_holds_on_some_ranks_names_them)
{
    setenv("OMPI_CC", TRACED_CC, 1);
    setenv("MPICH_CC", TRACED_CC, 1);
    build_app("mpicc", "-O2",
              with_headers("#include <mpi.h>\nenum { N = 100000 };\n"
                           "int main(int argc, char **argv) { int rank;\n"
                           "MPI_Init(&argc, &argv), MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
                           "double *left = calloc(N, 8);\n double *right = calloc(N, 8);\n"
                           "double *spare = calloc(N, 8);\n"
                           "double s = 0, *own = rank ? left : right;\n" LOOP "s += own[i];\n"
                           "MPI_Finalize(); return s < 0 || !spare; }\n"));
    output_of(command(MPIRUN("2"), catscope_path(), "record", "--logs", "logs", "--", "./app"));
    yajl_val findings = report("findings", "logs");
    yajl_val left = row_with(findings, "kind", "unused", "buffer", "left", "only_on", "rank 0");
    assert_contains(string(left, "advice"), "only on rank 0");
    row_with(findings, "kind", "unused", "buffer", "right", "only_on", "rank 1");
    ck_assert(is_null(row_with(findings, "kind", "unused", "buffer", "spare"), "only_on"));
    ck_assert(!find_row(report("findings", "logs", "--track", "rank:1"), "buffer", "left", "kind",
                        "unused"));
}

TEST(a_finding_that_holds_for_one_caller_names_it)
{
    yajl_val findings =
        findings_of("double work(int n) { double s = 0, *t = calloc(N, 8);\n"
                    "for (int i = 0; i < n; i++) s += t[i];\n free(t); return s; }\n"
                    "int main(void) { double s = work(N);\n return s + work(0); }\n");
    assert_contains(string(row_with(findings, "kind", "unused", "buffer", "t"), "advice"),
                    "only under the call to work (app.c:6)");
}

TEST(a_buffer_is_not_both_hoisted_and_freed_earlier)
{
    output_of(trace_c("enum { N = 4096 }; double sum(double *x) { double s = 0; " LOOP
                      "s += x[i]; return s; }\n"
                      "int main(void) { double s = 0; for (int t = 0; t < 3; t++) {\n"
                      "double *a = calloc(N, 8);\n s += sum(a);\n"
                      "double *b = calloc(N, 8);\n s += sum(b);\n free(a), free(b); }\n"
                      "return s < 0; }\n"));
    yajl_val listed = report("findings", RUN);
    yajl_val all = report("findings", RUN, "--all");
    row_with(all, "kind", "late-free", "buffer", "a");
    row_with(all, "kind", "allocation-in-loop", "buffer", "a");
    ck_assert_int_ne(!find_row(listed, "kind", "late-free", "buffer", "a"),
                     !find_row(listed, "kind", "allocation-in-loop", "buffer", "a"));
}
