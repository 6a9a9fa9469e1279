/* Dominator trees: A dominates B if every path from the entry to B passes through A. */
#ifndef BASE_GRAPH_DOMINATORS_H
#define BASE_GRAPH_DOMINATORS_H

#include "base/graph/graph.h"

struct cfg_dominators {
    struct cfg_order order;
    uint32_t *parent; /* by node: its immediate dominator; CFG_NONE if it has none */
    uint32_t *first;  /* by node: where its subtree starts in a preorder of the tree */
    uint32_t *size;   /* by node: how many it dominates, itself included; 0 if it is not reached */
};

struct cfg_dominators cfg_dominators_of(const struct cfg *graph);

/* A node dominates itself. False if the entry does not reach both. */
bool cfg_dominates(const struct cfg_dominators *dominators, uint32_t above, uint32_t below);

void cfg_dominators_free(struct cfg_dominators *dominators);

#endif
