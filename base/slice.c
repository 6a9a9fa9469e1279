#include "base/slice.h"

#include <strings.h>

bool slice_equals(struct slice a, struct slice b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

/* Rules out most words of a list without measuring them. Letters differ from capitals in one bit.
 */
static bool may_start_with(struct slice slice, const char *word)
{
    return !*word || (slice.length && !((slice.data[0] ^ *word) & ~('a' ^ 'A')));
}

bool slice_is_any(struct slice slice, const char *const *texts)
{
    for (; *texts; texts++)
        if (may_start_with(slice, *texts) && slice_is(slice, *texts))
            return true;
    return false;
}

size_t slice_index_in(struct slice slice, const char *const *texts, size_t count)
{
    size_t at = 0;
    while (at < count && !(may_start_with(slice, texts[at]) && slice_is(slice, texts[at])))
        at++;
    return at;
}

bool slice_starts_with_any(struct slice slice, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (may_start_with(slice, *prefixes) && slice_starts_with(slice, *prefixes))
            return true;
    return false;
}

bool slice_starts_with_any_caseless(struct slice slice, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (may_start_with(slice, *prefixes) && slice.length >= strlen(*prefixes) &&
            strncasecmp(slice.data, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

const char *slice_find(struct slice slice, const char *needle)
{
    return slice.length ? memmem(slice.data, slice.length, needle, strlen(needle)) : NULL;
}

bool slice_take_past(struct slice *rest, const char *needle)
{
    const char *found = slice_find(*rest, needle);
    if (found)
        *rest = slice_after(*rest, (size_t)(found - rest->data) + strlen(needle));
    return found != NULL;
}

static bool is_white(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

void slice_take_blanks(struct slice *rest)
{
    while (rest->length && is_white(rest->data[0]))
        *rest = slice_after(*rest, 1);
}

struct slice slice_after_last(struct slice slice, char separator)
{
    const char *last = slice.length ? memrchr(slice.data, separator, slice.length) : NULL;
    return last ? slice_after(slice, (size_t)(last + 1 - slice.data)) : slice;
}

struct slice slice_trim(struct slice slice)
{
    slice_take_blanks(&slice);
    while (slice.length && is_white(slice.data[slice.length - 1]))
        slice.length--;
    return slice;
}

/* One more than the value of each digit. Tests for letters would be mispredicted in hexadecimal. */
static const uint8_t digit_ranks[UINT8_MAX + 1] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

static inline bool take_number(struct slice *rest, unsigned base, uint64_t *value)
{
    uint64_t number = 0;
    size_t length = 0;
    for (; length < rest->length; length++) {
        const unsigned digit = digit_ranks[(uint8_t)rest->data[length]] - 1U;
        if (digit >= base)
            break;
        if (__builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit, &number))
            return false;
    }
    if (length == 0)
        return false;
    *rest = slice_after(*rest, length);
    *value = number;
    return true;
}

bool slice_take_decimal(struct slice *rest, uint64_t *value)
{
    return take_number(rest, 10, value);
}

bool slice_take_hex(struct slice *rest, uint64_t *value)
{
    struct slice digits = *rest;
    slice_take_prefix(&digits, "0x");
    if (!take_number(&digits, 16, value))
        return false;
    *rest = digits;
    return true;
}

struct slice slice_take_until(struct slice *rest, char separator)
{
    const char *end = rest->length ? memchr(rest->data, separator, rest->length) : NULL;
    const struct slice taken = {rest->data, end ? (size_t)(end - rest->data) : rest->length};
    *rest = slice_after(*rest, taken.length + (end != NULL));
    return taken;
}
