/*
 * Counter placement after Ball and Larus. In a closed graph, one with an edge from the exit to the
 * entry, as much leaves each node as enters it. So the counts of the edges outside a spanning tree
 * give all the others, and the heaviest tree leaves the counters where they run least.
 */
#ifndef BASE_GRAPH_SPANNING_H
#define BASE_GRAPH_SPANNING_H

#include "base/graph/graph.h"

/*
 * A guess at how often each edge runs for one entry: a loop runs ten times, its exits share what
 * entered it, and the other ways of a branch share the rest equally. Edges that are `rare` (which
 * may be NULL) get a thousandth of a share. Returns a weight for each edge; the caller frees it.
 */
double *cfg_estimate_weights(const struct cfg *graph, const bool *rare);

/*
 * Whether each edge is in a spanning forest of greatest weight, directions aside; the caller frees
 * it. Of equal edges the earlier is taken. An edge that cannot hold a counter weighs INFINITY, and
 * is left out only if such edges form a cycle.
 */
bool *cfg_spanning_tree(const struct cfg *graph, const double *weights);

/*
 * Fills in `counts` for the edges `in_tree` from those of the others, modulo 2^64. False if the
 * former hold a cycle, and so are not determined.
 */
bool cfg_solve_counts(const struct cfg *graph, const bool *in_tree, uint64_t *counts);

/* How often a node ran: the sum over the edges that enter it. */
uint64_t cfg_node_count(const struct cfg *graph, const uint64_t *counts, uint32_t node);

#endif
