/* Fast hashes for tables in memory. They are never stored, so they may change. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/slice.h"

/* Mixes `word` into `hash`. For a given `hash`, different words give different results. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ (hash >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ (hash >> 29);
}

/* Fibonacci hashing, for the hottest tables: the top 64 - `shift` bits of one product. */
static inline size_t hash_index(uint64_t key, unsigned shift)
{
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> shift);
}

/* The last 1 to 8 bytes of a slice, by loads that may overlap: a loop would be mispredicted. */
static inline uint64_t hash_tail(struct slice slice)
{
    const uint8_t *bytes = (const uint8_t *)slice.data;
    uint64_t word;
    uint32_t halves[2];
    if (slice.length >= sizeof word) {
        memcpy(&word, bytes + slice.length - sizeof word, sizeof word);
        return word;
    }
    if (slice.length < sizeof halves[0])
        return bytes[0] | (uint64_t)bytes[slice.length / 2] << 8 |
               (uint64_t)bytes[slice.length - 1] << 16;
    memcpy(&halves[0], bytes, sizeof halves[0]);
    memcpy(&halves[1], bytes + slice.length - sizeof halves[1], sizeof halves[1]);
    return (uint64_t)halves[0] << 32 | halves[1];
}

static inline uint64_t hash_slice(uint64_t hash, struct slice slice)
{
    hash ^= slice.length * UINT64_C(0xd6e8feb86659fd93);
    uint64_t word;
    for (size_t at = 0; at + sizeof word < slice.length; at += sizeof word) {
        memcpy(&word, slice.data + at, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash_word(hash, slice.length ? hash_tail(slice) : 0);
}

#endif
