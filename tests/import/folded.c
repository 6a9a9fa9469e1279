#include "tests/support/test.h"

TEST(repeated_lines_add_up_and_recursion_counts_once)
{
    const char *trace = write_file(
        "trace",
        "main;f(int, int);f(int, int) 3\r\n\nmain;g\t2\nmain;g 5 \nmain;never 0\nmain 1\n");
    yajl_val summary = report("summary", trace);
    ck_assert_str_eq(string(summary, "clock"), "none");
    ck_assert_int_eq(integer(summary, "samples"), 11);
    yajl_val profile = report("profile", trace);
    ck_assert_uint_eq(count_of(profile), 3);
    ck_assert_int_eq(integer(row_with(profile, "name", "f(int, int)"), "inclusive"), 3);
    ck_assert_int_eq(integer(row_with(profile, "name", "g"), "self"), 7);
    ck_assert_int_eq(integer(row_with(profile, "name", "main"), "self"), 1);
}

TEST(stacks_of_one_frame_need_the_format_named)
{
    const char *trace = write_file("trace", "apples 3\npears 4\n");
    assert_refused(trace, "no trace in a format");
    ck_assert_int_eq(integer(report("summary", trace, "--format", "folded"), "samples"), 7);
}

TEST(fractions_are_kept_in_a_smaller_unit)
{
    yajl_val profile = report("profile", write_file("trace", "a;b 3\na;c 12.5\na;c 0.001\n"));
    row_with(profile, "name", "b", "self", "3000");
    row_with(profile, "name", "c", "self", "12501");
}

TEST(a_name_may_end_in_a_number)
{
    row_with(report("profile", write_file("plain", "w;Thread 1 30\nw;Thread 2 10\n")), "name",
             "Thread 2", "self", "10");
    row_with(report("profile", write_file("unclear", "a;b 1 2\na;c 3 4\n"), "--format", "folded"),
             "name", "c 3", "self", "4");
}

TEST(a_cut_is_reported)
{
    yajl_val summary = report("summary", write_file("in-frame", "a;b 12\na;c"));
    ck_assert(boolean(summary, "cut"));
    ck_assert_int_eq(integer(summary, "samples"), 12);
    assert_contains(catscope("report", "summary", write_file("in-count", "a;b 12\na;c 3")).err,
                    "in-count:2: the last line has no newline");
}

static const struct {
    const char *text;
    const char *message;
} refusals[] = {
    {"", "is empty"},
    {"name;room\nAda;Hall 2\nBo;Hall 3\n", "no trace in a format"},
    {"1;Ada;Hall 2\n2;Bo;Hall 3\n", "no trace in a format"},
    {"a,b,1\nc,d,2\n", "no trace in a format"},
    {"It rained; we left at 5\n", "no trace in a format"},
    {"a;b 1\na;c 2\na;d\na;e 3\n", "trace:3: expected frames"},
    {"a;b 1\na;c -2\n", "trace:2: the count -2"},
    {"a;b 1 2\na;c 3 4\n", "two counts"},
    {"a;b 18446744073709551614\na;c 9\n", "trace:2: the counts add up"},
    {"a;b 0\n", "holds no events"},
};

TABLE_TEST(bad_and_foreign_files_are_refused, refusals)
{
    assert_refused(write_file("trace", refusals[row].text), refusals[row].message);
}
