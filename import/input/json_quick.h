/*
 * Fast paths for the tokens that make up nearly all of a trace: plain keys, strings and numbers,
 * far from the end of the buffer. Each consumes nothing unless it succeeds, and leaves everything
 * else, every error included, to the general parser. Private to json.c.
 */
#ifndef IMPORT_INPUT_JSON_QUICK_H
#define IMPORT_INPUT_JSON_QUICK_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "import/input/json.h"

enum {
    VECTOR_SIZE = 16,
    LONGEST_QUICK_STRING = 512,
    /* With this much unread, none of these functions looks past the end. */
    QUICK_MARGIN = LONGEST_QUICK_STRING + 4 * VECTOR_SIZE
};

/* Of the next VECTOR_SIZE bytes, how many at the front need no escape, and how many are digits. */

#ifdef __SSE2__

static inline __m128i bytes_up_to(__m128i bytes, char highest)
{
    return _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(highest)), bytes);
}

static inline size_t count_plain(const char *at)
{
    const __m128i bytes = _mm_loadu_si128((const __m128i *)at);
    const __m128i special = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                         _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
    const int stops = _mm_movemask_epi8(_mm_or_si128(special, bytes_up_to(bytes, ' ' - 1)));
    return (size_t)__builtin_ctz((unsigned)stops | 1U << VECTOR_SIZE);
}

static inline size_t count_digits(const char *at)
{
    const __m128i values = _mm_sub_epi8(_mm_loadu_si128((const __m128i *)at), _mm_set1_epi8('0'));
    return (size_t)__builtin_ctz(~(unsigned)_mm_movemask_epi8(bytes_up_to(values, 9)));
}

#else

static inline size_t count_plain(const char *at)
{
    size_t count = 0;
    while (count < VECTOR_SIZE && at[count] != '"' && at[count] != '\\' &&
           (uint8_t)at[count] >= ' ')
        count++;
    return count;
}

static inline size_t count_digits(const char *at)
{
    size_t count = 0;
    while (count < VECTOR_SIZE && at[count] >= '0' && at[count] <= '9')
        count++;
    return count;
}

#endif

static inline bool may_be_quick(const struct json *json)
{
    return json->input->unread.length >= QUICK_MARGIN && !json_stopped(json);
}

static inline void consume_up_to(struct json *json, const char *end)
{
    struct slice *unread = &json->input->unread;
    *unread = slice_after(*unread, (size_t)(end - unread->data));
}

/* Takes `, "key": `, with or without the spaces, and without the comma if `with_comma` is false. */
static inline bool take_quick_key(struct json *json, bool with_comma, struct slice *key)
{
    const char *at = json->input->unread.data;
    if (with_comma && *at++ != ',')
        return false;
    if (*at == ' ')
        at++;
    if (*at++ != '"')
        return false;
    const size_t length = count_plain(at);
    if (memcmp(at + length, "\":", 2) != 0)
        return false;

    /* Reading the value may move the buffer. */
    *key = (struct slice){memcpy(json->short_key, at, sizeof json->short_key), length};
    at += length + 2;
    consume_up_to(json, at + (*at == ' '));
    json->at_first = false;
    return true;
}

/* Whether a quote before `at` surely ends its string. json_string.c judges the other cases. */
static inline bool surely_follows_string(const char *at)
{
    if (at[0] == ',')
        return at[1] == '"' || (at[1] == ' ' && at[2] == '"');
    return at[0] == '}' && (at[1] == ',' || at[1] == '}');
}

/* Takes a string or a number. VECTOR_SIZE bytes may be read past the end of `text`. */
static inline bool take_quick_scalar(struct json *json, struct slice *text)
{
    const char *start = json->input->unread.data;
    const char *end = start;
    if (*start == '"') {
        end = ++start;
        for (size_t count = VECTOR_SIZE; count == VECTOR_SIZE && end < start + LONGEST_QUICK_STRING;
             end += count)
            count = count_plain(end);
        if (*end != '"' || !surely_follows_string(end + 1))
            return false;
        consume_up_to(json, end + 1);
    } else {
        end += count_digits(end);
        if (end == start)
            return false;
        if (*end != ',') {
            end += *end == '.';
            end += count_digits(end);
        }
        if (*end != ',' && *end != '}')
            return false;
        consume_up_to(json, end);
    }
    *text = (struct slice){start, (size_t)(end - start)};
    return true;
}

/* bytes_append() for what take_quick_scalar() gave. Short texts are copied inline. */
static inline void append_quick_text(struct bytes *out, struct slice text)
{
    const size_t room = text.length + VECTOR_SIZE;
    char *end =
        out->length + room < out->capacity ? out->data + out->length : bytes_reserve(out, room);
    out->length += text.length;
    if (text.length <= VECTOR_SIZE)
        memcpy(end, text.data, VECTOR_SIZE);
    else
        memcpy(end, text.data, text.length);
}

#endif
