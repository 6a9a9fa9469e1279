/* At a limit a trace works, and past it the refusal names it. tests/install/ has the large ones. */
#include "import/sink/limits.h"
#include "tests/support/test.h"

static const char *repeated(const char *start, const char *part, size_t count, const char *end)
{
    struct bytes text = {0};
    bytes_append_string(&text, start);
    for (size_t at = 0; at < count; at++)
        bytes_append_string(&text, part);
    bytes_append_string(&text, end);
    return keep(bytes_release(&text));
}

static const char *trace_with_name(size_t length)
{
    return write_json("trace",
                      repeated("[{'ph': 'X', 'ts': 0, 'dur': 1, 'name': '", "x", length, "'}]"));
}

TEST(a_name_is_kept_whole_up_to_the_limit)
{
    yajl_val profile = report("profile", trace_with_name(LIMIT_NAME_BYTES));
    ck_assert_uint_eq(strlen(string(element(profile, 0), "name")), LIMIT_NAME_BYTES);
    const char *longer = trace_with_name(LIMIT_NAME_BYTES + 1);
    ck_assert_uint_eq(strlen(string(element(report("profile", longer), 0), "name")),
                      LIMIT_NAME_BYTES);
    ck_assert_int_eq(repairs(report("summary", longer), "name_too_long"), 1);
}

TEST(the_deepest_stack_overflows_none_of_ours)
{
    const char *deepest = repeated("a;b 1\nmain", ";f", LIMIT_DEPTH - 1, " 7\n");
    output_of(catscope("import", "-o", "store", write_file("trace", deepest)));
    assert_contains(output_of(catscope("export", "--to", "folded", "store")), ";f;f 7\n");
    assert_contains(screen("5", "store"), "main");
    output_of(catscope("diff", "store", "store"));
}

TEST(deeper_nesting_is_refused)
{
    const char *message = "more than 100,000 scopes inside each other";
    assert_refused(write_file("stacks", repeated("a;b 1\nmain", ";f", LIMIT_DEPTH, " 7\n")),
                   message);
    assert_refused(
        write_json("scopes", repeated("[", "{'ph':'B','ts':1},\n", LIMIT_DEPTH + 1, "]")), message);
}

TEST(overlapping_scopes_past_the_limit_become_markers)
{
    struct bytes text = {0};
    for (int at = 0; at < LIMIT_LANES + 2; at++)
        bytes_printf(&text, "%c{'ph':'X','ts':%d,'dur':99999}", at ? ',' : '[', at);
    bytes_append_byte(&text, ']');
    yajl_val summary = report("summary", write_json("trace", keep(bytes_release(&text))));
    ck_assert_int_gt(repairs(summary, "too_many_lanes"), 0);
    ck_assert_int_eq(integer(summary, "markers"), repairs(summary, "too_many_lanes"));
}
