/*
 * Records are large and far apart, so the first 64 bits that vary among their keys are sorted
 * beside their indexes instead: by radix, and then where that leaves ties, by merging.
 */
#include "import/spool/order.h"

#include "base/alloc.h"
#include "base/vec.h"

enum {
    GROUP_WORD = 0,
    TIME_WORD = 1,
    DIGIT_BITS = 11,
    MOST_DIGITS = 3,
    LONGEST_INSERTION = 12
};

struct entry {
    uint64_t leading;
    size_t index;
};

struct sorting {
    const record_word *records;
    size_t width;
    struct entry *spare;
};

static const record_word *record_at(const struct sorting *sorting, size_t index)
{
    return sorting->records + index * sorting->width;
}

static inline bool is_before(const struct sorting *sorting, struct entry left, struct entry right)
{
    if (left.leading != right.leading)
        return left.leading < right.leading;
    return compare_keys(record_at(sorting, left.index), record_at(sorting, right.index)) < 0;
}

static void insertion_sort(const struct sorting *sorting, struct entry *entries, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        const struct entry entry = entries[next];
        size_t at = next;
        for (; at > 0 && is_before(sorting, entry, entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* Stable, and nearly linear where few entries are far from their place. */
static void merge_sort(const struct sorting *sorting, struct entry *entries, size_t count)
{
    if (count <= LONGEST_INSERTION) {
        insertion_sort(sorting, entries, count);
        return;
    }
    const size_t half = count / 2;
    merge_sort(sorting, entries, half);
    merge_sort(sorting, entries + half, count - half);

    /* The front of the first half stays where it is, as does the back of the second. */
    size_t out = half;
    while (out > 0 && is_before(sorting, entries[half], entries[out - 1]))
        out--;
    const size_t moved = half - out;
    memcpy(sorting->spare, entries + out, moved * sizeof *entries);
    for (size_t left = 0, right = half; left < moved; out++) {
        if (right < count && is_before(sorting, entries[right], sorting->spare[left]))
            entries[out] = entries[right++];
        else
            entries[out] = sorting->spare[left++];
    }
}

static int bits_in(uint64_t number)
{
    return 64 - __builtin_clzll(number | 1);
}

/* Leads each entry with the bits of group and time that vary. Returns their number. */
static int fill_entries(const struct sorting *sorting, struct entry *entries, uint32_t count)
{
    uint64_t highest_group = 0;
    uint64_t earliest = UINT64_MAX;
    uint64_t latest = 0;
    for (size_t at = 0; at < count; at++) {
        const record_word *record = record_at(sorting, at);
        highest_group = MAX(highest_group, record[GROUP_WORD]);
        earliest = MIN(earliest, record[TIME_WORD]);
        latest = MAX(latest, record[TIME_WORD]);
    }
    const int group_bits = bits_in(highest_group);
    const int time_bits = bits_in(latest - earliest);
    for (size_t at = 0; at < count; at++) {
        const record_word *record = record_at(sorting, at);
        const uint64_t time = (record[TIME_WORD] - earliest) << (64 - time_bits);
        entries[at] = (struct entry){
            record[GROUP_WORD] << (64 - group_bits) | time >> 1 >> (group_bits - 1), at};
    }
    return group_bits + time_bits;
}

/* One stable pass of the radix sort, by the digit whose lowest bit is `shift`. */
static void distribute(const struct entry *from, struct entry *to, uint32_t count, int shift)
{
    enum {
        DIGITS = 1 << DIGIT_BITS
    };
    uint32_t starts[DIGITS + 1] = {0};
    for (size_t at = 0; at < count; at++)
        starts[(from[at].leading >> shift) % DIGITS + 1]++;
    for (size_t digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t at = 0; at < count; at++)
        to[starts[(from[at].leading >> shift) % DIGITS]++] = from[at];
}

uint32_t *order_of_records(const record_word *records, size_t width, uint32_t count)
{
    struct sorting sorting = {records, width, alloc_resize(NULL, count, sizeof(struct entry))};
    struct entry *entries = alloc_resize(NULL, count, sizeof *entries);
    const int bits = fill_entries(&sorting, entries, count);
    const int lowest = 64 - MIN((bits + DIGIT_BITS - 1) / DIGIT_BITS, MOST_DIGITS) * DIGIT_BITS;
    for (int shift = lowest; shift < 64; shift += DIGIT_BITS) {
        struct entry *distributed = sorting.spare;
        distribute(entries, distributed, count, shift);
        sorting.spare = entries;
        entries = distributed;
    }
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && entries[end].leading >> lowest == entries[first].leading >> lowest)
            end++;
        if (end - first > 1)
            merge_sort(&sorting, entries + first, end - first);
    }

    uint32_t *order = alloc_resize(sorting.spare, count, sizeof *order);
    for (size_t at = 0; at < count; at++)
        order[at] = (uint32_t)entries[at].index;
    free(entries);
    return order;
}
