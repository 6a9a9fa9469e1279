#include "collect/runtime/trace/treap.h"

#include "base/hash.h"

/* A parent outranks its children, which keeps the tree shallow whatever the order of arrival. */
static uint64_t rank_of(const struct stretch *stretch)
{
    return hash_word(0, stretch->start);
}

struct neighbours treap_around(struct stretch *root, uint64_t address)
{
    struct neighbours found = {NULL, NULL};
    while (root) {
        const bool is_below = root->start <= address;
        *(is_below ? &found.below : &found.above) = root;
        root = is_below ? root->above : root->below;
    }
    return found;
}

static struct stretch **link_toward(struct stretch *parent, uint64_t address)
{
    return address < parent->start ? &parent->below : &parent->above;
}

void treap_insert(struct stretch **root, struct stretch *stretch)
{
    const uint64_t rank = rank_of(stretch);
    while (*root && rank_of(*root) > rank)
        root = link_toward(*root, stretch->start);

    /* What stood here is split between its two sides. */
    struct stretch **below = &stretch->below;
    struct stretch **above = &stretch->above;
    for (struct stretch *rest = *root; rest;) {
        if (rest->start < stretch->start) {
            *below = rest;
            below = &rest->above;
            rest = rest->above;
        } else {
            *above = rest;
            above = &rest->below;
            rest = rest->below;
        }
    }
    *below = *above = NULL;
    *root = stretch;
}

void treap_remove(struct stretch **root, struct stretch *stretch)
{
    while (*root != stretch)
        root = link_toward(*root, stretch->start);
    struct stretch *below = stretch->below;
    struct stretch *above = stretch->above;
    while (below && above) {
        if (rank_of(below) > rank_of(above)) {
            *root = below;
            root = &below->above;
            below = below->above;
        } else {
            *root = above;
            root = &above->below;
            above = above->below;
        }
    }
    *root = below ? below : above;
}
