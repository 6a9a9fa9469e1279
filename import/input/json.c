#include "import/input/json.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/input/json_string.h"

enum {
    MAX_DEPTH = 512,
    END_OF_INPUT = -1,
    LONGEST_BARE_TOKEN = 512
};

void json_free(struct json *json)
{
    bytes_free(&json->decoded);
    bytes_free(&json->key);
    bytes_free(&json->fault);
}

bool json_fail(struct json *json, const char *format, ...)
{
    if (json_stopped(json))
        return false;
    char cause[ERROR_MESSAGE_SIZE];
    FORMAT_INTO(cause, format);
    const struct input *input = json->input;
    if (json->fault.length == 0)
        bytes_printf(&json->fault, "%s:%" PRIu64 ":%" PRIu64 ": %s", input->name, input->line,
                     input_offset(input) - input->line_start + 1, cause);
    json->has_fault = true;
    return !json->in_trial && json_end_trial(json);
}

bool json_retry(struct json *json, const struct json_trial *trial)
{
    if (!json->has_fault || !input_rewind(json->input, trial->place))
        return false;
    json->has_fault = false;
    json->depth = trial->depth;
    json->broken_strings = trial->broken_strings;
    return true;
}

bool json_end_trial(struct json *json)
{
    if (json->has_fault)
        error_set(json->input->error, "%s", bytes_string(&json->fault));
    json->in_trial = false;
    json->fault.length = 0;
    return !json_stopped(json);
}

static inline void consume(struct json *json, size_t count)
{
    json->input->unread = slice_after(json->input->unread, count);
}

static int skip_white_space(struct input *input)
{
    do {
        const char *at = input->unread.data;
        for (;; at++) {
            while (*at == ' ')
                at++;
            if (*at == '\n') {
                input->line++;
                input->line_start = input_offset(input) + (size_t)(at - input->unread.data) + 1;
            } else if (*at != '\t' && *at != '\r') {
                break;
            }
        }
        input->unread = slice_after(input->unread, (size_t)(at - input->unread.data));
        if (input->unread.length)
            return (uint8_t)*at;
    } while (input_more(input));
    return END_OF_INPUT;
}

/* The next byte that is no white space, which is not consumed. */
static inline int peek_byte(struct json *json)
{
    if (json_stopped(json))
        return END_OF_INPUT;
    const uint8_t first = (uint8_t)json->input->unread.data[0];
    if (first > ' ')
        return first;
    const int byte = skip_white_space(json->input);
    json->cut = byte == END_OF_INPUT;
    return byte;
}

/* A file system that crashed may have left zeros where the end of the file should be. */
static bool only_zeros_follow(struct input *input)
{
    do {
        while (input->unread.length && input->unread.data[0] == '\0')
            input->unread = slice_after(input->unread, 1);
    } while (input->unread.length == 0 && input_more(input));
    return input->unread.length == 0;
}

static bool fail_unexpected(struct json *json, const char *expected)
{
    const int byte = peek_byte(json);
    if (byte == '\0' && only_zeros_follow(json->input))
        json->cut = true;
    if (byte > ' ' && byte < 0x7f)
        return json_fail(json, "expected %s, found '%c'", expected, byte);
    return json_fail(json, "expected %s, found the byte 0x%02x", expected, (unsigned)byte);
}

enum json_type json_peek(struct json *json)
{
    const int byte = peek_byte(json);
    if (byte == '"')
        return JSON_STRING;
    if ((byte >= '0' && byte <= '9') || byte == '-')
        return JSON_NUMBER;
    if (byte == '{')
        return JSON_OBJECT;
    if (byte == '[')
        return JSON_ARRAY;
    if (byte > 0 && strchr("tfnNIi", byte))
        return JSON_LITERAL;
    fail_unexpected(json, "a JSON value");
    return JSON_NONE;
}

static bool enter(struct json *json, char opener, const char *expected)
{
    if (peek_byte(json) != opener)
        return fail_unexpected(json, expected);
    if (json->depth == MAX_DEPTH)
        return json_fail(json, "values are nested more than %d deep", MAX_DEPTH);
    consume(json, 1);
    json->depth++;
    json->at_first = true;
    return true;
}

bool json_enter_object(struct json *json)
{
    return enter(json, '{', "an object");
}

bool json_enter_array(struct json *json)
{
    return enter(json, '[', "an array");
}

/* Passes the comma before the next item, or the closer. Returns whether an item follows. */
static inline bool advance(struct json *json, char closer)
{
    int byte = peek_byte(json);
    if (!json->at_first && byte != closer) {
        if (byte != ',')
            return fail_unexpected(json, closer == '}' ? "',' or '}'" : "',' or ']'");
        consume(json, 1);
        byte = peek_byte(json);
    }
    json->at_first = false;
    if (byte != closer)
        return byte != END_OF_INPUT;
    consume(json, 1);
    json->depth--;
    return false;
}

bool json_next_element(struct json *json)
{
    if (json->at_first && peek_byte(json) == ',')
        consume(json, 1);
    return advance(json, ']');
}

bool json_read_key(struct json *json, struct slice *key)
{
    if (!advance(json, '}'))
        return false;
    if (may_be_quick(json) && take_quick_key(json, json->input->unread.data, WINDOW_SIZE, key))
        return true;
    if (peek_byte(json) != '"')
        return fail_unexpected(json, "a key in double quotes");
    struct slice text;
    if (!json_read_string(json, &text))
        return false;
    bytes_assign(&json->key, text);
    if (peek_byte(json) != ':')
        return fail_unexpected(json, "':'");
    consume(json, 1);
    *key = bytes_slice(&json->key);
    return true;
}

static const char *skip_digits(const char *at)
{
    while (*at >= '0' && *at <= '9')
        at++;
    return at;
}

/* The end of the number at `start`, or `start` if it is none. */
static const char *end_of_number(const char *start)
{
    const char *digits = start + (*start == '-');
    const char *at = skip_digits(digits);
    if (at == digits)
        return start;
    if (*at == '.')
        at = skip_digits(at + 1);
    if (*at == 'e' || *at == 'E')
        at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

static size_t literal_length(struct json *json)
{
    static const char *const literals[] = {"true", "false", "null", "NaN",  "Infinity",
                                           "nan",  "inf",   "-nan", "-inf", "-Infinity"};
    const struct slice unread = json->input->unread;
    for (size_t at = 0; at < COUNT_OF(literals); at++) {
        if (slice_starts_with(unread, literals[at]))
            return strlen(literals[at]);
        if (strncmp(literals[at], unread.data, unread.length) == 0)
            return unread.length; /* It is cut off. */
    }
    return 0;
}

static bool read_bare_token(struct json *json, struct slice *text)
{
    struct input *input = json->input;
    if (input->unread.length < LONGEST_BARE_TOKEN)
        input_need(input, LONGEST_BARE_TOKEN);
    size_t length = (size_t)(end_of_number(input->unread.data) - input->unread.data);
    if (length == 0)
        length = literal_length(json);
    if (length == 0 || length >= LONGEST_BARE_TOKEN)
        return fail_unexpected(json, "a JSON value");
    *text = (struct slice){input->unread.data, length};
    consume(json, length);
    json->cut = input->unread.length == 0 && json->depth > 0;
    return !json_stopped(json);
}

bool json_read_scalar(struct json *json, struct slice *text)
{
    *text = slice_of("");
    switch (json_peek(json)) {
    case JSON_STRING:
        return json_read_string(json, text);
    case JSON_NUMBER:
    case JSON_LITERAL:
        return read_bare_token(json, text);
    default:
        return fail_unexpected(json, "a string or a number");
    }
}

bool json_read_text(struct json *json, struct bytes *out)
{
    const bool is_literal = json_peek(json) == JSON_LITERAL;
    struct slice text;
    if (!json_read_scalar(json, &text))
        return false;
    bytes_assign(out, is_literal && slice_is(text, "null") ? slice_of("") : text);
    return true;
}

bool json_unsigned(struct json *json, const char *what, uint64_t *value)
{
    struct slice text;
    if (!json_scalar(json, &text))
        return false;
    return number_parse_unsigned(text, value) ||
           json_fail(json, "%s must be a whole number from 0 to 2^64 - 1, not \"%.*s\"", what,
                     SLICE_ARGS(text));
}

static void append_if_wanted(struct bytes *out, struct slice text)
{
    if (out)
        bytes_append(out, text);
}

/* Out of line, so that the fast path saves no registers. */
__attribute__((noinline)) static bool append_any_value(struct json *json, struct bytes *out)
{
    const enum json_type type = json_peek(json);
    struct slice text;
    if (type != JSON_OBJECT && type != JSON_ARRAY) {
        if (!json_read_scalar(json, &text))
            return false;
        append_if_wanted(out, text);
        return true;
    }

    const bool is_object = type == JSON_OBJECT;
    append_if_wanted(out, slice_of(is_object ? "{" : "["));
    if (!(is_object ? json_enter_object(json) : json_enter_array(json)))
        return false;
    for (bool first = true; is_object ? json_next_member(json, &text) : json_next_element(json);
         first = false) {
        append_if_wanted(out, slice_of(first ? "" : ", "));
        if (is_object) {
            append_if_wanted(out, text);
            append_if_wanted(out, slice_of(": "));
        }
        json_append_value(json, out);
    }
    append_if_wanted(out, slice_of(is_object ? "}" : "]"));
    return !json_stopped(json);
}

bool json_append_value(struct json *json, struct bytes *out)
{
    struct slice text;
    if (!may_be_quick(json) || !take_quick_scalar(json, &text))
        return append_any_value(json, out);
    if (out)
        append_quick_text(out, text);
    return true;
}

bool json_skip(struct json *json)
{
    return json_append_value(json, NULL);
}

bool json_take_raw_byte(struct json *json, uint8_t *byte)
{
    const int next = peek_byte(json);
    if (next == '"' || next == END_OF_INPUT)
        return false;
    *byte = (uint8_t)next;
    consume(json, 1);
    return true;
}

struct slice json_take_raw(struct json *json, size_t length)
{
    struct input *input = json->input;
    const struct slice text = {input->unread.data, length};
    for (size_t at = 0; at < length; at++) {
        if (text.data[at] == '\n') {
            input->line++;
            input->line_start = input_offset(input) + at + 1;
        }
    }
    consume(json, length);
    return text;
}

bool json_finish(struct json *json)
{
    if (json_stopped(json))
        return false;
    if (skip_white_space(json->input) == END_OF_INPUT || only_zeros_follow(json->input))
        return !json->input->error->failed;
    return json_fail(json, "more text follows the JSON document; give each trace as its own file");
}

char json_first_byte(struct slice text)
{
    slice_take_blanks(&text);
    if (text.length == 0)
        return '\0';
    return text.data[0];
}
