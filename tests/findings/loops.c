/* The rules about loops and accesses, on recorded programs. */
#include "tests/support/record.h"
#include "tests/support/script.h"
#include "tests/support/test.h"

#ifdef __x86_64__

/* The kernel's first line is line 3. Each array has 1,026 doubles and a spare one before it. */
static yajl_val findings_of(const char *flags, const char *kernel)
{
    const char *source =
        formatted("#include <stdlib.h>\n"
                  "volatile double out; __attribute__((noipa)) void kernel(double *a, double *b, "
                  "double *c, int n) {\n"
                  "%s}\n"
                  "int main(void) {\n"
                  "  double *a = calloc(1027, 8), *b = calloc(1027, 8), *c = calloc(1027, 8);\n"
                  "  kernel(a + 1, b + 1, c + 1, 1024);\n"
                  "  free(a); free(b); free(c);\n"
                  "}\n",
                  kernel);
    return report("findings", "--all", record_lackey("program", flags, source));
}

#define LOOP "for (int i = 0; i < n; i++) "

static const struct {
    const char *flags;
    const char *kernel;
    int64_t saved; /* 0 if the loops must not be fused */
} pairs[] = {
    {"-O1", LOOP "b[i] = a[i] + 1;\n" LOOP "c[i] = b[i] * 3;\n", 8192},
    {"-O0", LOOP "b[i] = a[i] + 1;\n" LOOP "c[i] = b[i] * 3;\n", 8192},
    /* An earlier neighbour is ready in time; a later one is not. */
    {"-O1", LOOP "b[i] = a[i] + 1;\n" LOOP "c[i] = b[i] * b[i - 1];\n", 8192},
    {"-O1", LOOP "b[i] = a[i] + 1;\n" LOOP "c[i] = b[i - 1] + b[i] + b[i + 1];\n", 0},
    /* The second overwrites what the first's next iteration reads, with and without reading it. */
    {"-O1", LOOP "b[i] = a[i - 1] + 1;\n" LOOP "a[i] = b[i] * 3;\n", 0},
    {"-O1", LOOP "b[i] = a[i - 1] + 1;\n" LOOP "a[i] += b[i];\n", 0},
    {"-O1", LOOP "b[i] = a[i] + 1;\n for (int i = 0; i < n / 2; i++) c[i] = b[i] * 3;\n", 0},
    {"-O1", LOOP "b[i] = a[i] + 1;\n" LOOP "c[i] = c[i] * 3;\n", 0},
    /* The second needs the whole of the first, through a register or the code between them. */
    {"-O1", "double s = 1; " LOOP "s += a[i];\n" LOOP "c[i] = a[i] / s;\n", 0},
    {"-O1", LOOP "b[i] = a[i] + 1;\n double s = b[n - 1]; " LOOP "c[i] = b[i] / s;\n", 0},
};

TABLE_TEST(loops_are_fusable_unless_a_dependence_forbids_it, pairs)
{
    yajl_val found =
        find_row(findings_of(pairs[row].flags, pairs[row].kernel), "kind", "fusable-loops");
    ck_assert_int_eq(found != NULL, pairs[row].saved != 0);
    if (!found)
        return;
    ck_assert_str_eq(string(found, "evidence"), "exact");
    ck_assert_int_eq(integer(found, "line"), 3);
    ck_assert_int_eq(integer(found, "other_line"), 4);
    ck_assert_int_eq(integer(found, "gain"), pairs[row].saved);
    ck_assert_int_eq(strstr(string(found, "advice"), "disappears") != NULL,
                     strstr(pairs[row].kernel, "i - 1") == NULL);
}

TEST(a_loop_that_may_also_reduce_is_fusable_only_as_a_hint)
{
    yajl_val softmax =
        findings_of("-O1", "double s = 1;\n" LOOP "{ b[i] = a[i] + 1; s += b[i]; }\n" LOOP
                           "c[i] = b[i] / s;\n");
    assert_contains(
        string(row_with(softmax, "kind", "fusable-loops", "evidence", "hint"), "hint_reason"),
        "scalar");
}

TEST(a_slot_of_the_stack_that_both_loops_use_for_themselves_is_no_dependence)
{
    static const char scratch[] = "volatile double s;\n" LOOP "{ s = a[i]; b[i] = s + 1; }\n" LOOP
                                  "{ s = b[i]; c[i] = s * 3; }\n";
    static const char array[] =
        "volatile double t[1025] = {0};\n" LOOP "b[i] = t[n - i];\n" LOOP "t[i] = b[i];\n";
    row_with(findings_of("-O1", scratch), "kind", "fusable-loops", "evidence", "hint");
    ck_assert(!find_row(findings_of("-O1", array), "kind", "fusable-loops", "line", "4"));
}

/* The second loop reads the first's last piece at its start, in what looks like the same order. */
TEST(loops_that_come_in_pieces_are_not_judged_by_one_of_them)
{
    enum {
        FIRST = 0x10000,
        SECOND = 0x20000,
        PIECE = 100
    };
    struct script script;
    script_begin(&script, "pieces");
    script_allocate(&script, "first", FIRST, 2 * PIECE * 8);
    script_allocate(&script, "second", SECOND, 2 * PIECE * 8);
    for (uint64_t piece = 0; piece < 4; piece++) {
        const uint32_t flags = SCOPE_FOLDED | SCOPE_AFFINE | (piece % 2 ? SCOPE_CONTINUED : 0);
        script_enter(&script, SITE_LOOP, piece < 2 ? "fill" : "swap",
                     (struct sink_scope){.flags = flags, .iterations = PIECE});
        const uint64_t offset = piece % 2 * PIECE * 8;
        if (piece >= 2)
            script_run(&script, (struct sink_run){.width = 8,
                                                  .address = FIRST + PIECE * 8 - offset,
                                                  .strides = {8}});
        script_run(&script, (struct sink_run){.flags = ACCESS_WRITE,
                                              .width = 8,
                                              .address = (piece < 2 ? FIRST : SECOND) + offset,
                                              .strides = {8}});
        script_exit(&script, 10);
    }
    ck_assert(
        !find_row(report("findings", script_finish(&script), "--all"), "kind", "fusable-loops"));
}

#define CELLS                                                                                     \
    "struct cell { double x, y, z, w; } *cells = (struct cell *)a;\n for (int i = 0; i < n / 4; " \
    "i++) cells[i] = (struct cell){i, 1, n, out};\n"

static const struct {
    const char *kernel;
    const char *advice;
} hidden_elements[] = {
    {CELLS "for (int i = 0; i < n / 4; i += 2) out = cells[i].x + cells[i + 1].x;\n", "their own."},
    {CELLS "for (int j = 0; j < n / 64; j++)\n for (int i = 0; i < n / 64; i++) out = cells[i * 16 "
           "+ j].x;\n",
     "steps over 16 elements"},
};

TABLE_TEST(an_element_is_found_under_unrolling_and_across_rows, hidden_elements)
{
    yajl_val found = row_with(findings_of("-O1", hidden_elements[row].kernel), "kind",
                              "partial-struct", "evidence", "exact");
    assert_contains(string(found, "message"), "uses 8 B of each 32 B element");
    assert_contains(string(found, "advice"), hidden_elements[row].advice);
}

#define STEPS "for (int t = 0; t < n / 256; t++) {\n"
#define SQUARE "for (int j = 0; j < n / 32; j++)\n for (int i = 0; i < n / 32; i++) "

static const struct {
    const char *kind;
    const char *kernel;
    const char *advice; /* NULL if the rule must not fire */
    int64_t gain;       /* 0 where it depends on the compiler */
} walks[] = {
    {"loop-invariant", STEPS LOOP "b[i] = a[i] + 1;\n out = b[t]; }\n", "before the loop", 0},
    {"loop-invariant", STEPS LOOP "b[i] = a[i] + 1;\n a[t] = t; }\n", NULL, 0},
    {"loop-invariant", STEPS LOOP "b[i] += a[i];\n out = b[t]; }\n", NULL, 0},
    {"loop-invariant", STEPS LOOP "b[i] = a[i] + 1;\n b[t] = t; out = b[n - t]; }\n", NULL, 0},
    {"loop-invariant",
     STEPS "for (int i = 0; i < n / 4; i++) b[i] = a[t * 256 + i] + 1;\n out = b[t]; }\n", NULL, 0},
    /* Each of the 1,024 accesses uses 8 bytes of a line of 64. */
    {"strided", SQUARE "a[i * 32 + j] = i;\n", "Interchange", 1024 * 56},
    {"tile", SQUARE "a[i * 32 + j] = b[j * 32 + i];\n", "Tile", 1024 * 56},
    {"strided", SQUARE "a[j * 32 + i] = i;\n", NULL, 0},
    /* The linear loop is not the next one out. */
    {"strided",
     "for (int j = 0; j < n / 128; j++)\n for (int k = 0; k < n / 128; k++)\n for (int i = 0; i < "
     "n / 64; i++) a[k * 128 + i * 8 + j] = i;\n",
     "Interchange", 1024 * 56},
    /* Four lines stay in any cache until the next entry of the loop uses them up. */
    {"strided",
     "for (int j = 0; j < n / 4; j++)\n for (int i = 0; i < n / 256; i++) a[i * 256 + j] = i;\n",
     NULL, 0},
    {"strided", "for (int i = 0; i < n / 32; i++) out = a[i * 32];\n", NULL, 0},
    {"partial-struct", "for (int i = 0; i < n / 4; i++) out = a[i * 4];\n", "arrays", 256 * 24},
    {"partial-struct",
     "for (int i = 0; i < n / 4; i++) out = a[i * 4] + a[i * 4 + 1] + a[i * 4 + 2];\n", NULL, 0},
    {"partial-struct", "for (int i = 0; i < n / 32; i++) out = a[i * 32];\n", NULL, 0},
    {"indirect", "unsigned s = 1; " LOOP "{ s = s * 1664525 + 1013904223; b[i] = a[s >> 22]; }\n",
     "Reorder", 0},
    /* Every step is long, but the accesses follow three streams, as in a stencil's matrix. */
    {"indirect",
     "unsigned s = 1; for (int i = 0; i < n / 4; i++)\n for (int k = 0; k < n / 128; k++) { s = s "
     "* 1664525 + 1013904223; out = a[(s >> 16) % 3 * 256 + i]; }\n",
     NULL, 0},
    /* No step dominates, yet every line that is brought in is used. */
    {"indirect",
     "unsigned s = 1; " LOOP "{ s = s * 1664525 + 1013904223; if (s >> 31) out = a[i]; }\n", NULL,
     0},
};

TABLE_TEST(a_rule_fires_on_its_pattern_and_not_on_a_near_miss, walks)
{
    yajl_val found = find_row(findings_of("-O1", walks[row].kernel), "kind", walks[row].kind);
    ck_assert_int_eq(found != NULL, walks[row].advice != NULL);
    if (found)
        assert_contains(string(found, "advice"), walks[row].advice);
    if (walks[row].gain)
        ck_assert_int_eq(integer(found, "gain"), walks[row].gain);
}

#endif
