/* Dominator trees: A dominates B if every path from the root to B passes through A. */
#ifndef COLLECT_FLOW_DOMINATORS_H
#define COLLECT_FLOW_DOMINATORS_H

#include "collect/flow/graph.h"

struct flow_dominators {
    struct flow_order order;
    uint32_t *parent; /* by node: its nearest dominator; FLOW_NONE for the root and the unreached */
    uint32_t *first;  /* by node: where its subtree starts in a preorder of the tree */
    uint32_t *size;   /* by node: how many it dominates, itself included; 0 if it is not reached */
};

/* Backward from the exit, the result holds post-dominators. */
struct flow_dominators flow_dominators_from(const struct flow_graph *graph, uint32_t root,
                                            enum flow_direction direction);

/* A node dominates itself. False if the root does not reach both. */
bool flow_dominates(const struct flow_dominators *dominators, uint32_t above, uint32_t below);

/* The nearest node that dominates both, which the root must reach. */
uint32_t flow_common_dominator(const struct flow_dominators *dominators, uint32_t a, uint32_t b);

/*
 * The dominance frontiers of a forward tree, as a graph on the same nodes: an edge leads from each
 * node to every join where a value that it defines needs a phi. The caller frees it.
 */
struct flow_graph flow_frontiers(const struct flow_graph *graph,
                                 const struct flow_dominators *dominators);

void flow_dominators_free(struct flow_dominators *dominators);

#endif
