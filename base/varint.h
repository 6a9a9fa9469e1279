/* Integers in seven-bit groups, lowest first (LEB128). */
#ifndef BASE_VARINT_H
#define BASE_VARINT_H

#include "base/bytes.h"

enum {
    VARINT_MAX_SIZE = 10
};

/* Writes at most VARINT_MAX_SIZE bytes, and returns the end of them. */
static inline char *varint_put(char *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out++ = (char)value;
    return out;
}

static inline void varint_append(struct bytes *bytes, uint64_t value)
{
    const char *end = varint_put(bytes_reserve(bytes, VARINT_MAX_SIZE), value);
    bytes->length = (size_t)(end - bytes->data);
}

/* Consumes one number. Fails where `rest` ends inside it. */
static inline bool varint_take(struct slice *rest, uint64_t *value)
{
    uint64_t number = 0;
    for (size_t at = 0; at < rest->length && at < VARINT_MAX_SIZE; at++) {
        const uint8_t byte = (uint8_t)rest->data[at];
        number |= (uint64_t)(byte & 0x7f) << (7 * at);
        if (byte < 0x80) {
            *rest = slice_after(*rest, at + 1);
            *value = number;
            return true;
        }
    }
    return false;
}

/* Maps a two's-complement difference to a number that is small when the difference is. */
static inline uint64_t zigzag_encode(uint64_t difference)
{
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t zigzag_decode(uint64_t number)
{
    return (number >> 1) ^ (0 - (number & 1));
}

#endif
