/* The rules about a buffer's life, on recorded programs. Expected figures follow from the sources.
 */
#include "tests/support/record.h"
#include "tests/support/test.h"

#ifdef __x86_64__

/* Two lines, so a program's own text starts on line 3. An array of N doubles has 8,000 bytes. */
#define PRELUDE                                                                                    \
    "#include <stdlib.h>\n"                                                                        \
    "extern long write(int, const void *, unsigned long); enum { N = 1000 }; volatile double out;" \
    " void *volatile keep;"                                                                        \
    " __attribute__((noipa)) void fill(double *a, int n) { for (int i = 0; i < n; i++) a[i] = i; " \
    "}"                                                                                            \
    " __attribute__((noipa)) void sum(double *a, int n)"                                           \
    " { double s = 0; for (int i = 0; i < n; i++) s += a[i]; out = s; }\n"

static const char *record(const char *source)
{
    return record_lackey("program", "-O1", formatted("%s%s", PRELUDE, source));
}

static void assert_exact(yajl_val findings, const char *kind, const char *line, int64_t gain)
{
    yajl_val found = row_with(findings, "kind", kind, "line", line);
    ck_assert_str_eq(string(found, "evidence"), "exact");
    ck_assert_int_eq(integer(found, "gain"), gain);
}

#define assert_none(findings, ...) ck_assert_ptr_null(find_row(findings, "kind", __VA_ARGS__))

TEST(a_buffer_that_only_the_kernel_reads_is_neither_unused_nor_write_only)
{
    yajl_val findings = report("findings", "--all",
                               record("int main(void) {\n"
                                      "  double *idle = keep = malloc(3000);\n"
                                      "  double *dead = malloc(8 * N);\n"
                                      "  double *sent = malloc(8 * N);\n"
                                      "  double *zeroes = calloc(N, 8);\n"
                                      "  fill(dead, N); fill(sent, N);\n"
                                      "  out = write(1, sent, 8 * N) + write(1, zeroes, 8 * N);\n"
                                      "  free(idle); free(dead); free(sent); free(zeroes);\n"
                                      "}\n"));
    assert_exact(findings, "unused", "4", 3000);
    assert_exact(findings, "write-only", "5", 8000);
    assert_none(findings, "write-only", "line", "6");
    assert_none(findings, "unused", "line", "7");
}

static const char *const ways_to_send[] = {
    "send(pair[0], data, 8 * N, 0)",
    "writev(pair[0], &part, 1)",
    "sendmsg(pair[0], &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, 0)",
    "pwritev(fileno(tmpfile()), &part, 1, 0)",
};

TABLE_TEST(data_that_leaves_by_any_system_call_is_never_exactly_write_only, ways_to_send)
{
    const char *log = record(formatted("#include <stdio.h>\n"
                                       "#include <sys/socket.h>\n"
                                       "#include <sys/uio.h>\n"
                                       "int main(void) {\n"
                                       "  int pair[2]; socketpair(AF_UNIX, SOCK_STREAM, 0, pair);\n"
                                       "  double *data = malloc(8 * N); fill(data, N);\n"
                                       "  struct iovec part = {data, 8 * N};\n"
                                       "  long sent = %s;\n"
                                       "  free(data); return sent != 8 * N;\n"
                                       "}\n",
                                       ways_to_send[row]));
    assert_none(report("findings", "--all", log), "write-only", "line", "8", "evidence", "exact");
    row_with(report("buffers", log), "line", "8", "written_bytes", "8000");
}

TEST(lifetimes_are_judged_over_whole_loops)
{
    /* `first` and `last` are each used in one iteration only, far from the one with the peak. */
    yajl_val findings =
        report("findings", record("int main(int argc, char **argv) {\n"
                                  "  double *first = calloc(N, 8);\n"
                                  "  double *last = calloc(N, 8);\n"
                                  "  double *before = calloc(N, 8);\n"
                                  "  double *after = calloc(N, 8);\n"
                                  "  sum(before, N);\n"
                                  "  for (int t = 0; t < 4 + argc; t++) {\n"
                                  "    sum(t == 0 ? first : last, t == 0 || t == 4 ? N : 0);\n"
                                  "    int n = t == 2 ? 4 * N : 1;\n"
                                  "    double *big = calloc(n, 8); sum(big, n); free(big);\n"
                                  "  }\n"
                                  "  sum(after, N);\n"
                                  "  free(first); free(last); free(before); free(after);\n"
                                  "}\n"));
    assert_exact(findings, "late-free", "6", 8000);
    assert_contains(string(row_with(findings, "kind", "late-free"), "advice"), "sum (program.c:8)");
    assert_exact(findings, "early-allocation", "7", 8000);
    ck_assert_int_eq(integer(row_with(findings, "kind", "early-allocation"), "other_line"), 14);
    assert_none(findings, "late-free", "line", "4");
    assert_none(findings, "early-allocation", "line", "5");
    assert_none(findings, "reusable", "line", "4", "other_line", "5");
    assert_none(findings, "reusable", "line", "5", "other_line", "4");
}

TEST(a_gain_ends_at_the_next_highest_local_peak)
{
    /* The peak is 8,000 + 16,000; a later local peak of 21,000 does not have `early`. */
    yajl_val findings = report("findings", record("int main(void) {\n"
                                                  "  double *early = malloc(8 * N);\n"
                                                  "  double *a = calloc(2 * N, 8); sum(a, 2 * N);\n"
                                                  "  free(a);\n"
                                                  "  fill(early, N); sum(early, N); free(early);\n"
                                                  "  double *b = calloc(2625, 8); sum(b, 2625);\n"
                                                  "  free(b);\n"
                                                  "}\n"));
    assert_exact(findings, "early-allocation", "4", 3000);
}

TEST(fixes_that_lower_equal_local_peaks_are_listed_together)
{
    yajl_val findings = report("findings", record("int main(void) {\n"
                                                  "  double *one = keep = malloc(8 * N);\n"
                                                  "  double *a = calloc(N, 8); sum(a, N);\n"
                                                  "  free(a); free(one);\n"
                                                  "  double *two = keep = malloc(8 * N);\n"
                                                  "  double *b = calloc(N, 8); sum(b, N);\n"
                                                  "  free(b); free(two);\n"
                                                  "}\n"));
    ck_assert_uint_eq(count_of(findings), 2);
    assert_exact(findings, "unused", "4", 0);
    assert_exact(findings, "unused", "7", 0);
    ck_assert_int_eq(integer(element(findings, 0), "joint_gain"), 8000);
    ck_assert_int_eq(integer(element(findings, 0), "group"),
                     integer(element(findings, 1), "group"));
}

static const char *const wrappers[] = {"__attribute__((noipa))",
                                       "static inline __attribute__((always_inline))"};

TABLE_TEST(a_block_belongs_to_the_caller_of_a_wrapper, wrappers)
{
    yajl_val buffers = report(
        "buffers",
        record(formatted(
            "%s double *make(int n) { double *p = malloc(8 * n); if (!p) abort(); return p; }\n"
            "__attribute__((noipa)) double *solve(void) {\n"
            "  double *work = make(N);\n"
            "  double *result = make(2 * N);\n"
            "  fill(work, N); fill(result, N); free(work); return result;\n"
            "}\n"
            "int main(void) { double *answer = solve(); sum(answer, N); free(answer); }\n",
            wrappers[row])));
    row_with(buffers, "name", "work", "line", "5", "bytes", "8000");
    row_with(buffers, "name", "result", "line", "6", "bytes", "16000");
}

TEST(temporaries_that_gain_only_together_are_one_finding_with_the_whole_gain)
{
    const char *log = record("int main(void) {\n"
                             "  double *a = malloc(8 * N);\n"
                             "  double *b = malloc(8 * N);\n"
                             "  double *c = malloc(8 * N);\n"
                             "  double *d = malloc(8 * N);\n"
                             "  fill(a, N); sum(a, N);\n fill(b, N); sum(b, N);\n"
                             "  fill(c, N); sum(c, N);\n fill(d, N); sum(d, N);\n"
                             "  free(a); free(b); free(c); free(d);\n"
                             "}\n");
    yajl_val first = element(report("findings", log), 0);
    ck_assert_int_eq(integer(first, "joint_gain"), 24000);
    ck_assert_int_eq(integer(first, "peak_with_all"), 8000);
    const char *text = output_of(catscope("report", "findings", log));
    assert_contains(text, "1. lifetimes: ");
    assert_contains(text, "the peak falls by 23.4 KiB, to 7.8 KiB");
}

TEST(a_few_allocations_rank_below_a_gain_in_peak)
{
    yajl_val findings = report("findings", STENCIL_LOG);
    ck_assert_str_eq(string(element(findings, 0), "gain_unit"), "peak_bytes");
    ck_assert_double_lt(real(row_with(findings, "kind", "allocation-in-loop"), "time_share"), 1);
}

TEST(a_gap_is_idle_only_if_all_that_is_read_later_is_overwritten)
{
    yajl_val findings = report(
        "findings", record("int main(int argc, char **argv) {\n"
                           "  double *work = malloc(8 * N);\n"
                           "  double *kept = malloc(8 * N);\n"
                           "  fill(kept, N);\n"
                           "  for (int t = 0; t < 2 + argc; t++) {\n"
                           "    fill(work, N); sum(work, N);\n"
                           "    fill(kept, N - 1); sum(kept, N);\n"
                           "    if (t == 1 + argc) break;\n"
                           "    double *big = calloc(2 * N, 8); sum(big, 2 * N); free(big);\n"
                           "  }\n"
                           "  free(work); free(kept);\n"
                           "}\n"));
    assert_exact(findings, "idle-gap", "4", 8000);
    assert_contains(string(row_with(findings, "kind", "idle-gap"), "advice"), "2 more allocations");
    assert_none(findings, "idle-gap", "line", "5");
}

TEST(buffers_share_the_storage_of_one_whose_use_they_avoid)
{
    yajl_val findings = report("findings", "--all",
                               record("int main(void) {\n"
                                      "  double *a = malloc(16 * N);\n"
                                      "  double *b = malloc(8 * N);\n"
                                      "  double *c = malloc(4 * N);\n"
                                      "  double *all = malloc(24 * N);\n"
                                      "  fill(all, 3 * N);\n"
                                      "  fill(a, 2 * N); sum(a, 2 * N);\n"
                                      "  fill(b, N); sum(b, N);\n"
                                      "  fill(c, N / 2); sum(c, N / 2);\n"
                                      "  sum(all, 3 * N);\n"
                                      "  free(a); free(b); free(c); free(all);\n"
                                      "}\n"));
    assert_exact(findings, "reusable", "5", 8000);
    ck_assert_int_eq(integer(row_with(findings, "kind", "reusable"), "other_line"), 4);
    ck_assert_int_eq(sum_of(findings, "gain", "kind", "reusable"), 8000 + 4000);
}

TEST(a_buffer_is_oversized_if_little_of_it_is_touched)
{
    yajl_val findings =
        report("findings", "--all",
               record("int main(void) {\n"
                      "  double *roomy = malloc(80 * N);\n"
                      "  double *half = malloc(16 * N);\n"
                      "  double *sparse = calloc(N, 8);\n"
                      "  fill(roomy, N); fill(half, N); sum(roomy, N); sum(half, N);\n"
                      "  sum(sparse, 1); sum(sparse + N - 1, 1);\n"
                      "  free(roomy); free(half); free(sparse);\n"
                      "}\n"));
    assert_exact(findings, "oversized", "4", 72000);
    assert_none(findings, "oversized", "line", "5");
    assert_contains(string(row_with(findings, "kind", "oversized", "line", "6"), "advice"),
                    "sparsely");
}

TEST(blocks_leak_and_churn_in_a_loop_only_if_they_do_so_each_time)
{
    yajl_val findings = report(
        "findings",
        record("int main(int argc, char **argv) {\n"
               "  double *held[9], *table = calloc(N, 8);\n"
               "  for (int t = 0; t < 4 + argc; t++) {\n"
               "    double *lost = calloc(N, 8); sum(lost, N);\n"
               "    double *each = calloc(10, 8); sum(each, 10); free(each);\n"
               "    held[t] = calloc(10, 8); sum(held[t], 10);\n"
               "    if (t % 2) { double *some = calloc(10, 8); sum(some, 10); free(some); }\n"
               "  }\n"
               "  for (int t = 0; t < 4 + argc; t++) free(held[t]);\n"
               "  sum(table, N);\n"
               "}\n"));
    assert_exact(findings, "leak", "6", 4 * 8000);
    assert_none(findings, "leak", "line", "4");
    assert_exact(findings, "allocation-in-loop", "7", 4);
    ck_assert_int_eq(sum_of(findings, "gain", "kind", "allocation-in-loop"), 4);
}

TEST(a_cut_log_gives_no_leak_and_nothing_exact)
{
    const char *log = record("int main(void) {\n"
                             "  double *later = keep = malloc(8 * N);\n"
                             "  double *a = malloc(8 * N); fill(a, N); sum(a, N);\n"
                             "  free(keep = malloc(1));\n"
                             "  fill(later, N); sum(later, N); free(later); free(a);\n"
                             "}\n");
    const struct slice whole = read_file(log);
    const char *first_free = strstr(whole.data, "@free");
    ck_assert_ptr_nonnull(first_free);
    write_bytes("cut.lackey", (struct slice){whole.data, (size_t)(first_free - whole.data)});
    yajl_val findings = report("findings", "--all", "cut.lackey");
    assert_contains(string(row_with(findings, "kind", "unused", "line", "4"), "hint_reason"),
                    "part of the run");
    assert_none(findings, "leak");
    ck_assert_ptr_null(find_row(findings, "evidence", "exact"));
}

/* So many levels that the search for the new peak must use the zoom tiles. */
TEST(the_peak_is_recomputed_exactly_among_thousands_of_blocks)
{
    yajl_val findings =
        report("findings", record("int main(int argc, char **argv) {\n"
                                  "  void *idle = keep = malloc(50000);\n"
                                  "  for (int t = 0; t < 1499 + argc; t++) {\n"
                                  "    if (t == 700) free(idle);\n"
                                  "    double *a = malloc(t == 701 ? 30008 : t == 699 ? 16 : 8);\n"
                                  "    fill(a, 1); sum(a, 1); free(a);\n"
                                  "  }\n"
                                  "}\n"));
    assert_exact(findings, "unused", "4", 50016 - 30008);
}

/* `text` with the first `old`, which must be there, replaced. */
static const char *replaced(const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    ck_assert_ptr_nonnull(at);
    return formatted("%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
}

static const char *with_advice_for(const char *source, const char *kind)
{
    if (strcmp(kind, "early-allocation") == 0)
        return replaced(replaced(source, "*result = malloc(b)", "*result"), "copy(result, u, n);",
                        "result = malloc(b); copy(result, u, n);");
    if (strcmp(kind, "late-free") == 0)
        return replaced(replaced(source, "free(init);", ""), "copy(u, init, n);",
                        "copy(u, init, n); free(init);");
    if (strcmp(kind, "write-only") == 0)
        return replaced(replaced(source, "*dead = malloc(b)", "*dead = 0"), "fill(dead, n);", "");
    if (strcmp(kind, "unused") == 0)
        return replaced(source, "*unused = malloc(b / 2)", "*unused = 0");
    return replaced(replaced(source, "*result = malloc(b)", "*result"), "copy(result, u, n);",
                    "result = init; init = 0; copy(result, u, n);");
}

static const char *const fixes[] = {"early-allocation", "late-free", "write-only", "unused",
                                    "reusable"};

static int64_t peak_of(const char *log)
{
    return integer(report("summary", log), "peak_bytes");
}

TABLE_TEST(following_the_advice_lowers_the_stencils_peak_as_predicted, fixes)
{
    const char *source = read_file(project_file("examples/demo/stencil.c")).data;
    const char *before = record_lackey("before", "-O1", source);
    const char *after = record_lackey("after", "-O1", with_advice_for(source, fixes[row]));
    yajl_val finding = row_with(report("findings", before, "--all"), "kind", fixes[row]);
    ck_assert_str_eq(string(finding, "evidence"), "exact");
    ck_assert_int_gt(integer(finding, "gain"), 0);
    ck_assert_int_eq(peak_of(before) - peak_of(after), integer(finding, "gain"));
}

TEST(following_all_the_advice_gives_the_peak_that_the_pane_predicts)
{
    const char *source = read_file(project_file("examples/demo/stencil.c")).data;
    assert_contains(screen("4", record_lackey("before", "-O1", source)), "with all 16.0 KiB");
    for (size_t at = 0; at < 4; at++)
        source = with_advice_for(source, fixes[at]);
    /* Two grids of 32 by 32 doubles, and `norms`. */
    ck_assert_int_eq(peak_of(record_lackey("after", "-O1", source)), 2 * 8192 + 32);
}

#endif
