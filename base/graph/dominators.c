/* The iterative method of Cooper, Harvey and Kennedy, which converges quickly on real code. */
#include "base/graph/dominators.h"

#include "base/alloc.h"

static uint32_t common_dominator(const struct cfg_dominators *dominators, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (dominators->order.rank[a] > dominators->order.rank[b])
            a = dominators->parent[a];
        else
            b = dominators->parent[b];
    }
    return a;
}

/* The nearest common dominator of the predecessors of `node` that are in the tree so far. */
static uint32_t above_predecessors(const struct cfg *graph, const struct cfg_dominators *dominators,
                                   uint32_t node)
{
    uint32_t common = CFG_NONE;
    vec_each (const uint32_t, edge, &graph->nodes.items[node].in) {
        const uint32_t before = graph->edges.items[*edge].from;
        if (dominators->parent[before] == CFG_NONE && dominators->order.rank[before] != 0)
            continue;
        common = common == CFG_NONE ? before : common_dominator(dominators, common, before);
    }
    return common;
}

/* Numbers the tree so that each subtree is a range. Parents precede children in the order. */
static void number_subtrees(struct cfg_dominators *dominators, size_t node_count)
{
    const struct cfg_order *order = &dominators->order;
    for (uint32_t rank = order->count; rank-- > 0;) {
        const uint32_t node = order->nodes[rank];
        dominators->size[node]++;
        if (rank > 0)
            dominators->size[dominators->parent[node]] += dominators->size[node];
    }
    uint32_t *taken = NEW_ARRAY(uint32_t, node_count);
    for (uint32_t rank = 1; rank < order->count; rank++) {
        const uint32_t node = order->nodes[rank];
        const uint32_t parent = dominators->parent[node];
        dominators->first[node] = dominators->first[parent] + 1 + taken[parent];
        taken[parent] += dominators->size[node];
    }
    free(taken);
}

struct cfg_dominators cfg_dominators_of(const struct cfg *graph)
{
    const size_t node_count = graph->nodes.count;
    struct cfg_dominators dominators = {
        .order = cfg_order_of(graph),
        .parent = NEW_ARRAY(uint32_t, node_count),
        .first = NEW_ARRAY(uint32_t, node_count),
        .size = NEW_ARRAY(uint32_t, node_count),
    };
    for (size_t node = 0; node < node_count; node++)
        dominators.parent[node] = CFG_NONE;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rank = 1; rank < dominators.order.count; rank++) {
            const uint32_t node = dominators.order.nodes[rank];
            const uint32_t parent = above_predecessors(graph, &dominators, node);
            changed |= parent != dominators.parent[node];
            dominators.parent[node] = parent;
        }
    }
    number_subtrees(&dominators, node_count);
    return dominators;
}

bool cfg_dominates(const struct cfg_dominators *dominators, uint32_t above, uint32_t below)
{
    return dominators->size[below] > 0 &&
           dominators->first[below] - dominators->first[above] < dominators->size[above];
}

void cfg_dominators_free(struct cfg_dominators *dominators)
{
    cfg_order_free(&dominators->order);
    free(dominators->parent);
    free(dominators->first);
    free(dominators->size);
    *dominators = (struct cfg_dominators){0};
}
