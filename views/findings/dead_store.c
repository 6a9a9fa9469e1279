/* A scope whose writes to a buffer are never read, but overwritten. */
#include "base/alloc.h"
#include "store/evidence.h"
#include "views/findings/statement.h"

/* What becomes of one context's writes to one buffer, on all processes. */
struct stores {
    pattern_id first;
    uint64_t bytes;
    uint64_t chosen_bytes; /* on the query's tracks */
    uint64_t overwritten;
    const struct edge *overwriter; /* of the most */
    bool may_be_read;
    const char *caveat;
};

struct survey {
    struct rule_context *rule_context;
    VEC(struct stores) all;
    struct map number_of; /* by context and twins */
};

static struct stores *stores_of(const struct survey *survey, context_id context, buffer_id buffer)
{
    const uint64_t key = map_key(context, survey->rule_context->uses[buffer].twins);
    const size_t number = map_get(&survey->number_of, key);
    return number ? &survey->all.items[number - 1] : NULL;
}

static void note_write(struct survey *survey, pattern_id id)
{
    const struct rule_context *rule_context = survey->rule_context;
    const struct pattern *pattern = model_pattern(rule_context->model, id);
    const struct buffer *buffer = model_buffer(rule_context->model, pattern->buffer);
    if (buffer->minor || buffer->kind == BUFFER_REGION || buffer->kind == BUFFER_STACK)
        return;
    if (!stores_of(survey, pattern->context, pattern->buffer)) {
        vec_push(&survey->all, (struct stores){.first = id});
        map_set(&survey->number_of,
                map_key(pattern->context, rule_context->uses[pattern->buffer].twins),
                survey->all.count);
    }
    struct stores *stores = stores_of(survey, pattern->context, pattern->buffer);
    stores->bytes = count_add(stores->bytes, pattern->bytes);
    if (query_has_track(rule_context->query, pattern->track))
        stores->chosen_bytes = count_add(stores->chosen_bytes, pattern->bytes);
    /* Without reads, the whole buffer can go. */
    stores->may_be_read |= buffer->output || !buffer->reads;
    if (!stores->caveat)
        stores->caveat = caveat_about_order(rule_context, pattern->buffer);
}

static void note_edge(struct survey *survey, const struct edge *edge)
{
    const struct model *model = survey->rule_context->model;
    struct stores *stores = stores_of(survey, edge->from, edge->buffer);
    if (!stores || edge->kind == EDGE_WRITE_AFTER_READ)
        return;
    /* Of a write under a condition, or in a triangular nest, only the bounds are known. */
    const bool is_summed =
        context_is_aggregated(model, edge->to) || trace_estimates_accesses(model);
    const bool may_skip = edge->approximate && context_has_facts(model, edge->to) &&
                          (!is_summed || !context_is_loop(model, edge->to));
    stores->may_be_read |= edge->kind == EDGE_READ_AFTER_WRITE || may_skip;
    if (edge->approximate && !stores->caveat)
        stores->caveat = "its dependences are only approximate";
    stores->overwritten = count_add(stores->overwritten, edge->bytes);
    if (!stores->overwriter || edge->bytes > stores->overwriter->bytes)
        stores->overwriter = edge;
}

/* Whether all the writes within a context are dead. */
static bool are_dead(const struct survey *survey, context_id context)
{
    const struct model *model = survey->rule_context->model;
    const struct row_list patterns = index_patterns_within(&survey->rule_context->index, context);
    vec_each (const pattern_id, id, &patterns) {
        const struct pattern *pattern = model_pattern(model, *id);
        const struct stores *stores = stores_of(survey, pattern->context, pattern->buffer);
        if (pattern->write && stores && stores->may_be_read)
            return false;
    }
    return true;
}

/*
 * Finds the calls that tell dead stores from live ones by the same statement. Returns false if
 * there are none to tell by, as when the statement writes to two buffers in turn.
 */
static bool tell_apart(const struct survey *survey, const struct pattern *own,
                       struct distinction *distinction)
{
    const struct model *model = survey->rule_context->model;
    const struct access_index *index = &survey->rule_context->index;
    const struct row_list callers =
        index_contexts_of(index, model_context(model, own->context)->site);
    vec_each (const context_id, context, &callers) {
        const struct row_list patterns = index_patterns_in(index, *context);
        vec_each (const pattern_id, id, &patterns) {
            const struct pattern *other = model_pattern(model, *id);
            const struct stores *stores = stores_of(survey, other->context, other->buffer);
            const bool is_live = stores ? stores->may_be_read : context_has_facts(model, *context);
            if (!other->write || other->site != own->site || !is_live)
                continue;
            if (*context == own->context)
                return false;
            distinction_add(model, distinction, own->context, *context);
        }
    }
    return true;
}

/* A scope with no other stores goes altogether. */
static double cycles_saved(const struct survey *survey, const struct stores *stores, bool is_all)
{
    const struct rule_context *rule_context = survey->rule_context;
    const struct pattern *pattern = model_pattern(rule_context->model, stores->first);
    const stream_list streams = costs_streams_within(&rule_context->costs, pattern->context);
    double cycles = 0;
    double bytes = 0;
    vec_each (const struct stream, stream, &streams) {
        if (!is_all && stream->twins != rule_context->uses[pattern->buffer].twins)
            continue;
        cycles += stream_cost(stream).total;
        bytes += (double)stream->bytes[1] + (is_all ? 0 : (double)stream->bytes[0]);
    }
    return cycles * (double)stores->chosen_bytes / MAX(bytes, 1);
}

static void add(const struct survey *survey, const struct stores *stores)
{
    struct rule_context *rule_context = survey->rule_context;
    const struct model *model = rule_context->model;
    const struct pattern *pattern = model_pattern(model, stores->first);
    struct distinction distinction = {0};
    if (!tell_apart(survey, pattern, &distinction))
        return;
    const site_id scope = model_context(model, pattern->context)->site;
    const bool is_all = are_dead(survey, pattern->context);
    const struct label name = label_buffer(model, pattern->buffer);
    struct finding *finding = rule_context_add(rule_context, FINDING_DEAD_STORE, pattern->site);
    finding->buffer = pattern->buffer;
    finding->other_site = model_context(model, stores->overwriter->to)->site;
    finding->subject =
        label_printf("%.40s in %.48s", name.text, label_accessor(model, stores->first).text);
    finding->caveat = stores->caveat;
    if (!finding->caveat && context_is_aggregated(model, pattern->context))
        finding->caveat = CAVEAT_AGGREGATED;
    finding->context = pattern->context;
    finding->track = pattern->track;
    finding->at = pattern->first;
    finding->loops[0] = is_all && context_is_loop(model, pattern->context) ? pattern->context : 0;
    rule_context_set_gain(rule_context, finding, GAIN_TRAFFIC_BYTES, stores->chosen_bytes);
    rule_context_set_time_gain(rule_context, finding, pattern->context,
                               cycles_saved(survey, stores, is_all));

    const struct label writer = label_scope_with_location(model, scope);
    bytes_printf(&finding->message, "What %s writes to %s is %s: %s overwrites it.", writer.text,
                 name.text,
                 trace_estimates_accesses(model) ? "not read while it is watched" : "never read",
                 label_scope_with_location(model, finding->other_site).text);
    bytes_printf(&finding->advice, "Remove its stores to %s.", name.text);
    bytes_printf(&finding->shared_advice, "Remove the stores of %s to these.", writer.text);
    distinction_advise(model, distinction, finding);
    if (trace_estimates_accesses(model))
        finding_ask_to_check(finding, CAVEAT_UNWATCHED, CHECK_UNWATCHED);
    bytes_assign(&finding->brief, bytes_slice(&finding->message));
}

static void examine(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    if (!trace_has_every_access(model) || !trace_has_addresses(model) || trace_is_narrowed(model))
        return;
    struct survey survey = {.rule_context = rule_context};
    model_each (const struct pattern, pattern, &model->patterns)
        if (pattern->write)
            note_write(&survey, (pattern_id)pattern_row);
    model_each (const struct edge, edge, &model->edges)
        note_edge(&survey, edge);
    /* Results that are left unread at the end are the program's own business. */
    vec_each (const struct stores, stores, &survey.all)
        if (!stores->may_be_read && stores->overwriter && stores->chosen_bytes &&
            (stores->overwritten >= stores->bytes / 2 ||
             context_is_aggregated(model, stores->overwriter->from)))
            add(&survey, stores);
    vec_free(&survey.all);
    map_free(&survey.number_of);
}

const struct rule dead_store_rule = {
    .name = "dead-store", .examine = examine, .sums_whole_run = true, .bundles_any_two = true};
