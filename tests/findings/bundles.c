/* Findings that come down to one change, in the report and the pane. */
#include "tests/support/record.h"
#include "tests/support/test.h"

#ifdef __x86_64__

/*
 * Five arrays of 8,000 bytes are last read by add(), and 24,000 bytes come after that. So each
 * late free alone saves 8,000, and all five together only 24,000.
 */
static const char *record_late_frees(void)
{
    return record_lackey(
        "program", "-O1",
        "#include <stdlib.h>\n"
        "volatile double out; __attribute__((noipa)) void fill(double *x, int n) { for (int i = 0; "
        "i < n; i++) x[i] = i; out = x[1]; }\n"
        "__attribute__((noipa)) void add(double *a, double *b, double *c, double *d, double *e) { "
        "for (int i = 0; i < 1000; i++) out = a[i] + b[i] + c[i] + d[i] + e[i]; }\n"
        "int main(void) {\n"
        "  double *a = malloc(8000), *b = malloc(8000), *c = malloc(8000), *d = malloc(8000), *e = "
        "malloc(8000);\n"
        "  add(a, b, c, d, e);\n"
        "  double *later = malloc(24000); fill(later, 3000); free(later);\n"
        "  free(a); free(b); free(c); free(d); free(e);\n"
        "}\n");
}

TEST(the_gain_of_a_bundle_is_replayed_and_not_added_up)
{
    const char *store = record_late_frees();
    yajl_val member = row_with(report("findings", store), "kind", "late-free", "buffer", "c");
    ck_assert_int_eq(integer(member, "gain"), 8000);
    ck_assert_int_eq(integer(member, "bundle_gain"), 24000);
    const char *text = output_of(catscope("report", "findings", store));
    assert_contains(text, "1. late-free: 5 buffers in main");
    assert_contains(text, "Free these just after the call to add");
    assert_contains(text, "Lowers the peak by 23.4 KiB");
}

TEST(a_bundle_is_one_row_that_opens_and_is_chosen_whole)
{
    const char *store = record_late_frees();
    const char *closed = screen("4", store);
    assert_contains(line_with(closed, "5 buffers in main"), "23.4 KiB peak");
    assert_lacks(closed, "7.8 KiB peak");
    assert_contains(screen("4<Space>", store), "with 5 chosen 39.1 KiB");
    assert_contains(screen("4<Enter>j<Space>", store), "with 1 chosen 54.7 KiB");
    assert_lacks(screen("4<Enter><Enter>", store), "7.8 KiB peak");
    assert_lacks(screen("4\\late<Enter>", store), "5 buffers");
}

/* `large` could be allocated after `last`, but is needed while that is live all the same. */
TEST(a_fix_that_the_others_do_not_need_joins_no_group)
{
    yajl_val findings =
        report("findings",
               record_lackey("program", "-O1",
                             "#include <stdlib.h>\n"
                             "volatile double out; __attribute__((noipa)) void fill(double *x, int "
                             "n) { for (int i = 0; i < n; i++) x[i] = i; out = x[1]; }\n"
                             "__attribute__((noipa)) void mix(double *x, double *y) { for (int i = "
                             "0; i < 1000; i++) out = x[i] = y[i] = i; out = x[1] + y[1]; }\n"
                             "int main(void) {\n"
                             "  double *a = malloc(96), *b = malloc(96), *c = malloc(96);\n"
                             "  fill(a, 12); fill(b, 12); fill(c, 12);\n"
                             "  double *large = malloc(8000), *last = malloc(8000);\n"
                             "  mix(large, last);\n"
                             "  free(last); free(large); free(a); free(b); free(c);\n"
                             "}\n"));
    row_with(findings, "kind", "late-free", "buffer", "b", "joint_gain", "288");
    ck_assert(!find_row(findings, "kind", "early-allocation"));
}

TEST(many_small_dead_buffers_are_listed_together)
{
    struct bytes source = {0};
    bytes_append_string(&source, "#include <stdlib.h>\nvoid *volatile kept;\nint main(void) {\n");
    for (int array = 0; array < 200; array++)
        bytes_append_string(&source, "  kept = malloc(1000);\n");
    bytes_append_string(&source, "}\n");
    yajl_val findings =
        report("findings", record_lackey("program", "-O1", keep(bytes_release(&source))));
    row_with(findings, "kind", "unused", "gain", "1000", "bundle_gain", "200000");
}

/* Each of the 200 arrays has under 1% of the traffic. */
TEST(a_loop_that_strides_through_many_buffers_is_judged_by_all_of_them)
{
    struct bytes source = {0};
    bytes_append_string(
        &source, "#include <stdlib.h>\n"
                 "__attribute__((noipa)) void fill(double *a, int n) {\n"
                 "  for (int j = 0; j < n; j++)\n for (int i = 0; i < n; i++) a[i * n + j] = i;\n"
                 "}\nint main(void) {\n");
    for (int array = 0; array < 200; array++)
        bytes_append_string(&source, "  fill(malloc(16 * 16 * 8), 16);\n");
    bytes_append_string(&source, "}\n");
    yajl_val findings =
        report("findings", record_lackey("program", "-O1", keep(bytes_release(&source))));
    ck_assert_int_eq(integer(row_with(findings, "kind", "strided", "line", "4"), "bundle_gain"),
                     200 * 256 * 56);
}

#endif
