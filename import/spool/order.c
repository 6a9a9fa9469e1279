/* Records are large and far apart, so one word of each key is sorted beside its index instead. */
#include "import/spool/order.h"

#include "base/alloc.h"
#include "base/vec.h"

enum {
    GROUP_WORD = 0,
    TIME_WORD = 1,
    /* Groups below this are ids, few enough to sort by counting. */
    DENSE_GROUPS = 1 << 18,
    LONGEST_INSERTION = 12
};

struct entry {
    uint64_t leading; /* the first word of the key that is not the same for its neighbours */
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

/* A counting sort by group, and then a merge sort of each group by time. */
static void sort_dense(const struct sorting *sorting, struct entry *entries, uint32_t count,
                       size_t groups)
{
    uint32_t *ends = NEW_ARRAY(uint32_t, groups + 1);
    for (size_t at = 0; at < count; at++)
        ends[record_at(sorting, at)[GROUP_WORD] + 1]++;
    for (size_t group = 0; group < groups; group++)
        ends[group + 1] += ends[group];
    for (size_t at = 0; at < count; at++) {
        const record_word *record = record_at(sorting, at);
        entries[ends[record[GROUP_WORD]]++] = (struct entry){record[TIME_WORD], at};
    }
    for (size_t group = 0, start = 0; group < groups; start = ends[group++])
        merge_sort(sorting, entries + start, ends[group] - start);
    free(ends);
}

uint32_t *order_of_records(const record_word *records, size_t width, uint32_t count)
{
    const struct sorting sorting = {records, width, NEW_ARRAY(struct entry, count / 2)};
    struct entry *entries = NEW_ARRAY(struct entry, count);
    uint64_t highest = 0;
    for (size_t at = 0; at < count; at++) {
        entries[at] = (struct entry){record_at(&sorting, at)[GROUP_WORD], at};
        highest = MAX(highest, entries[at].leading);
    }
    if (highest < DENSE_GROUPS)
        sort_dense(&sorting, entries, count, highest + 1);
    else
        merge_sort(&sorting, entries, count);

    uint32_t *order = NEW_ARRAY(uint32_t, count);
    for (size_t at = 0; at < count; at++)
        order[at] = (uint32_t)entries[at].index;
    free(entries);
    free(sorting.spare);
    return order;
}
