/* A scope in a loop that reads nothing that the loop writes, and rewrites the same data. */
#include "base/alloc.h"
#include "store/evidence.h"
#include "views/findings/rule.h"

enum {
    RETURN_ADDRESS_BYTES = 8
};

/* What is known of a scope that is directly in a loop. */
struct scope_facts {
    bool varies;
    bool reads;          /* a buffer; if not, its values must come from registers */
    buffer_id rewritten; /* in the next iteration */
    uint64_t from_stack; /* bytes of stack memory that the loop wrote and the scope read */
};

static context_id parent_of(const struct model *model, context_id context)
{
    return model_context(model, context)->parent;
}

static void note_pattern(const struct model *model, const struct pattern *pattern,
                         struct scope_facts *facts_of)
{
    uint32_t loops_around = 0;
    for (context_id at = pattern->context; at; at = parent_of(model, at))
        loops_around += context_is_loop(model, parent_of(model, at));
    for (context_id scope = pattern->context; scope; scope = parent_of(model, scope)) {
        const context_id loop = parent_of(model, scope);
        if (!context_is_loop(model, loop))
            continue;
        const uint32_t bit = --loops_around;
        const uint64_t iterations = MAX(model_context(model, loop)->iterations, UINT64_C(1));
        facts_of[scope].varies |=
            bit >= 64 || !(pattern->repeats_in >> bit & 1) || pattern->count % iterations != 0;
        facts_of[scope].reads |= !pattern->write && !model_buffer(model, pattern->buffer)->minor;
    }
}

/* Notes an edge that ends in `scope`, which is directly in `loop`. */
static void note_incoming_edge(const struct model *model, const struct edge *edge, context_id scope,
                               context_id loop, struct scope_facts *facts)
{
    if (!model_is_within(model, edge->from, loop))
        return;
    const bool on_stack = model_buffer(model, edge->buffer)->kind == BUFFER_STACK;
    const bool from_itself = model_is_within(model, edge->from, scope);
    const bool carried = edge->carrier && model_is_within(model, loop, edge->carrier);
    if (edge->kind == EDGE_READ_AFTER_WRITE && on_stack && edge->from == loop &&
        edge->to == scope && !context_is_loop(model, scope))
        facts->from_stack = count_add(facts->from_stack, edge->bytes);
    else if (edge->kind == EDGE_READ_AFTER_WRITE)
        facts->varies |= !from_itself || carried;
    else if (edge->kind == EDGE_WRITE_AFTER_WRITE && !on_stack && !from_itself)
        facts->varies = true; /* It resets what the rest of the loop changes. */
    else if (edge->kind == EDGE_WRITE_AFTER_WRITE && edge->carrier == loop &&
             !model_buffer(model, edge->buffer)->minor)
        facts->rewritten = edge->buffer;
}

static void add(struct rule_context *rule_context, context_id id, buffer_id rewritten)
{
    const struct model *model = rule_context->model;
    const struct context *scope = model_context(model, id);
    const struct context *loop = model_context(model, scope->parent);
    struct finding *finding = rule_context_add(rule_context, FINDING_LOOP_INVARIANT,
                                               scope->call_site ? scope->call_site : scope->site);
    finding->other_site = loop->site;
    finding->buffer = rewritten;
    finding->subject = label_scope(model, scope->site);
    finding->caveat = caveat_about_accesses(model, rewritten);
    if (!finding->caveat)
        finding->caveat = "the trace does not show values in registers, such as the loop's counter";
    finding->context = id;
    finding->at = scope->first;
    const uint64_t time = rule_context_time_of(rule_context, id);
    const uint64_t kept = count_multiply(time / scope->calls, loop->calls);
    rule_context_set_gain(rule_context, finding, GAIN_TIME,
                          time == UNKNOWN ? UNKNOWN : time - kept);
    bytes_printf(&finding->message,
                 "In every iteration of %s, %s reads the same unchanged data and rewrites %s.",
                 label_scope_with_location(model, loop->site).text, finding->subject.text,
                 label_buffer(model, rewritten).text);
    bytes_append_string(&finding->advice, "Do it once, before the loop.");
    finding_ask_to_check(finding, finding->caveat,
                         "it takes no scalar that changes, such as the counter");
    finding->loops[0] = context_is_loop(model, id) ? id : 0;
}

/* Whether the compiler knows that a scope takes a scalar that its loop changes. */
static bool takes_changing_scalar(struct rule_context *rule_context, context_id id)
{
    const struct model *model = rule_context->model;
    const context_id loop = parent_of(model, id);
    struct slice rest = site_facts(model, model_context(model, loop)->site);
    for (struct fact fact; fact_take_kind(&rest, FACT_VARIES, &fact);)
        if (fact.first_line == index_line_in(&rule_context->index, loop, id))
            return true;
    return effects_compare(&rule_context->effects, &(struct stretch){.scope = id},
                           &(struct stretch){.scope = loop, .except = {id}})
               .independence == DEPENDENT;
}

static bool is_chosen(const struct rule_context *rule_context, context_id scope)
{
    const struct row_list patterns = index_patterns_within(&rule_context->index, scope);
    vec_each (const pattern_id, id, &patterns)
        if (query_has_track(rule_context->query, model_pattern(rule_context->model, *id)->track))
            return true;
    return false;
}

static void examine(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    if (!trace_has_addresses(model) || !trace_has_every_access(model) || trace_is_narrowed(model))
        return;
    struct scope_facts *facts_of = NEW_ARRAY(struct scope_facts, model->contexts.count);
    model_each (const struct pattern, pattern, &model->patterns)
        note_pattern(model, pattern, facts_of);
    model_each (const struct edge, edge, &model->edges)
        for (context_id scope = edge->to; scope; scope = parent_of(model, scope))
            if (!facts_of[scope].varies && context_is_loop(model, parent_of(model, scope)))
                note_incoming_edge(model, edge, scope, parent_of(model, scope), &facts_of[scope]);

    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct scope_facts *facts = &facts_of[id];
        const struct context *scope = model_context(model, id);
        const struct context *loop = model_context(model, scope->parent);
        if (!facts->varies && facts->reads && facts->rewritten && is_chosen(rule_context, id) &&
            scope->calls == loop->iterations && scope->calls > loop->calls &&
            facts->from_stack <= count_multiply(scope->calls, RETURN_ADDRESS_BYTES) &&
            !takes_changing_scalar(rule_context, id))
            add(rule_context, id, facts->rewritten);
    }
    free(facts_of);
}

const struct rule loop_invariant_rule = {
    .name = "loop-invariant", .examine = examine, .sums_whole_run = true};
