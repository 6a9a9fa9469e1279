/*
 * Finds natural loops in the graph of executed instructions. A backward branch alone proves
 * nothing, since compilers move unlikely code to the end of a function and jump back from it. A
 * loop is a branch to an instruction that dominates it, by Cooper, Harvey and Kennedy's iteration.
 * Node 0 serves as a root above all function entries.
 */
#include "base/alloc.h"
#include "import/instructions/state.h"

/* The neighbours of node n are `nodes[starts[n]]` up to `nodes[starts[n + 1]]`. */
struct adjacency {
    uint32_t *starts;
    node_id *nodes;
};

typedef VEC(struct flow) flow_list;

struct graph {
    struct code *code;
    struct adjacency successors;
    struct adjacency predecessors;
    VEC(node_id) postorder;
    uint32_t *rank; /* place in the postorder + 1; 0 where no entry leads */
    node_id *dominator;
};

#define each_neighbour(name, adjacency, node)                                  \
    for (const node_id *name = (adjacency)->nodes + (adjacency)->starts[node]; \
         name < (adjacency)->nodes + (adjacency)->starts[(node) + 1]; name++)

static uint32_t degree(const struct adjacency *adjacency, node_id node)
{
    return adjacency->starts[node + 1] - adjacency->starts[node];
}

static struct adjacency build_adjacency(const flow_list *flows, size_t node_count, bool reversed)
{
    struct adjacency adjacency = {NEW_ARRAY(uint32_t, node_count + 2),
                                  NEW_ARRAY(node_id, flows->count)};
    vec_each (const struct flow, flow, flows)
        adjacency.starts[(reversed ? flow->to : flow->from) + 2]++;
    for (size_t node = 0; node < node_count; node++)
        adjacency.starts[node + 2] += adjacency.starts[node + 1];
    /* Filling moves each start one place down, to where it belongs. */
    vec_each (const struct flow, flow, flows)
        adjacency.nodes[adjacency.starts[(reversed ? flow->to : flow->from) + 1]++] =
            reversed ? flow->from : flow->to;
    return adjacency;
}

static void build_graph(struct graph *graph)
{
    const struct code *code = graph->code;
    flow_list flows = {0};
    for (node_id id = 1; id < code->nodes.count; id++)
        if (code->nodes.items[id].is_entry)
            vec_push(&flows, (struct flow){0, id});
    vec_each (const struct flow, flow, &code->flows) {
        const struct node *to = &code->nodes.items[flow->to];
        if (!modules_jump_leaves(&code->nodes.items[flow->from], to))
            vec_push(&flows, *flow);
        else if (!to->function || to->function == to->address)
            vec_push(&flows, (struct flow){0, flow->to}); /* A tail call. */
    }
    graph->successors = build_adjacency(&flows, code->nodes.count, false);
    graph->predecessors = build_adjacency(&flows, code->nodes.count, true);
    vec_free(&flows);
}

static void order_nodes(struct graph *graph)
{
    const size_t count = graph->code->nodes.count;
    uint32_t *visited_successors = NEW_ARRAY(uint32_t, count);
    bool *seen = NEW_ARRAY(bool, count);
    VEC(node_id) path = {0};
    vec_push(&path, 0);
    while (path.count) {
        const node_id node = *vec_last(&path);
        if (visited_successors[node] == degree(&graph->successors, node)) {
            path.count--;
            vec_push(&graph->postorder, node);
            graph->rank[node] = (uint32_t)graph->postorder.count;
            continue;
        }
        const node_id next =
            graph->successors.nodes[graph->successors.starts[node] + visited_successors[node]++];
        if (!seen[next])
            vec_push(&path, next);
        seen[next] = true;
    }
    vec_free(&path);
    free(seen);
    free(visited_successors);
}

static node_id common_dominator(const struct graph *graph, node_id a, node_id b)
{
    while (a != b) {
        if (graph->rank[a] < graph->rank[b])
            a = graph->dominator[a];
        else
            b = graph->dominator[b];
    }
    return a;
}

static void find_dominators(struct graph *graph)
{
    const node_id unset = UINT32_MAX;
    for (node_id node = 1; node < graph->code->nodes.count; node++)
        graph->dominator[node] = unset;
    for (bool changed = true; changed;) {
        changed = false;
        /* The root is last in postorder, and has no dominator. */
        for (size_t at = graph->postorder.count; at > 1; at--) {
            const node_id node = graph->postorder.items[at - 2];
            node_id best = unset;
            each_neighbour (before, &graph->predecessors, node)
                if (graph->dominator[*before] != unset)
                    best = best == unset ? *before : common_dominator(graph, best, *before);
            changed = changed || best != graph->dominator[node];
            graph->dominator[node] = best;
        }
    }
}

static bool is_back_edge(const struct graph *graph, node_id from, node_id to)
{
    return graph->rank[from] && graph->rank[from] < graph->rank[to] &&
           common_dominator(graph, from, to) == to;
}

/* Claims all that reaches a back edge without passing the header. Inner loops exist already. */
static void collect_loop(struct graph *graph, node_id header)
{
    struct code *code = graph->code;
    VEC(node_id) work = {0};
    each_neighbour (latch, &graph->predecessors, header)
        if (is_back_edge(graph, *latch, header))
            vec_push(&work, *latch);
    if (work.count == 0)
        return;

    const loop_id id = (loop_id)code->loops.count;
    vec_push(&code->loops, (struct loop){.header = header});
    code->nodes.items[header].loop = id;
    while (work.count) {
        node_id node = work.items[--work.count];
        loop_id inner = code->nodes.items[node].loop;
        while (code->loops.items[inner].parent)
            inner = code->loops.items[inner].parent;
        if (inner == id || !graph->rank[node])
            continue;
        if (inner) {
            code->loops.items[inner].parent = id;
            node = code->loops.items[inner].header;
        } else {
            code->nodes.items[node].loop = id;
        }
        each_neighbour (before, &graph->predecessors, node)
            vec_push(&work, *before);
    }
    vec_free(&work);
}

bool loops_contain(const struct code *code, loop_id outer, loop_id inner)
{
    while (code->loops.items[inner].depth > code->loops.items[outer].depth)
        inner = code->loops.items[inner].parent;
    return inner == outer;
}

static void collect_branches(const struct graph *graph)
{
    struct code *code = graph->code;
    for (node_id node = 1; node < code->nodes.count; node++) {
        const loop_id id = code->nodes.items[node].loop;
        struct loop *loop = &code->loops.items[id];
        each_neighbour (next, &graph->successors, node) {
            const bool repeats = *next == loop->header && code->nodes.items[node].jumps;
            if (id && (repeats || !loops_contain(code, id, code->nodes.items[*next].loop)))
                vec_push(&loop->branches, node);
        }
    }
}

/*
 * Unoptimised loops test at the top, so their header runs once more than their body. They are
 * known by a first block that only reads and then branches, in a loop that does store.
 */
static void find_top_tests(const struct graph *graph)
{
    struct code *code = graph->code;
    bool *stores = NEW_ARRAY(bool, code->loops.count);
    vec_each (const struct node, node, &code->nodes)
        for (loop_id id = node->loop; id && node->stores; id = code->loops.items[id].parent)
            stores[id] = true;

    for (loop_id id = 1; id < code->loops.count; id++) {
        node_id node = code->loops.items[id].header;
        while (!code->nodes.items[node].stores && degree(&graph->successors, node) == 1) {
            const node_id next = graph->successors.nodes[graph->successors.starts[node]];
            if (degree(&graph->predecessors, next) > 1)
                break;
            node = next;
        }
        if (stores[id] && degree(&graph->successors, node) > 1)
            code->loops.items[id].top_test = node;
    }
    free(stores);
}

void loops_find(struct code *code)
{
    struct graph graph = {
        .code = code,
        .rank = NEW_ARRAY(uint32_t, code->nodes.count),
        .dominator = NEW_ARRAY(node_id, code->nodes.count),
    };
    build_graph(&graph);
    order_nodes(&graph);
    find_dominators(&graph);

    /* In postorder, an inner header comes before the header that dominates it. */
    vec_each (const node_id, node, &graph.postorder)
        collect_loop(&graph, *node);
    for (size_t id = code->loops.count - 1; id > 0; id--)
        code->loops.items[id].depth = code->loops.items[code->loops.items[id].parent].depth + 1;
    collect_branches(&graph);
    find_top_tests(&graph);

    free(graph.successors.starts);
    free(graph.successors.nodes);
    free(graph.predecessors.starts);
    free(graph.predecessors.nodes);
    vec_free(&graph.postorder);
    free(graph.rank);
    free(graph.dominator);
}
