#include "views/findings/turns.h"

#include "store/evidence.h"

bool turns_is_scratch(const struct rule_context *rule_context, buffer_id id)
{
    const struct model *model = rule_context->model;
    const struct buffer *buffer = model_buffer(model, id);
    if (!trace_has_every_access(model) || buffer->initial_content == CONTENT_READ ||
        buffer->input || buffer->output || buffer->unseen)
        return false;
    bool is_rewritten = false;
    const struct row_list edges = index_edges_of(&rule_context->index, id);
    vec_each (const uint32_t, row, &edges) {
        const struct edge *edge = model_edge(model, *row);
        is_rewritten |= edge->kind == EDGE_WRITE_AFTER_WRITE;
        /* A write under a condition may leave older values in use. */
        if (edge->approximate && edge->kind == EDGE_READ_AFTER_WRITE &&
            (!context_is_loop(model, edge->from) || !context_is_aggregated(model, edge->from)))
            return false;
    }
    return is_rewritten;
}

const char *turns_caveat(const struct rule_context *rule_context, buffer_id id)
{
    const struct row_list patterns = index_patterns_of(&rule_context->index, id);
    vec_each (const pattern_id, row, &patterns)
        if (context_is_aggregated(rule_context->model,
                                  model_pattern(rule_context->model, *row)->context))
            return CAVEAT_AGGREGATED;
    return NULL;
}

/* Whether a context may run between the two ends of an edge, by the order of the source. */
static bool may_run_during(const struct access_index *index, const struct edge *edge,
                           context_id context)
{
    const context_id scope =
        edge->carrier ? edge->carrier : index_common_scope(index, edge->from, edge->to);
    if (!index_is_within(index, context, scope))
        return false;
    const uint32_t from = index_line_in(index, scope, edge->from);
    const uint32_t to = index_line_in(index, scope, edge->to);
    const uint32_t line = index_line_in(index, scope, context);
    return edge->carrier || !from || !to || !line || from > to || (from <= line && line <= to);
}

static bool spoils(const struct rule_context *rule_context, buffer_id written, buffer_id live)
{
    const struct model *model = rule_context->model;
    const struct row_list edges = index_edges_of(&rule_context->index, live);
    const struct row_list patterns = index_patterns_of(&rule_context->index, written);
    vec_each (const uint32_t, row, &edges) {
        const struct edge *edge = model_edge(model, *row);
        if (edge->kind != EDGE_READ_AFTER_WRITE)
            continue;
        vec_each (const pattern_id, id, &patterns)
            if (model_pattern(model, *id)->write &&
                may_run_during(&rule_context->index, edge, model_pattern(model, *id)->context))
                return true;
    }
    return false;
}

bool turns_are_taken(const struct rule_context *rule_context, buffer_id a, buffer_id b)
{
    return !spoils(rule_context, a, b) && !spoils(rule_context, b, a);
}
