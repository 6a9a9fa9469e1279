/*
 * How a spool encodes a record: a mask of the words that differ from the previous record, and then
 * those differences. A number's length is in its first byte, so it is written and read without a
 * loop, whose exit would be mispredicted.
 */
#ifndef IMPORT_SPOOL_CODING_H
#define IMPORT_SPOOL_CODING_H

#include <endian.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/varint.h"
#include "import/spool/spool.h"

enum {
    KEY_WORDS = sizeof(struct spool_key) / sizeof(uint64_t),
    MAX_RECORD_WORDS = SPOOL_MAX_RECORD_SIZE / sizeof(uint64_t),
    LONGEST_NUMBER = 1 + sizeof(uint64_t),
    /* Coding a record touches no more bytes than this, though it may use far fewer. */
    LONGEST_CODED_RECORD = (MAX_RECORD_WORDS + 1) * LONGEST_NUMBER
};

/* A record is a row of words to the spool, whatever its type is to the caller. */
typedef uint64_t __attribute__((may_alias)) record_word;

static inline int compare_keys(const record_word *left, const record_word *right)
{
    for (size_t word = 0; word < KEY_WORDS; word++)
        if (left[word] != right[word])
            return left[word] < right[word] ? -1 : 1;
    return 0;
}

/* A number of n bytes has n - 1 zeros and a one as its lowest bits, or else a whole zero byte. */
static inline char *put_number(char *out, uint64_t value)
{
    const unsigned highest_bit = 63 ^ (unsigned)__builtin_clzll(value | 1);
    const unsigned size = (highest_bit * 37 >> 8) + 1; /* Below 64, that is a division by 7. */
    if (size > sizeof value) {
        *out = 0;
        memcpy(out + 1, &value, sizeof value);
        return out + LONGEST_NUMBER;
    }
    const uint64_t coded = htole64((value << 1 | 1) << (size - 1));
    memcpy(out, &coded, sizeof coded);
    return out + size;
}

static inline const char *take_number(const char *in, uint64_t *value)
{
    if (*in == 0) {
        memcpy(value, in + 1, sizeof *value);
        return in + LONGEST_NUMBER;
    }
    uint64_t coded;
    memcpy(&coded, in, sizeof coded);
    coded = le64toh(coded);
    const unsigned size = (unsigned)__builtin_ctzll(coded) + 1;
    *value = coded << (64 - 8 * size) >> (64 - 7 * size);
    return in + size;
}

/* A bit for each of two words that differs. */
static inline uint64_t pair_changes(const record_word *left, const record_word *right)
{
#ifdef __SSE2__
    const __m128i halves = _mm_cmpeq_epi32(_mm_loadu_si128((const __m128i *)left),
                                           _mm_loadu_si128((const __m128i *)right));
    const __m128i words = _mm_and_si128(halves, _mm_slli_epi64(halves, 32));
    return (uint64_t)_mm_movemask_pd(_mm_castsi128_pd(words)) ^ 3;
#else
    return (left[0] != right[0]) | (uint64_t)(left[1] != right[1]) << 1;
#endif
}

/* Codes `record` against `previous`, which becomes a copy of it. Returns the end of the code. */
static inline char *put_record(char *out, record_word *previous, const record_word *record,
                               size_t width)
{
    uint64_t changed = width % 2 && record[width - 1] != previous[width - 1];
    for (size_t pair = width / 2; pair-- > 0;)
        changed = changed * 4 + pair_changes(record + 2 * pair, previous + 2 * pair);

    out = put_number(out, changed);
    for (; changed; changed &= changed - 1) {
        const int word = __builtin_ctzll(changed);
        const uint64_t difference = record[word] - previous[word];
        previous[word] = record[word];
        out = put_number(out, zigzag_encode(difference));
    }
    return out;
}

/* Turns `record` into the one that follows it. Returns the end of the code. */
static inline const char *take_record(const char *in, record_word *record)
{
    uint64_t changed;
    in = take_number(in, &changed);
    /* Even a scratch file that was damaged must not lead outside the record. */
    for (changed &= (UINT64_C(1) << MAX_RECORD_WORDS) - 1; changed; changed &= changed - 1) {
        uint64_t difference;
        in = take_number(in, &difference);
        record[__builtin_ctzll(changed)] += zigzag_decode(difference);
    }
    return in;
}

#endif
