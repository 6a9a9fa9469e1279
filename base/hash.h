/* Fast hashes for tables in memory. They are never stored, so they may change. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/slice.h"

/* Folds `word` into `hash`. For a given `hash`, different words give different results. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ (hash >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ (hash >> 29);
}

static inline uint64_t hash_slice(uint64_t hash, struct slice slice)
{
    hash = hash_word(hash, slice.length);
    uint64_t word;
    for (; slice.length >= sizeof word; slice = slice_after(slice, sizeof word)) {
        memcpy(&word, slice.data, sizeof word);
        hash = hash_word(hash, word);
    }
    word = 0;
    for (size_t at = 0; at < slice.length; at++)
        word = word << 8 | (uint8_t)slice.data[at];
    return hash_word(hash, word);
}

#endif
