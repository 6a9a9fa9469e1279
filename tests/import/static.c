/* The trace of `catscope extract`, read without LLVM. */
#include "tests/support/test.h"

/* It was extracted from examples/demo/stencil.c with n=32 and steps=4, and is never made again. */
TEST(a_trace_of_version_1_still_opens)
{
    const char *trace = project_file("tests/data/stencil-1.static.json");
    yajl_val summary = report("summary", trace);
    ck_assert_str_eq(string(summary, "format"), "static");
    ck_assert_int_eq(integer(summary, "peak_bytes"), 32 * 32 * 8 * 11 / 2 + 4 * 8);
    row_with(report("access", trace), "function", "scale", "class", "linear", "count", "3600");
}

#define TRACE(events) "{'catscope_static': 1, 'events': [" events "]}"
#define REGULAR "{'event': 'enter', 'kind': 'loop', 'visits': 1, 'trips': 1, 'regular': true},"

static const char *const refused[][2] = {
    {"{'catscope_static': 2, 'events': []}", "version 2"},
    {TRACE("{'event': 'read', 'block': 7}"), "names no block"},
    {TRACE("{'event': 'allocate', 'size': -8}"), "\"size\" cannot be -8"},
    {TRACE(REGULAR "{'event': 'allocate'}"), "may not allocate"},
    {TRACE(REGULAR "{'event': 'enter', 'kind': 'loop'}"), "only regular ones"},
    {TRACE(REGULAR REGULAR REGULAR REGULAR "{}"), "only 3 deep"},
};

TABLE_TEST(a_trace_that_makes_no_sense_is_refused, refused)
{
    assert_refused(write_json("trace.json", refused[row][0]), refused[row][1]);
}

TEST(blocks_that_pile_up_in_a_loop_all_count_in_the_peak)
{
    const char *trace = write_json(
        "trace.json", TRACE("{'event': 'enter', 'kind': 'loop', 'visits': 1, 'trips': 10},"
                            "{'event': 'allocate', 'block': 1, 'kind': 'heap', 'name': 'row', "
                            "'size': 80, 'copies': 10},"
                            "{'event': 'exit'}"));
    ck_assert_int_eq(integer(report("summary", trace), "peak_bytes"), 800);
    row_with(report("buffers", trace), "allocations", "10", "bytes", "800");
}
