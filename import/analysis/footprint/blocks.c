#include "import/analysis/footprint/blocks.h"

#include <search.h>

#include "base/alloc.h"
#include "base/error.h"

/* Blocks that overlap compare equal, which turns a search into a test for containment. */
static int compare_ranges(const void *a, const void *b)
{
    const struct block *left = a;
    const struct block *right = b;
    if (left->address < right->address)
        return right->address - left->address < left->life.size ? 0 : -1;
    return left->address - right->address < right->life.size ? 0 : 1;
}

struct block *blocks_add(struct blocks *blocks, uint64_t key, uint64_t size, bool searchable)
{
    /* Not calloc(): in glibc it bypasses the tcache. */
    struct block *block = alloc_resize(NULL, 1, sizeof *block);
    *block = (struct block){.address = key, .life.size = size};
    if (blocks->free_slots.count) {
        block->slot = blocks->free_slots.items[--blocks->free_slots.count];
        blocks->slots.items[block->slot - 1] = block;
    } else {
        vec_push(&blocks->slots, block);
        block->slot = (uint32_t)blocks->slots.count;
    }
    block->older = (uint32_t)map_get(&blocks->slot_of_key, key);
    map_set(&blocks->slot_of_key, key, block->slot);

    block->in_tree = searchable && size > 0;
    if (block->in_tree && !tsearch(block, &blocks->tree, compare_ranges))
        fatal("out of memory for the live allocations");
    return block;
}

struct block *blocks_find(const struct blocks *blocks, uint64_t key)
{
    const uint64_t slot = map_get(&blocks->slot_of_key, key);
    return slot ? blocks->slots.items[slot - 1] : NULL;
}

struct block *blocks_overlapping(const struct blocks *blocks, uint64_t address, uint64_t size)
{
    if (!blocks->tree || size == 0)
        return NULL;
    struct block probe; /* Only these two members are compared, and this path is hot. */
    probe.address = address;
    probe.life.size = size;
    struct block *const *found = tfind(&probe, &blocks->tree, compare_ranges);
    return found ? *found : NULL;
}

void blocks_remove(struct blocks *blocks, struct block *block)
{
    if (block->in_tree)
        tdelete(block, &blocks->tree, compare_ranges);
    map_set(&blocks->slot_of_key, block->address, block->older);
    blocks->slots.items[block->slot - 1] = NULL;
    vec_push(&blocks->free_slots, block->slot);
    free(block);
}

void blocks_free(struct blocks *blocks)
{
    vec_each (struct block *, slot, &blocks->slots) {
        if (*slot && (*slot)->in_tree)
            tdelete(*slot, &blocks->tree, compare_ranges);
        free(*slot);
    }
    vec_free(&blocks->slots);
    vec_free(&blocks->free_slots);
    map_free(&blocks->slot_of_key);
}
