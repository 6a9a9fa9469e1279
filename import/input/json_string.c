/*
 * Tracers write control characters, backslashes and quotes into strings without escaping them.
 * So a quote ends a string only if what follows could follow a string, and a string whose
 * backslashes do not all make sense as escapes is taken as it stands.
 */
#include "import/input/json_string.h"

#include "base/text.h"

static const char *after_blanks(const char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

/* `after` is NUL-terminated. The end of the input counts as a valid continuation. */
bool json_could_follow_string(const char *after)
{
    after = after_blanks(after);
    const char next = *after_blanks(after + (*after != '\0'));
    if (*after == ',' || *after == ':')
        return next == '\0' || strchr("\"{[]}-0123456789tfnNIi", next) || (uint8_t)next < ' ';
    if (*after == '}' || *after == ']')
        return next == '\0' || strchr(",]}{[", next);
    return *after == '\0';
}

/* Whether `after` reads `, "key":`, as it does after a name that ends in a backslash. */
static bool next_member_follows(const char *after)
{
    if (strncmp(after, ", \"", 3) != 0)
        return false;
    const size_t key_length = strspn(after + 3, "abcdefghijklmnopqrstuvwxyz_");
    return key_length > 0 && strncmp(after + 3 + key_length, "\":", 2) == 0;
}

/* Finds the closing quote, as an offset in the unread input. `*broken` is set on stray bytes. */
static bool find_end(struct json *json, size_t *end, bool *broken)
{
    struct input *input = json->input;
    size_t first_quote = 0;
    for (size_t at = 1;; at++) {
        if (input->unread.length < at + JSON_STRING_LOOKAHEAD)
            input_need(input, at + JSON_STRING_LOOKAHEAD);
        const bool ended = at >= input->unread.length;
        const char *here = input->unread.data + (ended ? 0 : at);
        if (first_quote && (ended || *here == '\n' || (*here == '"' && here[1] == ':'))) {
            /* The first quote did end the string. The caller reports the syntax error after it. */
            *end = first_quote;
            return true;
        }
        if (ended) {
            json->cut = true;
            return false;
        }
        if (*here == '"' && json_could_follow_string(here + 1)) {
            *end = at;
            *broken = *broken || first_quote;
            return true;
        }
        if (*here == '"' && !first_quote)
            first_quote = at;
        const bool ends_name = *here == '\\' && json->names_unescaped && here[1] == '"' &&
                               next_member_follows(here + 2);
        if (ends_name || (uint8_t)*here < ' ')
            *broken = true;
        else if (*here == '\\')
            at++;
    }
}

static bool take_code_unit(struct slice *rest, uint32_t *unit)
{
    struct slice digits = {rest->data + 2, 4};
    uint64_t value;
    if (rest->length < 6 || !slice_starts_with(*rest, "\\u") || digits.data[1] == 'x' ||
        !slice_take_hex(&digits, &value) || digits.length > 0)
        return false;
    *rest = slice_after(*rest, 6);
    *unit = (uint32_t)value;
    return true;
}

static bool take_unicode_escape(struct slice *rest, struct bytes *out)
{
    uint32_t character;
    if (!take_code_unit(rest, &character))
        return false;
    struct slice after_pair = *rest;
    uint32_t low;
    if ((character & 0xfc00) == 0xd800 && take_code_unit(&after_pair, &low) &&
        (low & 0xfc00) == 0xdc00) {
        character = 0x10000 + ((character & 0x3ff) << 10) + (low & 0x3ff);
        *rest = after_pair;
    }
    text_append_character(out, character ? character : TEXT_REPLACEMENT);
    return true;
}

static bool take_escape(struct slice *rest, bool names_unescaped, struct bytes *out)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    /* A program that reformats JSON writes the first three; a name never needs the others. */
    const size_t accepted = names_unescaped ? 3 : sizeof letters - 1;
    const char *letter = rest->length >= 2 ? memchr(letters, rest->data[1], accepted) : NULL;
    if (!letter)
        return take_unicode_escape(rest, out);
    bytes_append_byte(out, meanings[letter - letters]);
    *rest = slice_after(*rest, 2);
    return true;
}

/* Fills `json->decoded`. Fails at a backslash that starts no escape, if `escapes` are wanted. */
static bool decode(struct json *json, struct slice rest, bool escapes)
{
    json->decoded.length = 0;
    while (rest.length) {
        size_t plain = 0;
        while (plain < rest.length && rest.data[plain] && !(escapes && rest.data[plain] == '\\'))
            plain++;
        bytes_append(&json->decoded, (struct slice){rest.data, plain});
        rest = slice_after(rest, plain);
        if (rest.length && rest.data[0] == '\0') {
            text_append_character(&json->decoded, TEXT_REPLACEMENT);
            rest = slice_after(rest, 1);
        } else if (rest.length && !take_escape(&rest, json->names_unescaped, &json->decoded)) {
            return false;
        }
    }
    return true;
}

const char *json_decode_valid(struct json *json, const char *start, bool is_name,
                              struct slice *text)
{
    const char *letters = is_name ? "\"\\/u" : "\"\\/ubfnrt";
    const char *end = end_of_plain(start);
    while (*end == '\\' && end[1] && strchr(letters, end[1]) && !(end[1] == '"' && end[2] == ','))
        end = end_of_plain(end + 2);
    const bool is_valid = decode(json, (struct slice){start, (size_t)(end - start)}, true);
    bytes_reserve(&json->decoded, WINDOW_SIZE);
    *text = bytes_slice(&json->decoded);
    return is_valid ? end : NULL;
}

static bool read_unusual_string(struct json *json, struct slice *text)
{
    struct input *input = json->input;
    size_t end;
    bool broken = false;
    if (!find_end(json, &end, &broken))
        return false;
    const struct slice raw = {input->unread.data + 1, end - 1};
    if (!decode(json, raw, true)) {
        decode(json, raw, false);
        broken = true;
    }
    json->broken_strings += broken;
    json_take_raw(json, end + 1);
    *text = bytes_slice(&json->decoded);
    return true;
}

bool json_read_string(struct json *json, struct slice *text)
{
    struct input *input = json->input;
    const char *start = input->unread.data + 1;
    const char *end = end_of_plain(start);
    const size_t length = (size_t)(end - start);
    const bool usual = *end == '"' && length + JSON_STRING_LOOKAHEAD < input->unread.length &&
                       (end[1] == ':' || (end[1] == ',' && end[2 + (end[2] == ' ')] == '"') ||
                        json_could_follow_string(end + 1));
    if (!usual)
        return read_unusual_string(json, text);
    *text = (struct slice){start, length};
    input->unread = slice_after(input->unread, length + 2);
    return true;
}
