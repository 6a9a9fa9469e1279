/* Control-flow graphs of numbered nodes and edges. Parallel edges and self-loops are allowed. */
#ifndef BASE_GRAPH_GRAPH_H
#define BASE_GRAPH_GRAPH_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

/* No node, edge or loop. */
#define CFG_NONE UINT32_MAX

struct cfg_edge {
    uint32_t from;
    uint32_t to;
};

/* Each list holds edge numbers, in the order in which the edges were added. */
struct cfg_node {
    VEC(uint32_t) out;
    VEC(uint32_t) in;
};

/* A zeroed one is empty. Nodes and edges are numbered from 0, and node 0 is the entry. */
struct cfg {
    VEC(struct cfg_node) nodes;
    VEC(struct cfg_edge) edges;
};

/* Each returns the new number. An edge adds the nodes up to its ends where they are missing. */
uint32_t cfg_add_node(struct cfg *graph);
uint32_t cfg_add_edge(struct cfg *graph, uint32_t from, uint32_t to);

void cfg_free(struct cfg *graph);

/* The reachable nodes in reverse postorder. Only edges that close a cycle lead to a lower rank. */
struct cfg_order {
    uint32_t count;
    uint32_t *nodes;
    uint32_t *rank; /* by node: its place in `nodes`, or CFG_NONE if it is not reached */
};

/* Successors keep the order of their edges where possible, which follows the source text. */
struct cfg_order cfg_order_of(const struct cfg *graph);

void cfg_order_free(struct cfg_order *order);

#endif
