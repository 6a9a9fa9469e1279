/* Dominator trees: A dominates B if every path from the entry to B passes through A. */
#ifndef BASE_GRAPH_DOMINATORS_H
#define BASE_GRAPH_DOMINATORS_H

#include "base/graph/graph.h"

struct flow_dominators {
    struct flow_order order;
    uint32_t *parent; /* by node: its nearest dominator; FLOW_NONE if it has none */
    uint32_t *first;  /* by node: where its subtree starts in a preorder of the tree */
    uint32_t *size;   /* by node: how many it dominates, itself included; 0 if it is not reached */
};

struct flow_dominators flow_dominators_of(const struct flow_graph *graph);

/* A node dominates itself. False if the entry does not reach both. */
bool flow_dominates(const struct flow_dominators *dominators, uint32_t above, uint32_t below);

void flow_dominators_free(struct flow_dominators *dominators);

#endif
