/* Events of a shape that has been learnt must read as yajl reads them. */
#include "import/input/json_events.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/worker.h"
#include "store/args.h"
#include "tests/support/test.h"

struct event {
    struct bytes name;
    struct bytes arguments;
    int64_t time;
};

static bool parse_time(struct slice text, void *out)
{
    return number_parse_scaled(text, 3, out);
}

static const struct json_field fields[] = {
    {"name", FIELD_TEXT, offsetof(struct event, name)},
    {"ts", FIELD_NUMBER, offsetof(struct event, time), parse_time, "a time", 3},
    {"args", FIELD_ARGUMENTS, offsetof(struct event, arguments)},
    {0},
};

static void clear(void *subject)
{
    struct event *event = subject;
    event->name.length = event->arguments.length = 0;
    event->time = 0;
}

static size_t read_in_general;

static bool count_events(struct json *json, struct slice key, void *event, unsigned retry)
{
    (void)json, (void)event, (void)retry;
    read_in_general += slice_is(key, "ts");
    return false;
}

static void finish(struct json *json, void *event, bool has_members)
{
}

static const struct json_event_format format = {sizeof(struct event), fields, .clear = clear,
                                                .read_unusual = count_events, .finish = finish};

static void print_event(void *out, void *subject)
{
    const struct event *event = subject;
    bytes_printf(out, "%" PRId64 " ", event->time);
    bytes_append(out, bytes_slice(&event->name));
    bytes_append(out, bytes_slice(&event->arguments));
    bytes_append_byte(out, '\n');
}

/* What print_event() makes of an array. */
static struct slice read_events(const char *text, struct error *error)
{
    struct input input;
    struct json json = {.input = &input};
    struct bytes out = {0};
    ck_assert(input_open(&input, write_file("events", text), NULL, error));
    json_read_events(&json, &format, print_event, &out);
    json_free(&json);
    input_close(&input);
    const size_t length = out.length;
    return (struct slice){keep(bytes_release(&out)), length};
}

static void list_value(const char *key, yajl_val value, struct bytes *out)
{
    const bool is_object = YAJL_IS_OBJECT(value);
    if (is_object || YAJL_IS_ARRAY(value)) {
        args_add(out, is_object ? ARG_OBJECT : ARG_ARRAY, slice_of(key), slice_of(""));
        for (size_t at = 0; at < (is_object ? value->u.object.len : value->u.array.len); at++)
            list_value(is_object ? value->u.object.keys[at] : "",
                       is_object ? value->u.object.values[at] : value->u.array.values[at], out);
        args_end(out);
    } else if (YAJL_IS_STRING(value)) {
        args_add_text(out, key, slice_of(value->u.string));
    } else if (YAJL_IS_NUMBER(value)) {
        args_add(out, ARG_NUMBER, slice_of(key), slice_of(value->u.number.r));
    } else {
        args_add(out, ARG_LITERAL, slice_of(key), slice_of(YAJL_IS_NULL(value) ? "null" : "true"));
    }
}

/* N is a name, T a time and V any value. Some differ only in a blank, or start alike. */
static const char *const formats[] = {
    "{\"ts\":T,\"name\":N}",
    "{\"ts\": T,\"name\":N}",
    "{\"ts\":T,\"name\":N,\"other\":V}",
    "{\"ts\":T,\"args\":{\"a\":V,\"b\":[V,V]},\"name\":N}",
    "\n  {\r\n\t\"a key of many words to compare\": V, \"ts\": T,\n \"args\": {\"a\": {}}\n}\n",
    "{\"ts\":T,\"args\":{\"a\":V},\"other\":{\"name\":V}}",
};

static void append_value(struct bytes *text, uint64_t *state, bool is_name)
{
    static const char *const usual[] = {"\"\"",
                                        "\"f\"",
                                        "\"\\\"\\u00e9\\ud83d\\udc08\\/\\\\\"",
                                        "\"a name of exactly 32 bytes......\"",
                                        "\"caf\xc3\xa9, }], a name that takes several strides\"",
                                        "7",
                                        "-12.50"};
    static const char *const rare[] = {"\"a\\\"b\\\\\"",
                                       "\"\\u00e9\\/\\\", \\\"\\n\"",
                                       "1e-05",
                                       "123456789012345678901234567890123456.5",
                                       "true",
                                       "null",
                                       "[]",
                                       "{\"x\": [null, \"y\"]}"};
    const uint64_t pick = next_random(state);
    if (next_random(state) % 50)
        bytes_append_string(text, usual[pick % (is_name ? 5 : COUNT_OF(usual))]);
    else
        bytes_append_string(text, rare[pick % (is_name ? 2 : COUNT_OF(rare))]);
}

/* It has any number of digits before and after the point. Returns it in thousandths. */
static int64_t append_time(struct bytes *text, uint64_t *state)
{
    static const int64_t units[] = {1000, 100, 10, 1};
    const int decimals = (int)(next_random(state) % 4);
    const int64_t digits =
        (int64_t)((next_random(state) << 32 | next_random(state)) >> next_random(state) % 63);
    const int64_t time = digits - digits % units[decimals];
    const bool is_negative = next_random(state) % 20 == 0;
    bytes_printf(text, "%s%" PRId64, is_negative ? "-" : "", time / 1000);
    if (decimals)
        bytes_printf(text, ".%0*" PRId64, decimals, time % 1000 / units[decimals]);
    return is_negative ? -time : time;
}

static void append_event(struct bytes *text, struct bytes *expected, uint64_t *state)
{
    const size_t start = text->length;
    for (const char *at = formats[next_random(state) % COUNT_OF(formats)]; *at; at++) {
        if (*at == 'T')
            bytes_printf(expected, "%" PRId64 " ", append_time(text, state));
        else if (*at == 'N' || *at == 'V')
            append_value(text, state, *at == 'N');
        else
            bytes_append_byte(text, *at);
    }
    yajl_val event = yajl_tree_parse(bytes_string(text) + start, NULL, 0);
    bytes_append_string(expected, member(event, "name") ? string(event, "name") : "");
    yajl_val arguments = member(event, "args");
    for (size_t at = 0; arguments && at < arguments->u.object.len; at++)
        list_value(arguments->u.object.keys[at], arguments->u.object.values[at], expected);
    bytes_append_byte(expected, '\n');
    yajl_tree_free(event);
}

static const unsigned threads[] = {0, 2};

TABLE_TEST(random_events_read_as_yajl_reads_them, threads)
{
    enum {
        COUNT = 40000
    };
    struct bytes text = {0};
    struct bytes expected = {0};
    uint64_t state = (uint64_t)row;
    for (int at = 0; at < COUNT; at++) {
        bytes_append_byte(&text, at ? ',' : '[');
        append_event(&text, &expected, &state);
    }
    bytes_append_byte(&text, ']');

    struct error error = {0};
    workers_allow(threads[row]);
    const struct slice ours = read_events(keep(bytes_release(&text)), &error);
    workers_allow(0);
    ck_assert_msg(!error.failed, "%s", error.message);
    ck_assert(slice_equals(ours, bytes_slice(&expected)));
    ck_assert_uint_lt(read_in_general, COUNT / 10);
    bytes_free(&expected);
}

TEST(more_shapes_than_are_remembered_lose_nothing)
{
    struct bytes text = {0};
    struct bytes expected = {0};
    for (int at = 0; at < 20000; at++) {
        bytes_printf(&text, "%c{\"ts\":%d,\"a%d\":1,\"b%d\":2,\"c%d\":3,\"d%d\":4,\"name\":\"f\"}",
                     at ? ',' : '[', at, at % 30, at / 30 % 30, at / 900, at % 7);
        bytes_printf(&expected, "%d f\n", at * 1000);
    }
    bytes_append_byte(&text, ']');
    struct error error = {0};
    ck_assert(
        slice_equals(read_events(keep(bytes_release(&text)), &error), bytes_slice(&expected)));
    bytes_free(&expected);
}

#define USUAL "{\"ts\": 1,\n \"name\": \"f\"}"
#define THREE_USUAL "[" USUAL ", " USUAL ", " USUAL

static const struct {
    const char *last;
    const char *message;
} faults[] = {
    {", {\"ts\": 1;", "events:4:24: expected ',' or '}'"},
    {", {\"ts\": 99999999999999999,\n \"name\": \"f\"}, ", "events:4:40: \"ts\" must be a time"},
    {", {\"ts\": -,\n \"name\": \"f\"}, ", "events:4:23: expected a JSON value"},
};

TABLE_TEST(a_fault_after_known_shapes_has_its_line_and_column, faults)
{
    struct error error = {0};
    read_events(formatted(THREE_USUAL "%s", faults[row].last), &error);
    assert_contains(error.message, faults[row].message);
}

TEST(a_quote_that_was_not_escaped_does_not_end_a_known_shape)
{
    struct error error = {0};
    const struct slice read =
        read_events(THREE_USUAL ", {\"ts\": 1,\n \"name\": \"f\"} g\"}]", &error);
    ck_assert_str_eq(read.data, "1000 f\n1000 f\n1000 f\n1000 f\"} g\n");
}
