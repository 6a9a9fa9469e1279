#include "import/spool/spool.h"

#include <stdlib.h>

#include "base/vec.h"
#include "base/worker.h"
#include "tests/support/test.h"

struct entry {
    struct spool_key key;
    uint64_t arrival;
    uint64_t payload;
    uint64_t unchanging; /* and the width is odd */
};

static int compare_entries(const void *a, const void *b)
{
    const struct entry *left = a;
    const struct entry *right = b;
    if (left->key.group != right->key.group)
        return COMPARE(left->key.group, right->key.group);
    return left->key.time != right->key.time ? COMPARE(left->key.time, right->key.time)
                                             : COMPARE(left->arrival, right->arrival);
}

enum shape {
    AT_RANDOM,
    IN_ORDER,
    SOME_LATE,
    HASHED_GROUPS
};

/* Budgets for one sorted run of each kind, for a few, and for more than are merged at once. */
static const struct {
    enum shape shape;
    unsigned budget;
    unsigned threads;
} cases[] = {
    {AT_RANDOM, 8 << 20},    {AT_RANDOM, 100 << 10},   {AT_RANDOM, 1 << 10},
    {IN_ORDER, 8 << 20},     {IN_ORDER, 100 << 10},    {SOME_LATE, 8 << 20},
    {SOME_LATE, 4 << 10},    {HASHED_GROUPS, 1 << 20}, {AT_RANDOM, 100 << 10, 1},
    {SOME_LATE, 8 << 20, 3},
};

static struct entry make_entry(enum shape shape, size_t at, uint64_t *state)
{
    struct entry entry = {{.group = next_random(state) % 5, .time = at / 7}, .arrival = at};
    if (shape == AT_RANDOM)
        entry.key.time = next_random(state) % 2000;
    if (shape == AT_RANDOM && at % 1000 == 0)
        entry.key.group = UINT64_MAX;
    if (shape == SOME_LATE && next_random(state) % 3 == 0)
        entry.key.time -= next_random(state) % (entry.key.time + 1) % 9;
    if (shape == HASHED_GROUPS)
        entry.key.group = next_random(state) % 999 * UINT64_C(0x9e3779b97f4a7c15);
    /* Differences of every length, or, in order, records so alike that they are compressed. */
    if (shape == IN_ORDER)
        entry.key.group = at % 2;
    else
        entry.payload = (next_random(state) << 33 | next_random(state)) >> next_random(state) % 64;
    return entry;
}

TABLE_TEST(sorts_as_qsort_does_and_keeps_ties_in_order, cases)
{
    enum {
        COUNT = 100000
    };
    struct entry *entries = keep(NEW_ARRAY(struct entry, COUNT));
    struct error error = {0};
    workers_allow(cases[row].threads);
    struct spool *spool = spool_create(sizeof(struct entry), cases[row].budget, &error);
    uint64_t state = 7;
    for (size_t at = 0; at < COUNT; at++) {
        entries[at] = make_entry(cases[row].shape, at, &state);
        spool_add(spool, &entries[at].key);
    }
    qsort(entries, COUNT, sizeof *entries, compare_entries);

    struct entry entry;
    size_t count = 0;
    while (spool_next(spool, &entry.key) && memcmp(&entry, &entries[count], sizeof entry) == 0)
        count++;
    ck_assert_uint_eq(count, COUNT);
    ck_assert(!error.failed);
    spool_close(spool);
    workers_allow(0);
}
