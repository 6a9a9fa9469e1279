#include "base/graph/spanning.h"

#include "base/alloc.h"
#include "base/graph/loops.h"

static const double ASSUMED_ITERATIONS = 10;
static const double RARE_SHARE = 0.001;

struct estimate {
    const struct cfg *graph;
    const bool *rare;
    double *weights;
    bool *settled; /* by edge: its weight is final; loop exits are set at the header */
};

static double share_of(const struct estimate *estimate, uint32_t edge)
{
    return estimate->rare && estimate->rare[edge] ? RARE_SHARE : 1;
}

/* Divides `weight` among a list of edges, of which the settled ones keep what they have. */
static void distribute(struct estimate *estimate, const uint32_t *edges, size_t count,
                       double weight)
{
    double left = weight;
    double shares = 0;
    for (size_t at = 0; at < count; at++) {
        if (estimate->settled[edges[at]])
            left -= estimate->weights[edges[at]];
        else
            shares += share_of(estimate, edges[at]);
    }
    left = MAX(left, weight * RARE_SHARE);
    for (size_t at = 0; at < count; at++) {
        if (!estimate->settled[edges[at]])
            estimate->weights[edges[at]] = left * share_of(estimate, edges[at]) / shares;
        estimate->settled[edges[at]] = true;
    }
}

double *cfg_estimate_weights(const struct cfg *graph, const bool *rare)
{
    struct cfg_dominators dominators = cfg_dominators_of(graph);
    struct cfg_nest nest = cfg_nest_of(graph, &dominators);
    struct estimate estimate = {graph, rare, NEW_ARRAY(double, graph->edges.count),
                                NEW_ARRAY(bool, graph->edges.count)};
    for (uint32_t rank = 0; rank < dominators.order.count; rank++) {
        const uint32_t node = dominators.order.nodes[rank];
        const struct cfg_node *lists = &graph->nodes.items[node];
        double weight = rank == 0;
        vec_each (const uint32_t, edge, &lists->in)
            if (dominators.order.rank[graph->edges.items[*edge].from] < rank)
                weight += estimate.weights[*edge];
        const uint32_t headed = cfg_loop_headed_by(&nest, node);
        if (headed != CFG_NONE) {
            const struct cfg_loop *loop = &nest.loops.items[headed];
            distribute(&estimate, loop->exits.items, loop->exits.count, weight);
            weight = MIN(weight * ASSUMED_ITERATIONS, 1e100);
        }
        distribute(&estimate, lists->out.items, lists->out.count, weight);
    }
    free(estimate.settled);
    cfg_nest_free(&nest);
    cfg_dominators_free(&dominators);
    return estimate.weights;
}

struct weighted_edge {
    double weight;
    uint32_t edge;
};

static int heaviest_first(const void *a, const void *b)
{
    const struct weighted_edge *left = a;
    const struct weighted_edge *right = b;
    const int order = COMPARE(right->weight, left->weight);
    return order != 0 ? order : COMPARE(left->edge, right->edge);
}

/* The representative of the union-find set of `node`. */
static uint32_t find_set(uint32_t *parents, uint32_t node)
{
    while (parents[node] != node) {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    return node;
}

/* Kruskal's method. */
bool *cfg_spanning_tree(const struct cfg *graph, const double *weights)
{
    VEC(struct weighted_edge) edges = {0};
    for (uint32_t edge = 0; edge < graph->edges.count; edge++)
        vec_push(&edges, (struct weighted_edge){weights[edge], edge});
    vec_sort(&edges, heaviest_first);

    uint32_t *parents = NEW_ARRAY(uint32_t, graph->nodes.count);
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        parents[node] = node;
    bool *in_tree = NEW_ARRAY(bool, graph->edges.count);
    vec_each (const struct weighted_edge, next, &edges) {
        const uint32_t from = find_set(parents, graph->edges.items[next->edge].from);
        const uint32_t to = find_set(parents, graph->edges.items[next->edge].to);
        in_tree[next->edge] = from != to;
        parents[from] = to;
    }
    free(parents);
    vec_free(&edges);
    return in_tree;
}

struct balance {
    uint64_t surplus;    /* known inflow minus known outflow */
    uint32_t open_count; /* its edges whose counts are not known yet */
    uint32_t open_edges; /* the XOR of their numbers, which identifies the last one left */
};

static void settle(struct balance *balances, struct cfg_edge ends, uint64_t count)
{
    balances[ends.from].surplus -= count;
    balances[ends.to].surplus += count;
}

bool cfg_solve_counts(const struct cfg *graph, const bool *in_tree, uint64_t *counts)
{
    struct balance *balances = NEW_ARRAY(struct balance, graph->nodes.count);
    size_t unsolved = 0;
    for (uint32_t edge = 0; edge < graph->edges.count; edge++) {
        const struct cfg_edge ends = graph->edges.items[edge];
        if (!in_tree[edge]) {
            settle(balances, ends, counts[edge]);
            continue;
        }
        unsolved++;
        balances[ends.from].open_count++;
        balances[ends.from].open_edges ^= edge;
        balances[ends.to].open_count++;
        balances[ends.to].open_edges ^= edge;
    }
    /* Solving a leaf's edge may make a leaf of its other end. */
    for (uint32_t start = 0; start < graph->nodes.count; start++) {
        for (uint32_t leaf = start; balances[leaf].open_count == 1; unsolved--) {
            const uint32_t edge = balances[leaf].open_edges;
            const struct cfg_edge ends = graph->edges.items[edge];
            counts[edge] = ends.from == leaf ? balances[leaf].surplus : 0 - balances[leaf].surplus;
            settle(balances, ends, counts[edge]);
            balances[leaf].open_count = 0;
            leaf = ends.from == leaf ? ends.to : ends.from;
            balances[leaf].open_count--;
            balances[leaf].open_edges ^= edge;
        }
    }
    free(balances);
    return unsolved == 0;
}

uint64_t cfg_node_count(const struct cfg *graph, const uint64_t *counts, uint32_t node)
{
    uint64_t count = 0;
    vec_each (const uint32_t, edge, &graph->nodes.items[node].in)
        count += counts[*edge];
    return count;
}
