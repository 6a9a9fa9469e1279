#include "store/args.h"

#include "base/number.h"
#include "base/text.h"
#include "base/vec.h"
#include <stdarg.h>
#include <stdio.h>

enum {
    KEPT_OF_LONG_VALUE = 1024
};

static char *put_part(char *out, struct slice part)
{
    const size_t length = part.length ? strnlen(part.data, part.length) : 0;
    if (length)
        memcpy(out, part.data, length);
    out[length] = '\0';
    return out + length + 1;
}

void args_add(struct bytes *args, enum arg_type type, struct slice key, struct slice value)
{
    char *out = bytes_reserve(args, key.length + value.length + 3);
    *out = (char)type;
    args->length = (size_t)(put_part(put_part(out + 1, key), value) - args->data);
}

void args_add_text(struct bytes *args, const char *key, struct slice text)
{
    args_add(args, ARG_TEXT, slice_of(key), text);
}

void args_add_number(struct bytes *args, const char *key, const char *format, ...)
{
    struct label number;
    FORMAT_INTO(number.text, format);
    args_add(args, ARG_NUMBER, slice_of(key), slice_of(number.text));
}

void args_begin_array(struct bytes *args, const char *key)
{
    args_add(args, ARG_ARRAY, slice_of(key), slice_of(""));
}

void args_end(struct bytes *args)
{
    args_add(args, ARG_END, slice_of(""), slice_of(""));
}

static size_t take_digits(struct slice *rest)
{
    size_t count = 0;
    while (count < rest->length && rest->data[count] >= '0' && rest->data[count] <= '9')
        count++;
    *rest = slice_after(*rest, count);
    return count;
}

static bool take_number(struct slice *rest)
{
    slice_take_prefix(rest, "-");
    if (!slice_take_prefix(rest, "0") && !take_digits(rest))
        return false;
    if (slice_take_prefix(rest, ".") && !take_digits(rest))
        return false;
    if (!slice_take_prefix(rest, "e") && !slice_take_prefix(rest, "E"))
        return true;
    if (!slice_take_prefix(rest, "+"))
        slice_take_prefix(rest, "-");
    return take_digits(rest) > 0;
}

bool arg_is_number(struct slice text)
{
    return take_number(&text) && text.length == 0;
}

void args_add_guessed(struct bytes *args, struct slice key, struct slice text)
{
    const size_t before = args->length;
    struct slice rest = text;
    size_t depth = 0;
    do {
        const struct slice name = args->length == before ? key : slice_of("");
        const char *start = rest.data;
        if (slice_take_prefix(&rest, "[")) {
            args_add(args, ARG_ARRAY, name, slice_of(""));
            depth++;
        } else if (depth && slice_take_prefix(&rest, "]")) {
            args_end(args);
            depth--;
        } else if (take_number(&rest) && (!rest.length || strchr(",]", rest.data[0]))) {
            args_add(args, ARG_NUMBER, name, (struct slice){start, (size_t)(rest.data - start)});
        } else {
            depth = 1;
            break;
        }
        if (depth && slice_take_prefix(&rest, ","))
            slice_take_blanks(&rest);
    } while (depth);
    if (depth || rest.length) {
        args->length = before;
        args_add(args, ARG_TEXT, key, text);
    }
}

static bool take_token(struct slice *rest, struct arg *token)
{
    if (rest->length < 3 || rest->data[rest->length - 1] != '\0')
        return false;
    token->type = (enum arg_type)(uint8_t)rest->data[0];
    token->key = slice_of(rest->data + 1);
    if (token->key.length + 2 == rest->length)
        return false;
    token->value = slice_of(token->key.data + token->key.length + 1);
    *rest = slice_after(*rest, token->key.length + token->value.length + 3);
    return true;
}

bool args_next(struct slice *rest, struct arg *arg)
{
    if (!take_token(rest, arg) || arg->type == ARG_END)
        return false;
    if (!arg_has_members(*arg))
        return true;
    arg->value = (struct slice){rest->data, 0};
    struct arg token;
    for (size_t depth = 1; take_token(rest, &token);) {
        depth += arg_has_members(token);
        if (token.type == ARG_END && --depth == 0)
            break;
        arg->value.length = (size_t)(rest->data - arg->value.data);
    }
    return true;
}

struct arg args_find(struct slice args, const char *key)
{
    for (struct arg arg; args_next(&args, &arg);)
        if (slice_is(arg.key, key))
            return arg;
    return (struct arg){ARG_NONE, slice_of(key), slice_of("")};
}

void arg_append_value(struct bytes *out, struct arg arg)
{
    if (!arg_has_members(arg)) {
        bytes_append(out, arg.value);
        return;
    }
    bytes_append_byte(out, (char)arg.type);
    const char *separator = "";
    for (struct arg member; args_next(&arg.value, &member); separator = ", ") {
        bytes_append_string(out, separator);
        if (arg.type == ARG_OBJECT)
            bytes_printf(out, "%s: ", member.key.data);
        arg_append_value(out, member);
    }
    bytes_append_byte(out, arg.type == ARG_ARRAY ? ']' : '}');
}

void args_append_within(struct bytes *out, struct slice args, size_t most)
{
    const size_t limit = out->length + most;
    struct bytes text = {0};
    struct arg arg;
    for (const char *start = args.data; out->length < 2 * most + limit && args_next(&args, &arg);
         start = args.data) {
        const struct slice whole = {start, (size_t)(args.data - start)};
        if (out->length + whole.length <= limit || whole.length <= KEPT_OF_LONG_VALUE) {
            bytes_append(out, whole);
            continue;
        }
        text.length = 0;
        arg_append_value(&text, arg);
        text.length = MIN(text.length, MAX(limit - MIN(limit, out->length), KEPT_OF_LONG_VALUE));
        bytes_append_string(&text, "...");
        arg.key.length = MIN(arg.key.length, (size_t)KEPT_OF_LONG_VALUE);
        args_add(out, ARG_TEXT, arg.key, bytes_slice(&text));
    }
    bytes_free(&text);
}

static bool value_matches(struct arg arg, char relation, const char *wanted)
{
    double numbers[2];
    if (arg.type == ARG_NUMBER && number_parse_double(arg.value, &numbers[0]) &&
        number_parse_double(slice_trim(slice_of(wanted)), &numbers[1]))
        return relation == '<'   ? numbers[0] < numbers[1]
               : relation == '>' ? numbers[0] > numbers[1]
                                 : numbers[0] == numbers[1];
    if (relation != '=' || (arg_has_members(arg) && !strpbrk(wanted, "[{,")))
        return false;
    struct bytes text = {0};
    arg_append_value(&text, arg);
    const bool matches = text_matches(bytes_string(&text), wanted);
    bytes_free(&text);
    return matches;
}

/* A member is under the keys of all that enclose it. */
static bool match_under(struct slice args, const char *key, char relation, const char *wanted)
{
    for (struct arg arg; args_next(&args, &arg);) {
        const bool has_key = !*key || text_matches(arg.key.data, key);
        if ((has_key && value_matches(arg, relation, wanted)) ||
            (arg_has_members(arg) && match_under(arg.value, has_key ? "" : key, relation, wanted)))
            return true;
    }
    return false;
}

bool args_match(struct slice args, const char *pattern)
{
    const char *relation = strpbrk(pattern, "=<>");
    if (!relation)
        return match_under(args, "", '=', pattern);
    const struct slice key = slice_trim((struct slice){pattern, (size_t)(relation - pattern)});
    return match_under(args, label_printf("%.*s", SLICE_ARGS(key)).text, *relation,
                       relation + 1 + strspn(relation + 1, " "));
}
