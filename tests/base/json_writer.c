#include "base/json_writer.h"

#include <math.h>

#include "tests/support/test.h"

TEST(strings_read_back)
{
    const char *text = "q\" b\\ \n\x01\x7f caf\xc3\xa9 \xf0\x9f\x90\x88 \xe2\x80\xae\xe2\x80\xac";
    struct bytes out = {0};
    json_printf(&(struct json_writer){.bytes = &out}, "%s", text);
    assert_lacks(bytes_string(&out), "\xe2\x80");
    assert_lacks(bytes_string(&out), "\x7f");
    ck_assert_str_eq(parse_json(keep(bytes_release(&out)))->u.string, text);
}

static const struct {
    bool compact;
    const char *text;
} layouts[] = {
    {false, "{\"a\\\"\": \"x\xef\xbf\xbdy\", \"lines\": [\"1\", \"2\"],\n \"rows\": [\n"
            "  {}, -1, null, null, null, 0.5, true\n]}\n"},
    {true, "{\"a\\\"\":\"x\xef\xbf\xbdy\",\"lines\":[\"1\",\"2\"],\n \"rows\":[\n"
           "  {},-1,null,null,null,0.5,true\n]}\n"},
};

TABLE_TEST(separators_and_unknown_values, layouts)
{
    struct bytes out = {0};
    struct json_writer json = {.bytes = &out, .compact = layouts[row].compact};
    json_printf(&json, "{%s: %s", "a\"", "x\x9by");
    json_put_lines(&json, "lines", slice_of("1\n2\n"));
    json_printf(&json, "\n rows: [");
    json_printf(&json, "\n  {}, %d, %" PRIu64 ", %g", -1, UINT64_MAX, (double)NAN);
    json_printf(&json, "%s, %g, true\n", null_if_empty(""), 0.5);
    json_printf(&json, "]}");
    ck_assert_str_eq(keep(bytes_release(&out)), layouts[row].text);
}
