/* --fail-if. */
#include "tests/diff/runs.h"

/* The peak grows from 1,000 to 1,050 bytes, and the time from 10 to 11 us. */
static void write_runs(void)
{
    static const char *const trace =
        "[{'ph':'X','name':'main','pid':1,'ts':0,'dur':%d},"
        "{'ph':'i','name':'[memory]','pid':1,'ts':1,'args':{'Addr':1,'Bytes':%d}}]";
    write_json("a", formatted(trace, 10, 1000));
    write_json("b", formatted(trace, 11, 1050));
}

static const struct {
    const char *limit;
    int status;
} limits[] = {
    {"peak=+5%", 0},      {"peak=+4.999%", 3},   {"peak=+50", 0},       {"peak=+49B", 3},
    {"peak=+0.05KiB", 0}, {"peak=+0.04K", 3},    {"peak=1050", 0},      {"peak=1KiB", 3},
    {"time=+10%", 0},     {"time=+9%", 3},       {"time=+1us", 0},      {"time=+999ns", 3},
    {"time=0.01ms", 3},   {"allocations=+0", 0}, {"allocated=+0", 3},   {"traffic=+99%", 1},
    {"samples=+1%", 1},   {"peak=5%", 2},        {"peak=-5%", 2},       {"peak=+1s", 2},
    {"time=+1KiB", 2},    {"peak", 2},           {"peak=+", 2},         {"speed=+1", 2},
    {"peak=+1.5", 2},     {"peak=+1..5%", 2},    {"peak=99999999T", 2},
};

TABLE_TEST(a_limit_decides_the_status, limits)
{
    write_runs();
    const struct run run = catscope("diff", "a", "b", "--fail-if", limits[row].limit);
    ck_assert_msg(run.status == limits[row].status, "%s gave %d: %s", limits[row].limit, run.status,
                  run.err);
    if (run.status)
        assert_contains(run.err, limits[row].limit);
}

TEST(an_improvement_passes_no_limit)
{
    write_runs();
    output_of(catscope("diff", "b", "a", "--fail-if", "peak=+0", "--fail-if", "time=+0%"));
}

TEST(each_exceeded_limit_is_named_and_the_report_still_printed)
{
    write_runs();
    const struct run run = catscope("diff", "a", "b", "--json", "--fail-if", "peak=+1%",
                                    "--fail-if", "allocations=+0", "--fail-if", "time=+1%");
    ck_assert_int_eq(run.status, 3);
    assert_contains(run.err, "peak=+1% is exceeded: from 1,000 to 1,050");
    assert_contains(run.err, "time=+1% is exceeded");
    assert_lacks(run.err, "allocations");
    ck_assert_int_eq(integer(total_of(parse_json(run.out), "peak"), "change"), 50);
}

static void assert_cannot_check(const char *before, const char *after, const char *limit,
                                const char *reason)
{
    const struct run run = catscope("diff", before, after, "--fail-if", limit);
    ck_assert_int_eq(run.status, 1);
    assert_contains(line_with(run.err, "cannot check"), reason);
}

TEST(what_cannot_be_told_is_an_error)
{
    write_runs();
    write_json("bare", "[{'ph':'X','name':'main','pid':1,'ts':0,'dur':1}]");
    write_json("cut", "{'traceEvents':[{'ph':'X','name':'main','pid':1,'ts':0,'dur':1},{'ph'");
    RUN("counted", ALLOCATE("u", 2, 8) READ(2));
    assert_cannot_check("a", "bare", "peak=+5%", "allocations");
    assert_cannot_check("bare", "bare", "findings=+0", "allocations or accesses");
    assert_cannot_check("a", "counted", "time=+5%", "different clocks");
    assert_cannot_check("a", "counted", "peak=+5%", "first visits");
    assert_cannot_check("counted", "counted", "time=+5%", "only the order");
    assert_cannot_check("a", "cut", "time=+5%", "cut short");
}

TEST(wrong_usage_is_refused)
{
    write_runs();
    ck_assert_int_eq(catscope("diff", "a").status, 2);
    ck_assert_int_eq(catscope("diff", "-", "-").status, 2);
    ck_assert_int_eq(catscope("diff", "a", "b", "--json", "--csv").status, 2);
    ck_assert_int_eq(catscope("diff", "a", "b", "--fail-if=peak=+1", "--screen=80x24").status, 2);
    ck_assert_int_eq(catscope("diff", "a", "missing").status, 1);
}
