#include "collect/formats/edge_counters.h"

#include "base/alloc.h"
#include "base/graph/spanning.h"
#include "base/varint.h"

enum {
    UNIT_VERSION = 1
};

static void append_text(struct bytes *out, struct slice text)
{
    varint_append(out, text.length);
    bytes_append(out, text);
}

static void describe(const struct counted_function *function, struct bytes *out)
{
    append_text(out, function->name);
    append_text(out, function->file);
    varint_append(out, function->line);
    varint_append(out, function->by_blocks);
    varint_append(out, function->nodes.count);
    varint_append(out, function->edges.count);
    vec_each (const struct counted_node, node, &function->nodes) {
        varint_append(out, node->instructions);
        varint_append(out, node->line);
    }
    for (size_t at = 0; at < function->edges.count; at++) {
        const struct counted_edge *edge = &function->edges.items[at];
        varint_append(out, function->graph.edges.items[at].from);
        varint_append(out, function->graph.edges.items[at].to);
        varint_append(out, (uint64_t)edge->arm << 1 | edge->has_counter);
        varint_append(out, zigzag_encode((uint64_t)edge->label));
    }
}

void counted_unit_describe(const struct counted_unit *unit, struct bytes *out)
{
    varint_append(out, UNIT_VERSION);
    varint_append(out, unit->functions.count);
    vec_each (const struct counted_function, function, &unit->functions)
        describe(function, out);
}

static bool take_numbers(struct slice *rest, uint64_t *numbers, size_t count)
{
    for (size_t at = 0; at < count; at++)
        if (!varint_take(rest, &numbers[at]))
            return false;
    return true;
}

static bool take_text(struct slice *rest, struct slice *text)
{
    uint64_t length;
    if (!varint_take(rest, &length) || length > rest->length)
        return false;
    *text = (struct slice){rest->data, length};
    *rest = slice_after(*rest, length);
    return true;
}

static bool take_function(struct slice *rest, struct counted_function *function)
{
    uint64_t head[4];
    if (!take_text(rest, &function->name) || !take_text(rest, &function->file) ||
        !take_numbers(rest, head, COUNT_OF(head)) || head[2] < 2 || head[3] < 1)
        return false;
    function->line = head[0];
    function->by_blocks = head[1] != 0;
    for (uint64_t fields[2]; function->nodes.count < head[2];) {
        if (!take_numbers(rest, fields, COUNT_OF(fields)))
            return false;
        vec_push(&function->nodes, (struct counted_node){fields[0], fields[1], 0});
        cfg_add_node(&function->graph);
    }
    for (uint64_t fields[4]; function->edges.count < head[3];) {
        if (!take_numbers(rest, fields, COUNT_OF(fields)) || fields[0] >= head[2] ||
            fields[1] >= head[2] || fields[2] >> 1 >= ARM_COUNT)
            return false;
        cfg_add_edge(&function->graph, (uint32_t)fields[0], (uint32_t)fields[1]);
        vec_push(&function->edges,
                 (struct counted_edge){fields[2] & 1, (enum branch_arm)(fields[2] >> 1),
                                       (int64_t)zigzag_decode(fields[3]), 0});
    }
    return true;
}

static bool take_counter(struct slice *rest, struct counted_unit *unit, uint64_t *count)
{
    if (!varint_take(rest, count))
        return false;
    unit->increments += *count;
    return true;
}

static bool solve(struct slice *rest, struct counted_unit *unit, struct counted_function *function)
{
    bool whole = true;
    if (function->by_blocks) {
        for (size_t at = 0; at + 1 < function->nodes.count; at++)
            whole = whole && take_counter(rest, unit, &function->nodes.items[at].count);
        return whole;
    }
    bool *in_tree = NEW_ARRAY(bool, function->edges.count);
    uint64_t *counts = NEW_ARRAY(uint64_t, function->edges.count);
    for (size_t at = 0; at < function->edges.count; at++) {
        in_tree[at] = !function->edges.items[at].has_counter;
        whole = whole && (in_tree[at] || take_counter(rest, unit, &counts[at]));
    }
    whole = whole && cfg_solve_counts(&function->graph, in_tree, counts);
    for (size_t at = 0; at < function->edges.count; at++)
        function->edges.items[at].count = counts[at];
    for (uint32_t at = 0; at < function->nodes.count; at++)
        function->nodes.items[at].count = cfg_node_count(&function->graph, counts, at);
    free(in_tree);
    free(counts);
    return whole;
}

bool counted_unit_read(struct counted_unit *unit, struct slice data)
{
    uint64_t head[2];
    if (!take_numbers(&data, head, COUNT_OF(head)) || head[0] != UNIT_VERSION)
        return false;
    while (unit->functions.count < head[1]) {
        vec_push(&unit->functions, (struct counted_function){0});
        if (!take_function(&data, vec_last(&unit->functions)))
            return false;
    }
    vec_each (struct counted_function, function, &unit->functions)
        if (!solve(&data, unit, function))
            return false;
    return data.length == 0;
}

void counted_unit_free(struct counted_unit *unit)
{
    vec_each (struct counted_function, function, &unit->functions) {
        cfg_free(&function->graph);
        vec_free(&function->nodes);
        vec_free(&function->edges);
    }
    vec_free(&unit->functions);
}
