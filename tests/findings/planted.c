/* Stored traces of programs whose faults are planted, and listed in their opening comments. */
#include "tests/support/test.h"

#define STENCIL                                                \
    project_file("examples/demo/stencil.lackey.zst"), "--exe", \
        project_file("examples/demo/stencil.elf")

static size_t count_kind(yajl_val findings, const char *kind)
{
    size_t count = 0;
    for (size_t at = 0; at < count_of(findings); at++)
        count += strcmp(string(element(findings, at), "kind"), kind) == 0;
    return count;
}

#ifdef __x86_64__

static const struct {
    const char *kind;
    const char *buffer;
    const char *line;
    const char *unit;
    int64_t gain;
} stencil_faults[] = {
    {"early-allocation", "result", "44", "peak_bytes", 32 * 32 * 8},
    {"late-free", "init", "45", "peak_bytes", 32 * 32 * 8},
    {"unused", "unused", "47", "peak_bytes", 32 * 32 * 4},
    {"write-only", "dead", "48", "peak_bytes", 32 * 32 * 8},
    {"allocation-in-loop", "tmp", "35", "allocations", 4 - 1},
    {"fusable-loops", "tmp", "17", "traffic_bytes", 4 * 30 * 30 * 8},
};

static double rank_of(yajl_val finding)
{
    return real(finding, is_null(finding, "time_share") ? "share" : "time_share");
}

TEST(the_stencils_faults_are_found_and_ranked)
{
    yajl_val findings = report("findings", STENCIL);
    for (size_t at = 0; at < COUNT_OF(stencil_faults); at++) {
        yajl_val found = row_with(findings, "kind", stencil_faults[at].kind, "buffer",
                                  stencil_faults[at].buffer, "line", stencil_faults[at].line);
        ck_assert_str_eq(string(found, "gain_unit"), stencil_faults[at].unit);
        ck_assert_int_eq(integer(found, "gain"), stencil_faults[at].gain);
    }
    for (size_t at = 1; at < count_of(findings); at++)
        ck_assert_double_ge(rank_of(element(findings, at - 1)), rank_of(element(findings, at)));
}

TEST(laplace_and_add_into_are_never_fused)
{
    yajl_val findings = report("findings", STENCIL, "--all");
    yajl_val first = row_with(findings, "kind", "fusable-loops", "line", "17", "other_line", "22");
    yajl_val second = row_with(findings, "kind", "fusable-loops", "line", "22", "other_line", "26");
    assert_lacks(string(first, "advice"), "alternative");
    assert_contains(string(second, "advice"), "alternative to `fusable-loops: laplace, scale`");
    ck_assert(!find_row(report("findings", STENCIL), "kind", "fusable-loops", "line", "22"));
    ck_assert_ptr_null(find_row(findings, "line", "17", "other_line", "26"));
    ck_assert_ptr_null(find_row(findings, "kind", "fusable-loops", "line", "26"));
}

TEST(small_findings_and_the_runtimes_need_all)
{
    ck_assert_uint_eq(count_kind(report("findings", STENCIL), "leak"), 0);
    ck_assert_ptr_null(find_row(report("findings", STENCIL), "line", "61"));
    yajl_val all = report("findings", STENCIL, "--all");
    row_with(all, "kind", "leak", "buffer", "norms");
    row_with(all, "line", "61"); /* printf's buffer */
}

TEST(a_log_without_system_calls_gives_hints_and_says_why)
{
    yajl_val dead = row_with(report("findings", STENCIL), "kind", "write-only");
    ck_assert_str_eq(string(dead, "evidence"), "hint");
    assert_contains(string(dead, "hint_reason"), "system calls");
    assert_contains(output_of(catscope("report", "findings", STENCIL)), "A hint: the trace");
}

TEST(each_planted_access_pattern_is_found_and_no_other)
{
    yajl_val findings = report("findings", project_file("tests/data/patterns.lackey.zst"), "--exe",
                               project_file("tests/data/patterns.elf"), "--all");
    row_with(findings, "kind", "indirect", "buffer", "x", "line", "25");
    row_with(findings, "kind", "strided", "buffer", "a", "line", "32");
    row_with(findings, "kind", "partial-struct", "buffer", "p", "line", "46", "evidence", "exact");
    row_with(findings, "kind", "partial-struct", "buffer", "few", "line", "46");
    ck_assert_uint_eq(count_kind(findings, "indirect"), 1);
    ck_assert_uint_eq(count_kind(findings, "strided"), 1);
    ck_assert_uint_eq(count_kind(findings, "partial-struct"), 2);
}

TEST(the_fortran_faults_are_found)
{
    yajl_val findings = report("findings", corpus("lackey/fields-marked.lackey.zst"), "--exe",
                               corpus("lackey/exe/fields.elf"));
    row_with(findings, "kind", "early-allocation", "buffer", "final", "gain", "4608");
    row_with(findings, "kind", "late-free", "buffer", "seed", "gain", "4608");
    row_with(findings, "kind", "allocation-in-loop", "buffer", "w");
    row_with(findings, "kind", "allocation-in-loop", "line", "13");
    row_with(findings, "kind", "allocation-in-loop", "buffer", "hist");
    row_with(findings, "kind", "strided", "buffer", "u", "line", "23");
}

#endif

TEST(first_visits_prove_no_buffer_unused)
{
    const char *trace = corpus("cats/cloudsc.cats");
    ck_assert_uint_eq(count_of(report("findings", trace)), 0);
    yajl_val all = report("findings", trace, "--all");
    ck_assert_uint_gt(count_kind(all, "unused"), 0);
    ck_assert_ptr_null(find_row(all, "evidence", "exact"));
}

TEST(first_visits_give_hints_about_lifetimes)
{
    yajl_val findings = report("findings", project_file("tests/data/alloc_patterns.cats"));
    row_with(findings, "kind", "early-allocation", "buffer", "result", "evidence", "hint");
    row_with(findings, "kind", "late-free", "buffer", "setup", "evidence", "hint");
    ck_assert(
        is_null(row_with(findings, "kind", "allocation-in-loop", "buffer", "scratch"), "gain"));
}

TEST(heap_profiles_give_only_what_they_can_show)
{
    yajl_val dhat = report("findings", corpus("dhat/stencil.dhat.json"));
    ck_assert_uint_eq(count_of(dhat), 2);
    row_with(dhat, "kind", "unused", "line", "47");
    ck_assert(is_null(row_with(dhat, "kind", "write-only", "line", "48"), "gain"));

    yajl_val heaptrack = report("findings", corpus("heaptrack/stencil.heaptrack.zst"));
    ck_assert_uint_eq(count_of(heaptrack), 1);
    row_with(heaptrack, "kind", "allocation-in-loop", "line", "35", "gain", "39", "evidence",
             "hint");
    ck_assert_uint_eq(count_of(report("findings", corpus("massif/stencil.massif"), "--all")), 0);
}

TEST(tensors_that_outlive_a_profile_are_no_leaks)
{
    yajl_val findings = report("findings", corpus("chrome/kineto-memory-addr.json.gz"), "--all");
    for (size_t at = 0; at < count_of(findings); at++)
        ck_assert_str_eq(string(element(findings, at), "kind"), "gpu-idle");
}
