#include "import/analysis/footprint/blocks.h"

#include <search.h>

#include "base/alloc.h"
#include "base/error.h"
#include "import/analysis/footprint/cold_blocks.h"

enum {
    MOST_IN_MEMORY = 1 << 17
};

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
    if (!blocks->spares.count) {
        vec_push(&blocks->slots, NULL);
        vec_push(&blocks->spares, NEW(struct block));
        blocks->spares.items[0]->slot = (uint32_t)blocks->slots.count;
    }
    struct block *block = blocks->spares.items[--blocks->spares.count];
    const uint32_t slot = block->slot;
    static const struct block blank; /* Compilers copy this faster than they zero it. */
    *block = blank;
    block->slot = slot;
    blocks->slots.items[slot - 1] = block;
    block->address = key;
    block->life.size = size;
    block->older = (uint32_t)map_set(&blocks->slot_of_key, key, block->slot);

    block->in_tree = searchable && size > 0;
    if (block->in_tree && !tsearch(block, &blocks->tree, compare_ranges))
        fatal("out of memory for the live allocations");
    return block;
}

static int compare_births(const void *a, const void *b)
{
    return COMPARE((*(struct block *const *)a)->life.birth_sequence,
                   (*(struct block *const *)b)->life.birth_sequence);
}

void blocks_spill_if_many(struct blocks *blocks, struct error *error)
{
    if (blocks->slots.count < MOST_IN_MEMORY || blocks->spares.count)
        return;
    struct cold_blocks *cold = blocks->cold ? blocks->cold : cold_blocks_create(error);
    vec_sort(&blocks->slots, compare_births);
    vec_each (struct block *, slot, &blocks->slots)
        cold_blocks_add(cold, *slot);
    blocks->cold = NULL;
    blocks_free(blocks);
    blocks->cold = cold;
}

struct block *blocks_find(struct blocks *blocks, uint64_t key)
{
    const uint64_t slot = map_get(&blocks->slot_of_key, key);
    struct block cold;
    if (slot || !blocks->cold || !cold_blocks_take(blocks->cold, key, &cold))
        return slot ? blocks->slots.items[slot - 1] : NULL;
    struct block *block = blocks_add(blocks, key, cold.life.size, false);
    block->buffer = cold.buffer;
    block->life = cold.life;
    return block;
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
    vec_push(&blocks->spares, block);
}

void blocks_free(struct blocks *blocks)
{
    vec_each (struct block *, slot, &blocks->slots) {
        if (*slot && (*slot)->in_tree)
            tdelete(*slot, &blocks->tree, compare_ranges);
        free(*slot);
    }
    vec_free(&blocks->slots);
    vec_each (struct block *, spare, &blocks->spares)
        free(*spare);
    vec_free(&blocks->spares);
    map_free(&blocks->slot_of_key);
    cold_blocks_close(blocks->cold);
    blocks->cold = NULL;
}
