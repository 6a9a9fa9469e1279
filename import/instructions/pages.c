#include "import/instructions/pages.h"

#include <inttypes.h>

#include "base/number.h"

enum {
    PAGE_SHIFT = 12,
    GROUP_PAGES = 64,
    /* A strided walk skips pages, and should still be one region. */
    WIDEST_GAP = 16
};

typedef VEC(uint64_t) page_list;

void pages_touch(struct pages *pages, uint64_t address)
{
    const uint64_t page = address >> PAGE_SHIFT;
    const uint64_t bit = UINT64_C(1) << page % GROUP_PAGES;
    const uint64_t bits = map_get(&pages->bits_of_group, page / GROUP_PAGES);
    if (!(bits & bit))
        map_set(&pages->bits_of_group, page / GROUP_PAGES, bits | bit);
}

static int compare_pages(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static page_list sorted_pages(const struct pages *pages)
{
    page_list list = {0};
    for (size_t at = 0; at < pages->bits_of_group.capacity; at++) {
        const struct map_slot *slot = &pages->bits_of_group.slots[at];
        for (uint64_t bits = slot->value; bits; bits &= bits - 1)
            vec_push(&list, slot->key * GROUP_PAGES + (uint64_t)__builtin_ctzll(bits));
    }
    vec_sort(&list, compare_pages);
    return list;
}

static const struct known_region *
known_region_of(uint64_t page, const struct known_region *known_regions, size_t count)
{
    for (size_t at = 0; at < count; at++)
        if (page >= known_regions[at].start >> PAGE_SHIFT &&
            page << PAGE_SHIFT < known_regions[at].end)
            return &known_regions[at];
    return NULL;
}

void pages_declare(struct pages *pages, struct sink *sink, space_id space,
                   const struct known_region *known_regions, size_t known_region_count)
{
    page_list list = sorted_pages(pages);
    for (size_t first = 0, end = 1; first < list.count; first = end++) {
        const struct known_region *known_region =
            known_region_of(list.items[first], known_regions, known_region_count);
        while (end < list.count &&
               known_region_of(list.items[end], known_regions, known_region_count) ==
                   known_region &&
               (known_region || list.items[end] - list.items[end - 1] <= WIDEST_GAP))
            end++;

        struct sink_region region = {
            .space = space,
            .kind = known_region ? known_region->kind : BUFFER_REGION,
            .minor = known_region != NULL,
            .address = list.items[first] << PAGE_SHIFT,
            .size = (list.items[end - 1] - list.items[first] + 1) << PAGE_SHIFT,
        };
        const struct label name = label_printf("[0x%" PRIx64 "]", region.address);
        region.name = known_region ? known_region->name : sink_string(sink, slice_of(name.text));
        sink_region(sink, &region);
    }
    vec_free(&list);
    map_free(&pages->bits_of_group);
}
