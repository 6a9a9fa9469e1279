#include "base/json_writer.h"

#include <math.h>
#include <stdarg.h>

#include "base/number.h"
#include "base/text.h"

static void emit(struct json_writer *json, const char *data, size_t length)
{
    if (json->file)
        fwrite(data, 1, length, json->file);
    else
        bytes_append(json->bytes, (struct slice){data, length});
}

static void emit_string(struct json_writer *json, struct slice rest)
{
    const char *pending = rest.data; /* text that needs no escape is written in one piece */
    emit(json, "\"", 1);
    while (rest.length) {
        const char *at = rest.data;
        if (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\') {
            rest = slice_after(rest, 1);
            continue;
        }
        const uint32_t character = text_take_character(&rest);
        struct label escape;
        if (character == TEXT_REPLACEMENT)
            escape = label_printf("\xef\xbf\xbd");
        else if (character == '"' || character == '\\')
            escape = label_printf("\\%c", *at);
        else if (text_is_control(character))
            escape = label_printf("\\u%04" PRIx32, character);
        else
            continue;
        emit(json, pending, (size_t)(at - pending));
        emit(json, escape.text, strlen(escape.text));
        pending = rest.data;
    }
    emit(json, pending, (size_t)(rest.data - pending));
    emit(json, "\"", 1);
}

static void emit_separator(struct json_writer *json)
{
    if (json->needs_comma)
        emit(json, ", ", json->compact || json->line_break.length ? 1 : 2);
    if (json->line_break.length)
        emit(json, json->line_break.data, json->line_break.length);
    json->line_break.length = 0;
}

static struct label format_scalar(struct slice token, va_list *arguments)
{
    if (slice_is(token, "%" PRIu64)) {
        const uint64_t count = va_arg(*arguments, uint64_t);
        return label_printf(count == UINT64_MAX ? "null" : "%" PRIu64, count);
    }
    if (slice_is(token, "%g")) {
        const double real = va_arg(*arguments, double);
        return label_printf(isfinite(real) ? "%.15g" : "null", real);
    }
    if (slice_is(token, "%" PRId64))
        return label_printf("%" PRId64, va_arg(*arguments, int64_t));
    if (slice_is(token, "%zu"))
        return label_printf("%zu", va_arg(*arguments, size_t));
    if (slice_is(token, "%u"))
        return label_printf("%u", va_arg(*arguments, unsigned));
    if (slice_is(token, "%d"))
        return label_printf("%d", va_arg(*arguments, int));
    return label_printf("%.*s", (int)token.length, token.data);
}

/* Writes the key or value that starts at `at`, and returns its length in the format. */
static size_t emit_token(struct json_writer *json, const char *at, va_list *arguments)
{
    const struct slice token = {at, strcspn(at, ":,]}\n")};
    const bool is_key = at[token.length] == ':';
    emit_separator(json);
    if (slice_is(token, "%s")) {
        const char *text = va_arg(*arguments, const char *);
        if (text)
            emit_string(json, slice_of(text));
        else
            emit(json, "null", 4);
    } else if (is_key) {
        emit_string(json, token);
    } else {
        const struct label scalar = format_scalar(token, arguments);
        emit(json, scalar.text, strlen(scalar.text));
    }
    if (is_key)
        emit(json, ": ", json->compact ? 1 : 2);
    json->needs_comma = !is_key;
    return token.length;
}

void json_printf(struct json_writer *json, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at == '\n') {
            json->line_break = (struct slice){at, 1 + strspn(at + 1, " ")};
        } else if (*at == '{' || *at == '[' || *at == '}' || *at == ']') {
            const bool opens = *at == '{' || *at == '[';
            json->needs_comma = json->needs_comma && opens;
            emit_separator(json);
            emit(json, at, 1);
            json->needs_comma = !opens;
            json->depth = opens ? json->depth + 1 : json->depth - 1;
            if (json->depth == 0)
                emit(json, "\n", 1);
        } else if (*at != ' ' && *at != ',' && *at != ':') {
            at += emit_token(json, at, &arguments) - 1;
        }
    }
    va_end(arguments);
}

const char *null_if_empty(const char *text)
{
    return *text ? text : NULL;
}

void json_put_raw(struct json_writer *json, const char *key, const char *value)
{
    if (key)
        json_printf(json, "%s:", key);
    else
        emit_separator(json);
    emit(json, value, strlen(value));
    json->needs_comma = true;
}

void json_put_lines(struct json_writer *json, const char *key, struct slice text)
{
    json_printf(json, "%s: [", key);
    for (; text.length; json->needs_comma = true) {
        emit_separator(json);
        emit_string(json, slice_take_until(&text, '\n'));
    }
    json_printf(json, "]");
}
