#include "collect/runtime/trace/treap.h"

#include "base/hash.h"

/* A parent's priority is above its children's, which keeps the tree balanced in any order. */
static uint64_t priority_of(const struct treap_node *node)
{
    return hash_word(0, node->start);
}

struct neighbours treap_around(struct treap_node *root, uint64_t address)
{
    struct neighbours found = {NULL, NULL};
    while (root) {
        const bool is_below = root->start <= address;
        *(is_below ? &found.below : &found.above) = root;
        root = is_below ? root->above : root->below;
    }
    return found;
}

static struct treap_node **link_toward(struct treap_node *parent, uint64_t address)
{
    return address < parent->start ? &parent->below : &parent->above;
}

void treap_insert(struct treap_node **root, struct treap_node *node)
{
    const uint64_t priority = priority_of(node);
    while (*root && priority_of(*root) > priority)
        root = link_toward(*root, node->start);

    /* Split the displaced subtree between the new node's two sides. */
    struct treap_node **below = &node->below;
    struct treap_node **above = &node->above;
    for (struct treap_node *rest = *root; rest;) {
        if (rest->start < node->start) {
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
    *root = node;
}

void treap_remove(struct treap_node **root, struct treap_node *node)
{
    while (*root != node)
        root = link_toward(*root, node->start);
    struct treap_node *below = node->below;
    struct treap_node *above = node->above;
    while (below && above) {
        if (priority_of(below) > priority_of(above)) {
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
