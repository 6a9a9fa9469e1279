#include "views/data/distribution.h"

#include <stdbool.h>

void distribution_add(struct distribution *distribution, uint64_t value)
{
    map_set(&distribution->counts, value, map_get(&distribution->counts, value) + 1);
    distribution->count++;
}

void distribution_finish(struct distribution *distribution)
{
    for (size_t at = 0; at < distribution->counts.capacity; at++)
        if (distribution->counts.slots[at].value)
            vec_push(&distribution->sorted, distribution->counts.slots[at]);
    map_free(&distribution->counts);
    vec_sort(&distribution->sorted, compare_numbers);
}

struct percentile distribution_locate(const struct distribution *distribution, double percent)
{
    const double place = percent * (double)(distribution->count - 1) / 100;
    const uint64_t rank = (uint64_t)place;
    const struct map_slot *slot = distribution->sorted.items;
    uint64_t through = slot->value;
    while (through <= rank)
        through += (++slot)->value;
    const bool is_last_of_value = rank + 1 == through && through < distribution->count;
    return (struct percentile){slot->key, slot[is_last_of_value].key, place - (double)rank};
}

uint64_t distribution_percentile(const struct distribution *distribution, double percent)
{
    if (!distribution->count)
        return UINT64_MAX;
    const struct percentile at = distribution_locate(distribution, percent);
    return at.below + (uint64_t)((long double)(at.above - at.below) * at.share + 0.5L);
}

void distribution_free(struct distribution *distribution)
{
    map_free(&distribution->counts);
    vec_free(&distribution->sorted);
    distribution->count = 0;
}
