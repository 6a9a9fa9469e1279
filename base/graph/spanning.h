/*
 * Counter placement after Ball and Larus. In a closed graph, one with an edge from the exit to the
 * entry, flow is conserved at each node. So the counts of the edges outside a spanning tree give
 * all the others, and a maximum spanning tree puts the counters on the coldest edges.
 */
#ifndef BASE_GRAPH_SPANNING_H
#define BASE_GRAPH_SPANNING_H

#include "base/graph/graph.h"

/*
 * Estimates each edge's frequency per function entry: a loop runs ten times, its exits share its
 * entry frequency, and the other arms of a branch share the rest equally. Edges that are `rare`
 * (which may be NULL) get a thousandth of a share. Returns a weight for each edge; the caller frees
 * it.
 */
double *cfg_estimate_weights(const struct cfg *graph, const bool *rare);

/*
 * Whether each edge is in a maximum spanning forest, ignoring directions; the caller frees it. Of
 * equal edges the earlier is taken. An edge that cannot hold a counter weighs INFINITY, and is left
 * out only if such edges form a cycle.
 */
bool *cfg_spanning_tree(const struct cfg *graph, const double *weights);

/*
 * Fills in `counts` for the edges `in_tree` from those of the others, modulo 2^64. False if the
 * tree edges form a cycle, which leaves their counts undetermined.
 */
bool cfg_solve_counts(const struct cfg *graph, const bool *in_tree, uint64_t *counts);

/* How often a node ran: the sum over the edges that enter it. */
uint64_t cfg_node_count(const struct cfg *graph, const uint64_t *counts, uint32_t node);

#endif
