/*
 * Fast paths for the tokens that make up nearly all of a trace: plain keys, strings and numbers,
 * far from the end of the buffer. Each consumes nothing unless it succeeds, and leaves everything
 * else, every error included, to the general parser. They are inlined into the formats, since calls
 * would cost more than they do. Include json.h, which describes the functions at the end.
 */
#ifndef IMPORT_INPUT_JSON_QUICK_H
#define IMPORT_INPUT_JSON_QUICK_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

enum {
    VECTOR_SIZE = 16,
    WINDOW_SIZE = 2 * VECTOR_SIZE,
    LONGEST_QUICK_STRING = 512,

    /* The bytes after a quote that decide whether it ends its string. */
    JSON_STRING_LOOKAHEAD = 256,
    /* With this much unread, none of these functions looks past the end. */
    QUICK_MARGIN = LONGEST_QUICK_STRING + 2 * WINDOW_SIZE + JSON_STRING_LOOKAHEAD
};

/*
 * digit_bytes() has a bit for each digit among the next VECTOR_SIZE bytes. The lowest bit of
 * special_bytes() is for the first that a string cannot hold as it is.
 */

#ifdef __SSE2__

static inline __m128i vector_at(const char *at)
{
    return _mm_loadu_si128((const __m128i *)at);
}

static inline __m128i bytes_up_to(__m128i bytes, char highest)
{
    return _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(highest)), bytes);
}

static inline uint64_t special_bytes(const char *at)
{
    const __m128i bytes = vector_at(at);
    const __m128i special = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                         _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
    return (unsigned)_mm_movemask_epi8(_mm_or_si128(special, bytes_up_to(bytes, ' ' - 1)));
}

static inline uint64_t digit_bytes(const char *at)
{
    return (unsigned)_mm_movemask_epi8(
        bytes_up_to(_mm_sub_epi8(vector_at(at), _mm_set1_epi8('0')), 9));
}

#else

static inline uint64_t special_bytes(const char *at)
{
    uint64_t bits = 0;
    for (size_t byte = 0; byte < VECTOR_SIZE && !bits; byte++)
        bits = (uint64_t)(at[byte] == '"' || at[byte] == '\\' || (uint8_t)at[byte] < ' ') << byte;
    return bits;
}

static inline uint64_t digit_bytes(const char *at)
{
    uint64_t bits = 0;
    for (size_t byte = 0; byte < VECTOR_SIZE; byte++)
        bits |= (uint64_t)(at[byte] >= '0' && at[byte] <= '9') << byte;
    return bits;
}

#endif

/* Of the next WINDOW_SIZE bytes, how many at the front need no escape. */
static inline size_t count_plain(const char *at)
{
    return (size_t)__builtin_ctzll(special_bytes(at) |
                                   special_bytes(at + VECTOR_SIZE) << VECTOR_SIZE |
                                   UINT64_C(1) << WINDOW_SIZE);
}

/* The first byte that a string cannot hold as it is. The input's padding is one. */
static inline const char *end_of_plain(const char *at)
{
    for (size_t count = WINDOW_SIZE; count == WINDOW_SIZE; at += count)
        count = count_plain(at);
    return at;
}

static inline bool may_be_quick(const struct json *json)
{
    return json->input->unread.length >= QUICK_MARGIN && !json_stopped(json);
}

static inline void consume_up_to(struct json *json, const char *end)
{
    struct slice *unread = &json->input->unread;
    *unread = slice_after(*unread, (size_t)(end - unread->data));
}

/* Takes the key that is quoted at `at`, if it is shorter than `limit`: one vector, or a window. */
ALWAYS_INLINE bool take_quick_key(struct json *json, const char *at, size_t limit,
                                  struct slice *key)
{
    if (*at++ != '"')
        return false;
    const size_t length = limit == WINDOW_SIZE
                              ? count_plain(at)
                              : (size_t)__builtin_ctzll(special_bytes(at) | 1U << VECTOR_SIZE);
    if (memcmp(at + length, "\":", 2) != 0)
        return false;

    /* Reading the value may move the buffer. */
    *key = (struct slice){memcpy(json->short_key, at, limit), length};
    at += length + 2;
    consume_up_to(json, at + (*at == ' '));
    json->at_first = false;
    return true;
}

/* The general paths. */
bool json_could_follow_string(const char *after);
bool json_read_key(struct json *json, struct slice *key);
bool json_read_scalar(struct json *json, struct slice *text);
bool json_read_text(struct json *json, struct bytes *out);

ALWAYS_INLINE bool follows_string(const char *at)
{
    return (at[0] == ',' && (at[1] == '"' || (at[1] == ' ' && at[2] == '"'))) ||
           (at[0] == '}' && at[1] == ',') || json_could_follow_string(at);
}

/* Takes a string or a number. WINDOW_SIZE bytes may be read past the end of `text`. */
ALWAYS_INLINE bool take_quick_scalar(struct json *json, struct slice *text)
{
    const char *start = json->input->unread.data;
    const char *end = start;
    if (*start == '"') {
        end = ++start;
        for (size_t count = WINDOW_SIZE; count == WINDOW_SIZE && end < start + LONGEST_QUICK_STRING;
             end += count)
            count = count_plain(end);
        if (*end != '"' || !follows_string(end + 1))
            return false;
        consume_up_to(json, end + 1);
    } else {
        end += __builtin_ctzll(~digit_bytes(end));
        if (end == start)
            return false;
        if (*end != ',') {
            end += *end == '.';
            end += __builtin_ctzll(~digit_bytes(end));
            if (*end != ',' && *end != '}' && *end != ']' && *end != '\n')
                return false;
        }
        consume_up_to(json, end);
    }
    *text = (struct slice){start, (size_t)(end - start)};
    return true;
}

/* bytes_append() for what take_quick_scalar() gave. Short texts are copied inline. */
ALWAYS_INLINE void append_quick_text(struct bytes *out, struct slice text)
{
    const size_t room = text.length + WINDOW_SIZE;
    char *end =
        out->length + room < out->capacity ? out->data + out->length : bytes_reserve(out, room);
    out->length += text.length;
    if (text.length <= WINDOW_SIZE)
        memcpy(end, text.data, WINDOW_SIZE);
    else
        memcpy(end, text.data, text.length);
}

ALWAYS_INLINE bool json_next_member(struct json *json, struct slice *key)
{
    const char *at = json->input->unread.data;
    if (may_be_quick(json) && (json->at_first || *at++ == ',') &&
        take_quick_key(json, at + (*at == ' '), VECTOR_SIZE, key))
        return true;
    struct slice read = {"", 0}; /* This lets the caller keep `key` in registers. */
    const bool has_key = json_read_key(json, &read);
    *key = read;
    return has_key;
}

ALWAYS_INLINE bool json_scalar(struct json *json, struct slice *text)
{
    return (may_be_quick(json) && take_quick_scalar(json, text)) || json_read_scalar(json, text);
}

ALWAYS_INLINE bool json_text(struct json *json, struct bytes *out)
{
    struct slice text;
    if (!may_be_quick(json) || !take_quick_scalar(json, &text))
        return json_read_text(json, out);
    out->length = 0;
    append_quick_text(out, text);
    return true;
}

#endif
