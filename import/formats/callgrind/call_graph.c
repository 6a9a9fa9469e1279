/*
 * A call graph does not say how a function's work differs by caller. So its cost is made to flow
 * from the roots along the calls, and each stack that reaches a function takes a share of each of
 * its arcs, as in gprof. Small shares are handed out whole, which bounds the number of stacks.
 *
 * The totals of all functions, calls and lines stay exact. The exception is the inclusive cost
 * within a cycle of calls, which can come out lower, since no stack goes round one.
 */
#include "import/formats/callgrind/call_graph.h"

#include "base/alloc.h"
#include "store/quirks.h"

enum {
    /* Of the whole cost: no smaller share is split off in proportion. */
    SMALLEST_SHARE_DIVISOR = 10000,
    DEEPEST_STACK = 1000
};

struct outflow {
    const struct arc *arc;
    uint64_t left; /* of its cost, for further stacks to take */
};

struct node {
    struct outflow *first; /* to `end`: those that may have cost left, the smallest first */
    struct outflow *end;
    uint64_t inflow;
    uint64_t outflow;
    bool is_on_stack;
    uint64_t failed_at; /* the attempt in which it last had no way to go */
    context_id first_context;
};

struct expansion {
    const struct call_graph *graph;
    struct sink *sink;
    track_id track;
    struct node *nodes; /* by function */
    VEC(struct outflow) outflows;
    string_id event;
    uint64_t smallest_share;
    uint64_t attempts; /* to find a way from a root to a line's own cost */
};

/* The stack that a cost has reached. */
struct visit {
    const struct visit *caller;
    uint32_t function;
    site_id call_line;
    uint32_t depth;
    context_id *context; /* 0 until a sample needs it */
};

static context_id context_of(struct expansion *expansion, const struct visit *visit)
{
    if (visit && !*visit->context) {
        *visit->context =
            sink_context(expansion->sink, context_of(expansion, visit->caller),
                         expansion->graph->functions.items[visit->function], visit->call_line);
        context_id *first = &expansion->nodes[visit->function].first_context;
        *first = *first ? *first : *visit->context;
    }
    return visit ? *visit->context : 0;
}

static uint64_t flow(struct expansion *expansion, const struct visit *caller, uint32_t function,
                     site_id call_line, uint64_t cost);

/* These three return how much of `cost` they could place. */
static uint64_t flow_along(struct expansion *expansion, const struct visit *visit,
                           struct outflow *outflow, uint64_t cost)
{
    const struct arc *arc = outflow->arc;
    cost = MIN(cost, outflow->left);
    if (cost && arc->callee) {
        cost = flow(expansion, visit, arc->callee, arc->line, cost);
    } else if (cost) {
        struct moment moment = {expansion->track, context_of(expansion, visit), 0};
        if (arc->line)
            moment.stack = sink_context(expansion->sink, moment.stack, arc->line, 0);
        sink_sample(expansion->sink, moment, expansion->event, cost, cost);
        expansion->attempts++;
    }
    outflow->left -= cost;
    return cost;
}

static uint64_t flow_in_proportion(struct expansion *expansion, const struct visit *visit,
                                   uint64_t cost)
{
    const struct node *node = &expansion->nodes[visit->function];
    long double open = 0;
    for (const struct outflow *at = node->first; at < node->end; at++)
        open += expansion->nodes[at->arc->callee].is_on_stack ? 0 : at->left;
    const long double fraction = cost < open ? cost / open : 1;
    uint64_t placed = 0;
    for (struct outflow *at = node->end; at > node->first; at--) {
        const uint64_t share = (uint64_t)(fraction * at[-1].left);
        if (share >= expansion->smallest_share)
            placed += flow_along(expansion, visit, at - 1, MIN(share, cost - placed));
    }
    return placed;
}

static uint64_t flow(struct expansion *expansion, const struct visit *caller, uint32_t function,
                     site_id call_line, uint64_t cost)
{
    struct node *node = &expansion->nodes[function];
    context_id context = 0;
    const struct visit visit = {caller, function, call_line, caller ? caller->depth + 1 : 1,
                                &context};
    if (node->is_on_stack || node->failed_at == expansion->attempts || visit.depth > DEEPEST_STACK)
        return 0;
    node->is_on_stack = true;
    /* A large cost also takes the rare arcs, and a small one only the commonest. */
    const bool is_large = cost >= expansion->smallest_share;
    uint64_t placed = is_large ? flow_in_proportion(expansion, &visit, cost) : 0;
    for (ptrdiff_t at = 0; placed < cost && at < node->end - node->first; at++)
        placed += flow_along(expansion, &visit, is_large ? node->first + at : node->end - 1 - at,
                             cost - placed);
    while (node->first < node->end && node->first->left == 0)
        node->first++;
    while (node->first < node->end && node->end[-1].left == 0)
        node->end--;
    node->is_on_stack = false;
    node->failed_at = placed < cost ? expansion->attempts : 0;
    return placed;
}

static int compare_outflows(const void *a, const void *b)
{
    const struct outflow *left = a;
    const struct outflow *right = b;
    return FIRST_ORDER(COMPARE(left->arc->caller, right->arc->caller),
                       COMPARE(left->left, right->left), COMPARE(left->arc, right->arc));
}

static void weigh_arcs(struct expansion *expansion, size_t event)
{
    const struct call_graph *graph = expansion->graph;
    struct node *nodes = expansion->nodes;
    for (size_t at = 0; at < graph->functions.count; at++)
        nodes[at] = (struct node){.first_context = nodes[at].first_context};
    expansion->outflows.count = 0;
    for (size_t at = 0; at < graph->arcs.count; at++) {
        const uint64_t cost = graph->costs.items[at * graph->events.count + event];
        if (cost)
            vec_push(&expansion->outflows, (struct outflow){&graph->arcs.items[at], cost});
    }
    vec_sort(&expansion->outflows, compare_outflows);
    vec_each (struct outflow, outflow, &expansion->outflows) {
        struct node *caller = &nodes[outflow->arc->caller];
        struct node *callee = &nodes[outflow->arc->callee];
        caller->first = caller->first ? caller->first : outflow;
        caller->end = outflow + 1;
        caller->outflow = count_add(caller->outflow, outflow->left);
        callee->inflow = count_add(callee->inflow, outflow->left);
    }
    expansion->smallest_share = nodes[0].inflow / SMALLEST_SHARE_DIVISOR + 1;
}

static void report_event(struct expansion *expansion, size_t event)
{
    expansion->event = expansion->graph->events.items[event];
    weigh_arcs(expansion, event);
    for (uint32_t function = 1; function < expansion->graph->functions.count; function++) {
        struct node *node = &expansion->nodes[function];
        expansion->attempts++;
        if (node->outflow > node->inflow)
            flow(expansion, NULL, function, 0, node->outflow - node->inflow);
    }
    /* What lies too deep starts a stack of its own. */
    vec_each (struct outflow, outflow, &expansion->outflows) {
        const struct visit root = {NULL, outflow->arc->caller, 0, 1, &(context_id){0}};
        if (!outflow->arc->callee)
            flow_along(expansion, &root, outflow, outflow->left);
    }
}

/* A recursive function that is on the stack already has the cost of such a call anyway. */
static bool has_cost_in_cycles(const struct expansion *expansion)
{
    const site_id *functions = expansion->graph->functions.items;
    vec_each (const struct outflow, outflow, &expansion->outflows)
        if (outflow->left > expansion->nodes[0].inflow / 100 + 1 &&
            functions[outflow->arc->caller] != functions[outflow->arc->callee])
            return true;
    return false;
}

static void report_calls(struct expansion *expansion)
{
    const string_id event = sink_string(expansion->sink, slice_of(CALLS_EVENT));
    vec_each (const struct arc, arc, &expansion->graph->arcs) {
        if (!arc->calls)
            continue;
        const struct visit caller = {NULL, arc->caller, 0, 1,
                                     &expansion->nodes[arc->caller].first_context};
        const struct visit callee = {&caller, arc->callee, arc->line, 2, &(context_id){0}};
        const struct moment moment = {expansion->track, context_of(expansion, &callee), 0};
        sink_sample(expansion->sink, moment, event, arc->calls, arc->calls);
    }
}

bool call_graph_report(const struct call_graph *graph, struct sink *sink, track_id track)
{
    struct expansion expansion = {
        .graph = graph,
        .sink = sink,
        .track = track,
        .nodes = NEW_ARRAY(struct node, graph->functions.count),
    };
    bool is_exact = true;
    for (size_t event = 0; event < graph->events.count; event++) {
        report_event(&expansion, event);
        is_exact = is_exact && (event > 0 || !has_cost_in_cycles(&expansion));
    }
    report_calls(&expansion);
    free(expansion.nodes);
    vec_free(&expansion.outflows);
    return is_exact;
}
