#include "base/graph/loops.h"

#include "base/alloc.h"

/* Adds the loop that `header` heads, if it heads one, and notes cycles that nothing heads. */
static void find_loop(struct flow_nest *nest, const struct flow_graph *graph,
                      const struct flow_dominators *dominators, uint32_t header)
{
    struct flow_loop loop = {.header = header, .parent = nest->loop_of[header], .depth = 1};
    vec_each (const uint32_t, edge, &graph->nodes.items[header].in) {
        const uint32_t from = graph->edges.items[*edge].from;
        const uint32_t rank = dominators->order.rank[from];
        if (flow_dominates(dominators, header, from)) {
            vec_push(&loop.back_edges, *edge);
        } else if (rank != FLOW_NONE) {
            vec_push(&loop.entries, *edge);
            nest->irreducible |= rank > dominators->order.rank[header];
        }
    }
    if (loop.back_edges.count == 0) {
        vec_free(&loop.entries);
        return;
    }
    if (loop.parent < nest->loops.count)
        loop.depth += nest->loops.items[loop.parent].depth;
    vec_push(&nest->loops, loop);
}

/* Gives the newest loop every node that reaches a back edge without passing the header. */
static void claim_body(struct flow_nest *nest, const struct flow_graph *graph,
                       const struct flow_dominators *dominators)
{
    const uint32_t number = (uint32_t)nest->loops.count - 1;
    const struct flow_loop *loop = vec_last(&nest->loops);
    VEC(uint32_t) pending = {0};
    nest->loop_of[loop->header] = number;
    vec_each (const uint32_t, edge, &loop->back_edges)
        vec_push(&pending, *edge);
    while (pending.count > 0) {
        const uint32_t node = graph->edges.items[pending.items[--pending.count]].from;
        if (nest->loop_of[node] == number || dominators->order.rank[node] == FLOW_NONE)
            continue;
        nest->loop_of[node] = number;
        vec_each (const uint32_t, edge, &graph->nodes.items[node].in)
            vec_push(&pending, *edge);
    }
    vec_free(&pending);
}

/* Enters `node`, and those of its edges that are exits, in each loop around it. */
static void list_node(struct flow_nest *nest, const struct flow_graph *graph, uint32_t node)
{
    for (uint32_t number = nest->loop_of[node]; number < nest->loops.count;) {
        struct flow_loop *loop = &nest->loops.items[number];
        vec_push(&loop->nodes, node);
        vec_each (const uint32_t, edge, &graph->nodes.items[node].out)
            if (!flow_loop_holds(nest, number, graph->edges.items[*edge].to))
                vec_push(&loop->exits, *edge);
        number = loop->parent;
    }
}

struct flow_nest flow_nest_of(const struct flow_graph *graph,
                              const struct flow_dominators *dominators)
{
    const struct flow_order *order = &dominators->order;
    struct flow_nest nest = {.loop_of = NEW_ARRAY(uint32_t, graph->nodes.count)};
    for (size_t node = 0; node < graph->nodes.count; node++)
        nest.loop_of[node] = FLOW_NONE;
    /* Outer loops come first, so each node is left with the innermost that claims it. */
    for (uint32_t rank = 0; rank < order->count; rank++) {
        const size_t known = nest.loops.count;
        find_loop(&nest, graph, dominators, order->nodes[rank]);
        if (nest.loops.count > known)
            claim_body(&nest, graph, dominators);
    }
    for (uint32_t rank = 0; rank < order->count; rank++)
        list_node(&nest, graph, order->nodes[rank]);
    return nest;
}

bool flow_loop_encloses(const struct flow_nest *nest, uint32_t outer, uint32_t inner)
{
    while (inner != outer && inner != FLOW_NONE)
        inner = nest->loops.items[inner].parent;
    return inner == outer;
}

bool flow_loop_holds(const struct flow_nest *nest, uint32_t loop, uint32_t node)
{
    return flow_loop_encloses(nest, loop, nest->loop_of[node]);
}

uint32_t flow_loop_headed_by(const struct flow_nest *nest, uint32_t node)
{
    const uint32_t loop = nest->loop_of[node];
    return loop != FLOW_NONE && nest->loops.items[loop].header == node ? loop : FLOW_NONE;
}

bool flow_in_every_iteration(const struct flow_graph *graph,
                             const struct flow_dominators *dominators, const struct flow_loop *loop,
                             uint32_t node)
{
    vec_each (const uint32_t, edge, &loop->back_edges)
        if (!flow_dominates(dominators, node, graph->edges.items[*edge].from))
            return false;
    return flow_dominates(dominators, loop->header, node);
}

void flow_nest_free(struct flow_nest *nest)
{
    vec_each (struct flow_loop, loop, &nest->loops) {
        vec_free(&loop->nodes);
        vec_free(&loop->entries);
        vec_free(&loop->back_edges);
        vec_free(&loop->exits);
    }
    vec_free(&nest->loops);
    free(nest->loop_of);
    *nest = (struct flow_nest){0};
}
