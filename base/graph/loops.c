#include "base/graph/loops.h"

#include "base/alloc.h"

/* Adds the loop of `header`, if it has back edges, and detects irreducible cycles. */
static void find_loop(struct cfg_nest *nest, const struct cfg *graph,
                      const struct cfg_dominators *dominators, uint32_t header)
{
    struct cfg_loop loop = {.header = header, .parent = nest->loop_of[header], .depth = 1};
    vec_each (const uint32_t, edge, &graph->nodes.items[header].in) {
        const uint32_t from = graph->edges.items[*edge].from;
        const uint32_t rank = dominators->order.rank[from];
        if (cfg_dominates(dominators, header, from)) {
            vec_push(&loop.back_edges, *edge);
        } else if (rank != CFG_NONE) {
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
static void claim_body(struct cfg_nest *nest, const struct cfg *graph,
                       const struct cfg_dominators *dominators)
{
    const uint32_t number = (uint32_t)nest->loops.count - 1;
    const struct cfg_loop *loop = vec_last(&nest->loops);
    VEC(uint32_t) pending = {0};
    nest->loop_of[loop->header] = number;
    vec_each (const uint32_t, edge, &loop->back_edges)
        vec_push(&pending, *edge);
    while (pending.count > 0) {
        const uint32_t node = graph->edges.items[pending.items[--pending.count]].from;
        if (nest->loop_of[node] == number || dominators->order.rank[node] == CFG_NONE)
            continue;
        nest->loop_of[node] = number;
        vec_each (const uint32_t, edge, &graph->nodes.items[node].in)
            vec_push(&pending, *edge);
    }
    vec_free(&pending);
}

/* Adds `node` to each loop around it, and its edges to the exits of the loops that they leave. */
static void list_node(struct cfg_nest *nest, const struct cfg *graph, uint32_t node)
{
    struct cfg_loop *loops = nest->loops.items;
    for (uint32_t loop = nest->loop_of[node]; loop < nest->loops.count; loop = loops[loop].parent)
        vec_push(&loops[loop].nodes, node);
    vec_each (const uint32_t, edge, &graph->nodes.items[node].out) {
        const uint32_t to = graph->edges.items[*edge].to;
        for (uint32_t loop = nest->loop_of[node];
             loop < nest->loops.count && !cfg_loop_holds(nest, loop, to); loop = loops[loop].parent)
            vec_push(&loops[loop].exits, *edge);
    }
}

struct cfg_nest cfg_nest_of(const struct cfg *graph, const struct cfg_dominators *dominators)
{
    const struct cfg_order *order = &dominators->order;
    struct cfg_nest nest = {.loop_of = NEW_ARRAY(uint32_t, graph->nodes.count)};
    for (size_t node = 0; node < graph->nodes.count; node++)
        nest.loop_of[node] = CFG_NONE;
    /* Outer loops come first, so each node ends up assigned to its innermost loop. */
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

bool cfg_loop_encloses(const struct cfg_nest *nest, uint32_t outer, uint32_t inner)
{
    while (inner != outer && inner != CFG_NONE)
        inner = nest->loops.items[inner].parent;
    return inner == outer;
}

bool cfg_loop_holds(const struct cfg_nest *nest, uint32_t loop, uint32_t node)
{
    return cfg_loop_encloses(nest, loop, nest->loop_of[node]);
}

uint32_t cfg_loop_headed_by(const struct cfg_nest *nest, uint32_t node)
{
    const uint32_t loop = nest->loop_of[node];
    return loop != CFG_NONE && nest->loops.items[loop].header == node ? loop : CFG_NONE;
}

bool cfg_in_every_iteration(const struct cfg *graph, const struct cfg_dominators *dominators,
                            const struct cfg_loop *loop, uint32_t node)
{
    vec_each (const uint32_t, edge, &loop->back_edges)
        if (!cfg_dominates(dominators, node, graph->edges.items[*edge].from))
            return false;
    return cfg_dominates(dominators, loop->header, node);
}

void cfg_nest_free(struct cfg_nest *nest)
{
    vec_each (struct cfg_loop, loop, &nest->loops) {
        vec_free(&loop->nodes);
        vec_free(&loop->entries);
        vec_free(&loop->back_edges);
        vec_free(&loop->exits);
    }
    vec_free(&nest->loops);
    free(nest->loop_of);
    *nest = (struct cfg_nest){0};
}
