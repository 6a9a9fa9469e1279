/* Each algorithm is held against its definition, worked out by brute force on random graphs. */
#include "base/graph/loops.h"
#include "base/graph/spanning.h"
#include "tests/support/test.h"

enum {
    ROUNDS = 400,
    MAX_NODES = 12,
};

static struct cfg random_graph(uint64_t *seed)
{
    struct cfg graph = {0};
    const uint32_t nodes = 1 + next_random(seed) % MAX_NODES;
    vec_extend(&graph.nodes, nodes);
    for (uint32_t from = 0; from < nodes; from++)
        for (uint64_t left = 1 + next_random(seed) % 2; left > 0; left--)
            cfg_add_edge(&graph, from, next_random(seed) % nodes);
    return graph;
}

/* The set of nodes that `start` reaches on paths that avoid the node `without`. */
static uint32_t reached(const struct cfg *graph, uint32_t start, uint32_t without, bool backward)
{
    uint32_t set = start == without ? 0 : 1U << start;
    for (size_t pass = 0; pass < graph->nodes.count; pass++) {
        vec_each (const struct cfg_edge, edge, &graph->edges) {
            const uint32_t from = backward ? edge->to : edge->from;
            const uint32_t to = backward ? edge->from : edge->to;
            if (set >> from & 1 && to != without)
                set |= 1U << to;
        }
    }
    return set;
}

TEST(a_node_dominates_what_is_cut_off_without_it)
{
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        struct cfg graph = random_graph(&seed);
        struct cfg_dominators tree = cfg_dominators_of(&graph);
        const uint32_t all = reached(&graph, 0, CFG_NONE, false);
        for (uint32_t above = 0; above < graph.nodes.count; above++) {
            uint32_t dominated = 0;
            for (uint32_t below = 0; below < graph.nodes.count; below++)
                dominated |= (uint32_t)cfg_dominates(&tree, above, below) << below;
            ck_assert_uint_eq(dominated, all & ~reached(&graph, 0, above, false));
        }
        cfg_dominators_free(&tree);
        cfg_free(&graph);
    }
}

TEST(a_loop_holds_what_reaches_a_back_edge_without_its_header)
{
    size_t nested = 0;
    for (uint64_t round = 0, seed = 3; round < ROUNDS; round++) {
        struct cfg graph = random_graph(&seed);
        struct cfg_dominators tree = cfg_dominators_of(&graph);
        struct cfg_nest nest = cfg_nest_of(&graph, &tree);
        for (uint32_t header = 0; header < graph.nodes.count; header++) {
            uint32_t expected = 0;
            vec_each (const struct cfg_edge, edge, &graph.edges)
                if (edge->to == header && cfg_dominates(&tree, header, edge->from))
                    expected |= 1U << header | reached(&graph, edge->from, header, true);
            const uint32_t loop = cfg_loop_headed_by(&nest, header);
            uint32_t found = 0;
            if (loop != CFG_NONE) {
                nested += nest.loops.items[loop].depth > 1;
                vec_each (const uint32_t, node, &nest.loops.items[loop].nodes)
                    found |= 1U << *node;
            }
            ck_assert_uint_eq(found, expected & reached(&graph, 0, CFG_NONE, false));
        }
        cfg_nest_free(&nest);
        cfg_dominators_free(&tree);
        cfg_free(&graph);
    }
    ck_assert_uint_gt(nested, 20);
}

TEST(a_cycle_with_two_ways_in_is_no_loop)
{
    struct cfg graph = {0};
    cfg_add_edge(&graph, 0, 1);
    cfg_add_edge(&graph, 0, 2);
    cfg_add_edge(&graph, 1, 2);
    cfg_add_edge(&graph, 2, 1);
    struct cfg_dominators tree = cfg_dominators_of(&graph);
    struct cfg_nest nest = cfg_nest_of(&graph, &tree);
    ck_assert(nest.irreducible && nest.loops.count == 0);
    cfg_nest_free(&nest);
    cfg_dominators_free(&tree);
    cfg_free(&graph);
}

/* Walks from the entry, leaves at some node by an edge to a new exit, and counts all edges. */
static uint64_t *count_walks(struct cfg *graph, uint64_t *seed)
{
    const uint32_t exit = cfg_add_node(graph);
    const uint32_t first_stop = (uint32_t)graph->edges.count;
    for (uint32_t node = 0; node < exit; node++)
        cfg_add_edge(graph, node, exit);
    const uint32_t closing = cfg_add_edge(graph, exit, 0);
    uint64_t *counts = NEW_ARRAY(uint64_t, graph->edges.count);
    for (; counts[closing] < 20; counts[closing]++) {
        uint32_t node = 0;
        while (next_random(seed) % 30 != 0) {
            const struct cfg_node *lists = &graph->nodes.items[node];
            const uint32_t edge = lists->out.items[next_random(seed) % (lists->out.count - 1)];
            counts[edge]++;
            node = graph->edges.items[edge].to;
        }
        counts[first_stop + node]++;
    }
    return counts;
}

TEST(counters_outside_the_tree_give_the_count_of_every_edge)
{
    for (uint64_t round = 0, seed = 4; round < ROUNDS; round++) {
        struct cfg graph = random_graph(&seed);
        const uint64_t *truth = keep(count_walks(&graph, &seed));
        const bool *in_tree =
            keep(cfg_spanning_tree(&graph, keep(cfg_estimate_weights(&graph, NULL))));
        uint64_t *counts = keep(NEW_ARRAY(uint64_t, graph.edges.count));
        size_t counters = 0;
        for (size_t edge = 0; edge < graph.edges.count; edge++) {
            counts[edge] = in_tree[edge] ? 12345 : truth[edge];
            counters += !in_tree[edge];
        }
        ck_assert_uint_eq(counters, graph.edges.count - graph.nodes.count + 1);
        ck_assert(cfg_solve_counts(&graph, in_tree, counts));
        ck_assert_mem_eq(counts, truth, graph.edges.count * sizeof *counts);
        cfg_free(&graph);
    }
}

TEST(no_forest_is_heavier_than_the_spanning_tree)
{
    for (uint64_t round = 0, seed = 5; round < 60; round++) {
        struct cfg graph = {0};
        double weights[9];
        for (size_t edge = 0; edge < COUNT_OF(weights); edge++) {
            const uint32_t from = next_random(&seed) % 6;
            cfg_add_edge(&graph, from, next_random(&seed) % 6);
            weights[edge] = (double)(next_random(&seed) % 10);
        }
        const bool *in_tree = keep(cfg_spanning_tree(&graph, weights));
        double found = 0;
        for (size_t edge = 0; edge < COUNT_OF(weights); edge++)
            found += in_tree[edge] * weights[edge];
        double best = 0;
        for (uint32_t set = 0; set < 1U << COUNT_OF(weights); set++) {
            bool chosen[COUNT_OF(weights)];
            uint64_t counts[COUNT_OF(weights)] = {0};
            double sum = 0;
            for (size_t edge = 0; edge < COUNT_OF(weights); edge++) {
                chosen[edge] = set >> edge & 1;
                sum += chosen[edge] * weights[edge];
            }
            if (sum > best && cfg_solve_counts(&graph, chosen, counts))
                best = sum;
        }
        ck_assert_double_eq(found, best);
        cfg_free(&graph);
    }
}
