/* Borrowed runs of bytes, and the steps that text parsers take over them. */
#ifndef BASE_SLICE_H
#define BASE_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Not terminated, and valid only as long as what it points into. */
struct slice {
    const char *data;
    size_t length;
};

/* For printf's "%.*s". Messages quote no more of a slice than a reader can use. */
#define SLICE_ARGS(slice) (int)((slice).length < 200 ? (slice).length : 200), (slice).data

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static inline bool slice_starts_with(struct slice slice, const char *prefix)
{
    const size_t length = strlen(prefix);
    return slice.length >= length && (length == 0 || memcmp(slice.data, prefix, length) == 0);
}

static inline bool slice_is(struct slice slice, const char *text)
{
    return slice.length == strlen(text) && slice_starts_with(slice, text);
}

/* The slice without its first `count` bytes, of which it must have that many. */
static inline struct slice slice_after(struct slice slice, size_t count)
{
    return (struct slice){slice.data + count, slice.length - count};
}

static inline bool slice_ends_with(struct slice slice, const char *suffix)
{
    const size_t length = strlen(suffix);
    return slice.length >= length && slice_is(slice_after(slice, slice.length - length), suffix);
}

bool slice_equals(struct slice a, struct slice b);

/* A list of texts that ends with NULL, as the next three functions take. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

bool slice_is_any(struct slice slice, const char *const *texts);
bool slice_starts_with_any(struct slice slice, const char *const *prefixes);
bool slice_starts_with_any_caseless(struct slice slice, const char *const *prefixes);

/* The index of the first of `count` texts that the slice is, or else `count`. */
size_t slice_index_in(struct slice slice, const char *const *texts, size_t count);

/* Where `needle` first stands in the slice, or NULL. */
const char *slice_find(struct slice slice, const char *needle);

/* What follows the last `separator`, or all of the slice if it has none. */
struct slice slice_after_last(struct slice slice, char separator);

/* The slice without white space at either end. */
struct slice slice_trim(struct slice slice);

/*
 * The slice_take_*() functions consume from the front of `rest`. Those that return bool leave it
 * alone when they fail. Numbers fail when there is no digit or the value passes 64 bits.
 */
static inline bool slice_take_prefix(struct slice *rest, const char *prefix)
{
    if (!slice_starts_with(*rest, prefix))
        return false;
    *rest = slice_after(*rest, strlen(prefix));
    return true;
}

bool slice_take_decimal(struct slice *rest, uint64_t *value);
bool slice_take_hex(struct slice *rest, uint64_t *value); /* with or without "0x" */
void slice_take_blanks(struct slice *rest);

/* Takes up to `separator`, which is consumed but not returned; without one, takes everything. */
struct slice slice_take_until(struct slice *rest, char separator);

/* Takes everything up to the end of the first `needle`. */
bool slice_take_past(struct slice *rest, const char *needle);

#endif
