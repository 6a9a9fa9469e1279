/*
 * How a spool encodes a record: by the differences of its words from those of the previous record.
 * Each pair of words has a byte for the sizes of its two differences, and those follow without
 * their leading zeros. No branch depends on the data, since records of different kinds come in no
 * order.
 */
#ifndef IMPORT_SPOOL_CODING_H
#define IMPORT_SPOOL_CODING_H

#include <endian.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "import/spool/spool.h"
#include <string.h>

enum {
    KEY_WORDS = sizeof(struct spool_key) / sizeof(uint64_t),
    MAX_RECORD_WORDS = SPOOL_MAX_RECORD_SIZE / sizeof(uint64_t),
    /* Coding a record touches no more bytes than this, though it may use far fewer. */
    LONGEST_CODED_RECORD = MAX_RECORD_WORDS / 2 + SPOOL_MAX_RECORD_SIZE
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

typedef uint64_t word_pair __attribute__((vector_size(16), aligned(8), may_alias));

/* A record that is coded against, or decoded into, has room for whole pairs. */
static inline size_t pairs_in(size_t width)
{
    return (width + 1) / 2;
}

/* The bytes that a number needs, by the mask of those that are not 0. */
static const uint8_t size_of_mask[256] = {
    [1] = 1,         [2 ... 3] = 2,   [4 ... 7] = 3,    [8 ... 15] = 4,
    [16 ... 31] = 5, [32 ... 63] = 6, [64 ... 127] = 7, [128 ... 255] = 8,
};

static inline word_pair sizes_of(word_pair numbers)
{
#ifdef __SSE2__
    const int used = ~_mm_movemask_epi8(_mm_cmpeq_epi8((__m128i)numbers, _mm_setzero_si128()));
    return (word_pair){size_of_mask[used & 0xff], size_of_mask[used >> 8 & 0xff]};
#else
    word_pair sizes = {0};
    for (size_t at = 0; at < 2; at++)
        sizes[at] = numbers[at] ? (uint64_t)(71 - __builtin_clzll(numbers[at])) / 8 : 0;
    return sizes;
#endif
}

static inline char *put_pair(char *out, char *sizes_out, word_pair *previous, word_pair words)
{
    const word_pair differences = words - *previous;
    const word_pair numbers = differences << 1 ^ -(differences >> 63); /* zigzag */
    const word_pair sizes = sizes_of(numbers);
    const uint64_t first = htole64(numbers[0]);
    const uint64_t second = htole64(numbers[1]);
    *previous = words;
    *sizes_out = (char)(sizes[0] + sizes[1] * 16);
    memcpy(out, &first, sizeof first);
    memcpy(out + sizes[0], &second, sizeof second);
    return out + sizes[0] + sizes[1];
}

/* Codes `record` against `previous`, which becomes a copy of it. Returns the end of the code. */
static inline char *put_record(char *out, record_word *previous, const record_word *record,
                               size_t width)
{
    char *sizes = out;
    word_pair *before = (word_pair *)previous;
    out += pairs_in(width);
    for (size_t pair = 0; pair < width / 2; pair++)
        out = put_pair(out, sizes++, before++, ((const word_pair *)record)[pair]);
    return width % 2 ? put_pair(out, sizes, before, (word_pair){record[width - 1]}) : out;
}

static inline uint64_t take_number(const char **in, unsigned size)
{
    /* Even a scratch file that was damaged must not lead past LONGEST_CODED_RECORD. */
    static const uint8_t steps[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    static const uint64_t masks[16] = {0,          0xff,         0xffff,         0xffffff,
                                       0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                       UINT64_MAX};
    uint64_t coded;
    memcpy(&coded, *in, sizeof coded);
    *in += steps[size];
    return le64toh(coded) & masks[size];
}

/* Turns `record` into the one that follows it. Returns the end of the code. */
static inline const char *take_record(const char *in, record_word *record, size_t width)
{
    const uint8_t *sizes = (const uint8_t *)in;
    in += pairs_in(width);
    for (size_t pair = 0; pair < pairs_in(width); pair++) {
        const unsigned both = sizes[pair];
        const uint64_t first = take_number(&in, both % 16);
        const word_pair numbers = {first, take_number(&in, both / 16)};
        ((word_pair *)record)[pair] += numbers >> 1 ^ -(numbers & 1);
    }
    return in;
}

#endif
