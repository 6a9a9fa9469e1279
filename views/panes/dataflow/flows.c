/* Turns the store's edges into flows between the nodes of the outline. */
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/panes/dataflow/dataflow.h"
#include <math.h>

/* Of a scope's runs of statements, the last that uses the buffer and began before the edge. */
static uint32_t end_of(const struct dataflow *dataflow, const struct edge *edge, bool reader)
{
    const struct outline *outline = &dataflow->outline;
    const struct tree_node *tree = outline->tree.nodes.items;
    const buffer_group_id group = model_buffer(dataflow->model, edge->buffer)->group;
    const uint32_t scope = outline->node_of_context[reader ? edge->to : edge->from];
    const size_t end = scope == TREE_NONE ? outline->nodes.count : tree[scope].end;
    uint32_t found = scope;
    for (uint32_t child = scope + 1; child < end; child = tree[child].end) {
        const struct outline_node *node = &outline->nodes.items[child];
        if (!node->is_statements || (found != scope && node->when.start > edge->first))
            continue;
        const struct outline_use use = outline_use_of(outline, child, group);
        found = (reader ? use.read : use.written) ? child : found;
    }
    return found;
}

static void add_flow(flow_list *flows, struct intern *keys, struct flow flow)
{
    const size_t number = intern_add(
        keys, INTERN_WORDS(map_key(flow.from, flow.to), map_key(flow.carrier, flow.group)));
    if (!flows->count || number > flows->count) {
        vec_push(flows, flow);
        return;
    }
    struct flow *sum = &flows->items[number - 1];
    sum->bytes = count_add(sum->bytes, flow.bytes);
    sum->weight += flow.weight;
    sum->is_estimate |= flow.is_estimate;
}

void dataflow_list_flows(struct dataflow *dataflow)
{
    const struct model *model = dataflow->model;
    const struct query query = view_query(dataflow->view);
    bool *is_chosen = query_processes(&query, model);
    struct intern keys = {0};
    dataflow->flows.count = 0;
    model_each (const struct edge, edge, &model->edges) {
        const struct buffer *buffer = model_buffer(model, edge->buffer);
        if (edge->kind != EDGE_READ_AFTER_WRITE ||
            !map_get(&dataflow->names.ordinal_of, buffer->group) ||
            !is_chosen[buffer_process(model, edge->buffer)] ||
            !interval_overlaps((struct interval){edge->first, edge->last + 1}, query.range))
            continue;
        /* An edge keeps only its total, which a range cannot split. */
        const bool is_whole = edge->first >= query.range.start && edge->last < query.range.end;
        const struct flow flow = {
            end_of(dataflow, edge, false),
            end_of(dataflow, edge, true),
            dataflow->outline.node_of_context[edge->carrier],
            buffer->group,
            is_whole ? edge->bytes : UNKNOWN,
            (double)(edge->bytes == UNKNOWN ? buffer_size(buffer) : edge->bytes),
            edge_is_estimate(model, edge),
        };
        if (flow.from != TREE_NONE && flow.to != TREE_NONE)
            add_flow(&dataflow->flows, &keys, flow);
    }
    intern_free(&keys);
    free(is_chosen);
}

/* A flow that an outer loop carries crosses a node even if both its ends are inside. */
static bool crosses(const struct outline *outline, uint32_t node, const struct flow *flow,
                    bool outward)
{
    return outline_holds(outline, node, flow_far_end(flow, !outward)) &&
           (!outline_holds(outline, node, flow_far_end(flow, outward)) ||
            (flow->carrier != TREE_NONE && !outline_holds(outline, node, flow->carrier)));
}

struct ranking {
    struct map weight_of_end; /* rounded, + 1 */
    bool outward;
};

static uint64_t key_of_end(const struct flow *flow, bool outward)
{
    return map_key(flow_far_end(flow, outward), flow->carrier != TREE_NONE);
}

static int compare_flows(const void *a, const void *b, void *context)
{
    const struct ranking *ranking = context;
    const struct flow *left = a;
    const struct flow *right = b;
    const uint64_t ends[] = {key_of_end(left, ranking->outward),
                             key_of_end(right, ranking->outward)};
    return FIRST_ORDER(COMPARE(map_get(&ranking->weight_of_end, ends[1]),
                               map_get(&ranking->weight_of_end, ends[0])),
                       COMPARE(ends[0], ends[1]), COMPARE(right->weight, left->weight),
                       COMPARE(left->group, right->group));
}

flow_list dataflow_crossing(const struct dataflow *dataflow, uint32_t node, bool outward)
{
    const struct tree *tree = &dataflow->outline.tree;
    struct ranking ranking = {.outward = outward};
    struct intern keys = {0};
    flow_list crossing = {0};
    vec_each (const struct flow, flow, &dataflow->flows) {
        if (!crosses(&dataflow->outline, node, flow, outward))
            continue;
        const uint32_t far = tree->rows.items[tree_row_of(tree, flow_far_end(flow, outward))];
        struct flow shown = *flow;
        shown.from = outward ? node : far;
        shown.to = outward ? far : node;
        shown.carrier = flow->carrier == TREE_NONE ? TREE_NONE : 0;
        add_flow(&crossing, &keys, shown);
        const uint64_t end = key_of_end(&shown, outward);
        map_set(&ranking.weight_of_end, end,
                count_add(map_get(&ranking.weight_of_end, end),
                          (uint64_t)fmin(flow->weight, (double)INT64_MAX) + 1));
    }
    vec_sort_with(&crossing, compare_flows, &ranking);
    map_free(&ranking.weight_of_end);
    intern_free(&keys);
    return crossing;
}

outline_uses dataflow_uses(const struct dataflow *dataflow, uint32_t node)
{
    struct map is_input = {0};
    vec_each (const struct flow, flow, &dataflow->flows)
        if (crosses(&dataflow->outline, node, flow, false))
            map_set(&is_input, flow->group, 1);
    outline_uses merged = outline_merged_uses(&dataflow->outline, node);
    outline_uses ordered = {0};
    for (int pass = 0; pass < 2; pass++)
        vec_each (const struct outline_use, use, &merged)
            if ((use->read && (!use->written || map_get(&is_input, use->group))) == (pass == 0))
                vec_push(&ordered, *use);
    vec_free(&merged);
    map_free(&is_input);
    return ordered;
}
