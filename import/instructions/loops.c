/*
 * Finds natural loops in the control-flow graph of executed instructions. A backward branch alone
 * proves nothing, since compilers move unlikely code to the end of a function and jump back from
 * it. Node 0 serves as a root above all function entries.
 */
#include "base/graph/loops.h"

#include "base/alloc.h"
#include "import/instructions/state.h"

static struct cfg build_graph(const struct code *code)
{
    struct cfg graph = {0};
    vec_extend(&graph.nodes, code->nodes.count);
    for (node_id id = 1; id < code->nodes.count; id++)
        if (code->nodes.items[id].is_entry)
            cfg_add_edge(&graph, 0, id);
    vec_each (const struct cfg_edge, edge, &code->edges) {
        const struct node *to = &code->nodes.items[edge->to];
        if (!modules_jump_leaves(&code->nodes.items[edge->from], to))
            cfg_add_edge(&graph, edge->from, edge->to);
        else if (!to->function || to->function == to->address)
            cfg_add_edge(&graph, 0, edge->to); /* A tail call. */
    }
    return graph;
}

static loop_id id_of(uint32_t cfg_loop)
{
    return cfg_loop == CFG_NONE ? 0 : cfg_loop + 1;
}

bool loops_contain(const struct code *code, loop_id outer, loop_id inner)
{
    while (code->loops.items[inner].depth > code->loops.items[outer].depth)
        inner = code->loops.items[inner].parent;
    return inner == outer;
}

static void collect_branches(struct code *code, const struct cfg *graph)
{
    for (node_id node = 1; node < code->nodes.count; node++) {
        const loop_id id = code->nodes.items[node].loop;
        struct loop *loop = &code->loops.items[id];
        vec_each (const uint32_t, edge, &graph->nodes.items[node].out) {
            const node_id next = graph->edges.items[*edge].to;
            const bool repeats = next == loop->header && code->nodes.items[node].jumps;
            if (id && (repeats || !loops_contain(code, id, code->nodes.items[next].loop)))
                vec_push(&loop->branches, node);
        }
    }
}

/*
 * Unoptimised loops test at the top, so their header runs once more than their body. They are
 * recognised by a first basic block that only reads and then branches, in a loop that does store.
 */
static void find_top_tests(struct code *code, const struct cfg *graph)
{
    const struct cfg_node *links = graph->nodes.items;
    bool *stores = NEW_ARRAY(bool, code->loops.count);
    vec_each (const struct node, node, &code->nodes)
        for (loop_id id = node->loop; id && node->stores; id = code->loops.items[id].parent)
            stores[id] = true;

    for (loop_id id = 1; id < code->loops.count; id++) {
        node_id node = code->loops.items[id].header;
        while (!code->nodes.items[node].stores && links[node].out.count == 1) {
            const node_id next = graph->edges.items[links[node].out.items[0]].to;
            if (links[next].in.count > 1)
                break;
            node = next;
        }
        if (stores[id] && links[node].out.count > 1)
            code->loops.items[id].top_test = node;
    }
    free(stores);
}

void loops_find(struct code *code)
{
    struct cfg graph = build_graph(code);
    struct cfg_dominators dominators = cfg_dominators_of(&graph);
    struct cfg_nest nest = cfg_nest_of(&graph, &dominators);
    vec_each (const struct cfg_loop, loop, &nest.loops)
        vec_push(&code->loops, (struct loop){.header = loop->header,
                                             .parent = id_of(loop->parent),
                                             .depth = loop->depth});
    for (node_id node = 1; node < code->nodes.count; node++)
        code->nodes.items[node].loop = id_of(nest.loop_of[node]);
    collect_branches(code, &graph);
    find_top_tests(code, &graph);
    cfg_nest_free(&nest);
    cfg_dominators_free(&dominators);
    cfg_free(&graph);
}
