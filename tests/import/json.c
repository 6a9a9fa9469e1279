/* The JSON parser, with yajl as its oracle. */
#include "import/input/json.h"

#include "tests/support/test.h"

/* The one-line form of a document, or NULL with the reason in `*error` or `*cut`. */
static const char *read_document(struct slice text, bool names_unescaped, struct error *error,
                                 bool *cut)
{
    struct input input;
    struct json json = {.input = &input, .names_unescaped = names_unescaped};
    struct bytes out = {0};
    const bool whole = input_open(&input, write_bytes("document", text), NULL, error) &&
                       json_append_value(&json, &out) && json_finish(&json);
    *cut = json.cut;
    json_free(&json);
    input_close(&input);
    const char *flat = keep(bytes_release(&out));
    return whole ? flat : NULL;
}

static void flatten(yajl_val value, struct bytes *out)
{
    if (YAJL_IS_OBJECT(value) || YAJL_IS_ARRAY(value)) {
        const bool object = YAJL_IS_OBJECT(value);
        bytes_append_string(out, object ? "{" : "[");
        for (size_t at = 0; at < (object ? value->u.object.len : value->u.array.len); at++) {
            bytes_printf(out, "%s%s%s", at ? ", " : "", object ? value->u.object.keys[at] : "",
                         object ? ": " : "");
            flatten(object ? value->u.object.values[at] : value->u.array.values[at], out);
        }
        bytes_append_string(out, object ? "}" : "]");
    } else if (YAJL_IS_STRING(value) || YAJL_IS_NUMBER(value)) {
        bytes_append_string(out, YAJL_IS_STRING(value) ? value->u.string : value->u.number.r);
    } else {
        bytes_append_string(out, YAJL_IS_NULL(value) ? "null"
                                                     : (YAJL_IS_TRUE(value) ? "true" : "false"));
    }
}

static void generate(uint64_t *state, int depth, struct bytes *out)
{
    static const char *const scalars[] = {
        "0",
        "-12.5e+3",
        "18446744073709551615",
        "1234567890123456.1234567890123456",
        "7.25",
        "3e2",
        "\"sixteen bytes ..\"",
        "\"a name that takes several strides to scan\"",
        "true",
        "false",
        "null",
        "\"\"",
        "\"plain\"",
        "\"a\\\"b\\\\\"",
        "\"\\u00e9\\ud83d\\udc08\\n\\t\\/\"",
        "\"\\\", \\\"x\\\": [\"",
        "\"caf\xc3\xa9, }]\"",
    };
    static const char *const blanks[] = {"", "", " ", "\n    ", "\r\n\t  "};
    const uint64_t choice = next_random(state) % (depth < 5 ? 5 : 3);
    bytes_append_string(out, blanks[next_random(state) % COUNT_OF(blanks)]);
    if (choice < 3) {
        bytes_append_string(out, scalars[next_random(state) % COUNT_OF(scalars)]);
    } else {
        bytes_append_string(out, choice == 3 ? "[" : "{");
        for (uint64_t at = 0, count = next_random(state) % 5; at < count; at++) {
            bytes_append_string(out, at ? "," : "");
            if (choice == 4)
                bytes_printf(out, "\"%.*s%d\"%s:", (int)(next_random(state) % 40),
                             "a_key_of_any_length_even_of_two_vectors_", (int)at,
                             blanks[next_random(state) % COUNT_OF(blanks)]);
            generate(state, depth + 1, out);
        }
        bytes_append_string(out, choice == 3 ? "]" : "}");
    }
    bytes_append_string(out, blanks[next_random(state) % COUNT_OF(blanks)]);
}

static const char *generate_array(size_t size)
{
    struct bytes text = {0};
    uint64_t state = size;
    while (text.length < size) {
        bytes_append_string(&text, text.length ? "," : "[");
        generate(&state, 0, &text);
    }
    bytes_append_string(&text, "]");
    return keep(bytes_release(&text));
}

/* Long enough that tokens of every kind straddle a refill of the buffer. */
TEST(valid_documents_read_as_yajl_reads_them)
{
    const char *text = generate_array(3 << 20);
    struct bytes expected = {0};
    yajl_val tree = yajl_tree_parse(text, NULL, 0);
    flatten(tree, &expected);
    yajl_tree_free(tree);
    struct error error = {0};
    bool cut;
    const char *ours = read_document(slice_of(text), false, &error, &cut);
    ck_assert_msg(ours, "%s", error.message);
    ck_assert(strcmp(ours, keep(bytes_release(&expected))) == 0);
}

TEST(every_prefix_is_a_cut_and_no_error)
{
    const char *text = generate_array(600);
    for (size_t length = 1; length < strlen(text); length++) {
        struct error error = {0};
        bool cut;
        ck_assert(!read_document((struct slice){text, length}, false, &error, &cut));
        ck_assert_msg(cut && !error.failed, "at %zu: %s", length, error.message);
    }
}

static const struct {
    const char *text;
    const char *message;
} malformed[] = {
    {"{\"a\" 1}", "document:1:6: expected ':', found '1'"},
    {"[1,\n 2 3]", "document:2:4: expected ',' or ']', found '3'"},
    {"{\"a\": \"x\" \"b\": 1}", "document:1:11: expected ',' or '}'"},
    {"{a: 1}", "document:1:2: expected a key in double quotes"},
    {"[1,,2]", "document:1:4: expected a JSON value"},
    {"[tru]", "document:1:2: expected a JSON value"},
    {"[1}", "document:1:3: expected ',' or ']'"},
    {"[] []", "document:1:4: more text follows"},
};

TABLE_TEST(faults_are_named_with_their_position, malformed)
{
    struct error error = {0};
    bool cut;
    ck_assert(!yajl_tree_parse(malformed[row].text, NULL, 0));
    ck_assert(!read_document(slice_of(malformed[row].text), false, &error, &cut));
    assert_contains(error.message, malformed[row].message);
}

static const struct {
    const char *written;
    const char *meant;
    bool names_unescaped;
} broken_strings[] = {
    {"gen\\kernel.c", "gen\\kernel.c", false},
    {"my \"best\" kernel.c", "my \"best\" kernel.c", false},
    {"say \"hi\"", "say \"hi\"", false},
    {"tab\there", "tab\there", false},
    {"src\\new\\table.c", "src\\new\\table.c", true},
    {"ends\\", "ends\\", true},
    {"reformatted \\\"x\\\" a\\\\b", "reformatted \"x\" a\\b", true},
};

TABLE_TEST(unescaped_strings_are_taken_as_they_stand, broken_strings)
{
    struct error error = {0};
    bool cut;
    const char *text = formatted("{\"name\": \"%s\", \"line\": 1}", broken_strings[row].written);
    const char *flat =
        read_document(slice_of(text), broken_strings[row].names_unescaped, &error, &cut);
    ck_assert_msg(flat, "%s", error.message);
    ck_assert_str_eq(flat, formatted("{name: %s, line: 1}", broken_strings[row].meant));
}
