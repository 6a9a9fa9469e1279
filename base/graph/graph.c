#include "base/graph/graph.h"

#include "base/alloc.h"

uint32_t cfg_add_node(struct cfg *graph)
{
    vec_push(&graph->nodes, (struct cfg_node){0});
    return (uint32_t)graph->nodes.count - 1;
}

uint32_t cfg_add_edge(struct cfg *graph, uint32_t from, uint32_t to)
{
    const uint32_t edge = (uint32_t)graph->edges.count;
    vec_extend(&graph->nodes, (size_t)MAX(from, to) + 1);
    vec_push(&graph->edges, (struct cfg_edge){from, to});
    vec_push(&graph->nodes.items[from].out, edge);
    vec_push(&graph->nodes.items[to].in, edge);
    return edge;
}

void cfg_free(struct cfg *graph)
{
    vec_each (struct cfg_node, node, &graph->nodes) {
        vec_free(&node->out);
        vec_free(&node->in);
    }
    vec_free(&graph->nodes);
    vec_free(&graph->edges);
}

/* The successor that is `index` places from the last, or CFG_NONE when there are no more. */
static uint32_t successor_from_last(const struct cfg *graph, uint32_t node, size_t index)
{
    const struct cfg_node *lists = &graph->nodes.items[node];
    if (index >= lists->out.count)
        return CFG_NONE;
    return graph->edges.items[lists->out.items[lists->out.count - 1 - index]].to;
}

struct cfg_order cfg_order_of(const struct cfg *graph)
{
    const size_t node_count = graph->nodes.count;
    struct cfg_order order = {
        .nodes = NEW_ARRAY(uint32_t, node_count),
        .rank = NEW_ARRAY(uint32_t, node_count),
    };
    for (size_t node = 0; node < node_count; node++)
        order.rank[node] = CFG_NONE;
    if (node_count == 0)
        return order;

    /* Not recursive: generated code can chain enough basic blocks to overflow the call stack. */
    struct visit {
        uint32_t node;
        uint32_t taken;
    } *path = NEW_ARRAY(struct visit, node_count);
    size_t depth = 0;
    path[depth++] = (struct visit){0, 0};
    order.rank[0] = 0;
    while (depth > 0) {
        struct visit *top = &path[depth - 1];
        const uint32_t next = successor_from_last(graph, top->node, top->taken++);
        if (next == CFG_NONE) {
            order.nodes[order.count++] = top->node;
            depth--;
        } else if (order.rank[next] == CFG_NONE) {
            order.rank[next] = 0;
            path[depth++] = (struct visit){next, 0};
        }
    }
    free(path);

    for (uint32_t at = 0; at < order.count; at++)
        order.rank[order.nodes[at]] = order.count - 1 - at;
    for (uint32_t node = 0; node < node_count; node++)
        if (order.rank[node] != CFG_NONE)
            order.nodes[order.rank[node]] = node;
    return order;
}

void cfg_order_free(struct cfg_order *order)
{
    free(order->nodes);
    free(order->rank);
    *order = (struct cfg_order){0};
}
