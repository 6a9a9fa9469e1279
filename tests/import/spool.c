#include "import/sink/spool.h"

#include <stdlib.h>

#include "base/vec.h"
#include "tests/support/test.h"

struct entry {
    struct spool_key key;
    uint64_t arrival;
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

/* In memory; in a few runs; and in more runs than are merged at once. */
static const size_t budgets[] = {4 << 20, 100 << 10, 1 << 10};

TABLE_TEST(sorts_as_qsort_does_and_keeps_ties_in_order, budgets)
{
    enum {
        COUNT = 30000
    };
    struct entry *entries = keep(NEW_ARRAY(struct entry, COUNT));
    struct error error = {0};
    struct spool *spool = spool_create(sizeof(struct entry), budgets[row], &error);
    uint64_t state = 7;
    for (size_t at = 0; at < COUNT; at++) {
        const uint64_t group = next_random(&state) % 5;
        entries[at] =
            (struct entry){{at % 1000 ? group : UINT64_MAX, next_random(&state) % 2000, 0, 0}, at};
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
}
