/*
 * A block that is not accessed may still be needed: by its container, which is asked for its size;
 * by code that is not traced, through a global; or by another process.
 */
#include "base/alloc.h"
#include "views/findings/rule.h"

struct guards {
    struct rule_context *rule_context;
    effect_list size_queries;
    effect_list unseen_calls;
    effect_list publications;
    bool forks;
};

enum holder_kind holder_kind_of(const struct model *model, buffer_id id)
{
    const struct buffer *buffer = model_buffer(model, id);
    enum holder_kind kind = HELD_BY_POINTER;
    context_id at = buffer->context;
    for (; at && model_context_site(model, at)->runtime; at = model_context(model, at)->parent) {
        const struct site *site = model_context_site(model, at);
        if (header_allocates_nodes(slice_of(model_string(model, site->file))))
            return HELD_IN_NODES;
        if (strstr(model_string(model, site->function), "std::"))
            kind = HELD_BY_CONTAINER;
    }
    struct slice rest = site_facts(model, model_context(model, at)->site);
    for (struct fact fact; fact_take_kind(&rest, FACT_CONTAINER, &fact);)
        if (fact.first_line == model_site(model, buffer->place)->line)
            kind = MAX(kind, fact.number ? HELD_IN_NODES : HELD_BY_CONTAINER);
    return kind;
}

/* The name that the outermost caller has for a container that is passed down as a parameter. */
static struct slice outermost_name(const struct model *model, const struct effect *query)
{
    struct fact fact = query->fact;
    for (context_id function = query->function; function && CONTAINER_PARAMETER(fact.number);) {
        const struct context *call = model_context(model, function);
        const uint32_t place = CONTAINER_PARAMETER(fact.number);
        struct slice rest = site_facts(model, model_context(model, call->parent)->site);
        struct fact passes;
        do {
            if (!fact_take_kind(&rest, FACT_PASSES, &passes))
                return fact.name;
        } while (CONTAINER_ARGUMENT(passes.number) != place ||
                 passes.first_line != model_site(model, call->call_site)->line);
        fact = passes;
        function = call->parent;
        while (function && model_context_site(model, function)->kind != SITE_FUNCTION)
            function = model_context(model, function)->parent;
    }
    return fact.name;
}

static struct label label_place(const struct model *model, const struct effect *effect)
{
    return label_file_line(model_string(model, model_context_site(model, effect->scope)->file),
                           effect->fact.last_line);
}

/* Returns false if the container is known to be asked for its size while it would be gone. */
static bool guard_container(const struct guards *guards, struct finding *finding)
{
    const struct rule_context *rule_context = guards->rule_context;
    const struct model *model = rule_context->model;
    const struct buffer *buffer = model_buffer(model, finding->buffer);
    const struct slice name = path_last_name(slice_of(model_string(model, buffer->name)));
    const struct effect *doubt = NULL;
    vec_each (const struct effect, query, &guards->size_queries) {
        if (!stretch_may_hold(&rule_context->index, &finding->idle, query))
            continue;
        if (slice_equals(path_last_name(outermost_name(model, query)), name))
            return false;
        doubt = doubt ? doubt : query;
    }
    const char *caveat = "a container can be asked for its size without an access to its elements";
    if (doubt)
        finding_ask_to_check(finding, caveat, "the size asked for at %s is not its own",
                             label_place(model, doubt).text);
    else if (!context_has_facts(model, model_ancestor(model, buffer->context, 1)))
        finding_ask_to_check(finding, caveat, "nothing asks for its size meanwhile");
    return true;
}

/* The global through which other code may reach a buffer, or NULL. */
static const struct effect *publication_of(const struct guards *guards, const struct buffer *buffer)
{
    const struct model *model = guards->rule_context->model;
    vec_each (const struct effect, effect, &guards->publications) {
        const uint32_t line = effect->fact.first_line;
        if (!line || line == model_site(model, buffer->place)->line ||
            (model_is_within(model, buffer->context, effect->scope) &&
             line == index_line_in(&guards->rule_context->index, effect->scope, buffer->context)))
            return effect;
    }
    return NULL;
}

static void guard_against_unseen_code(const struct guards *guards, struct finding *finding)
{
    const struct rule_context *rule_context = guards->rule_context;
    const struct buffer *buffer = model_buffer(rule_context->model, finding->buffer);
    const struct effect *global =
        guards->unseen_calls.count ? publication_of(guards, buffer) : NULL;
    if (!global && finding->other_buffer && guards->unseen_calls.count)
        global = publication_of(guards, model_buffer(rule_context->model, finding->other_buffer));
    vec_each (const struct effect, call, &guards->unseen_calls) {
        if (!global || !stretch_may_hold(&rule_context->index, &finding->idle, call))
            continue;
        finding_ask_to_check(finding, "code that is not traced can reach it through a global",
                             "the call%s%.*s at %s does not use it through %.*s",
                             call->fact.name.length ? " to " : "", SLICE_ARGS(call->fact.name),
                             label_place(rule_context->model, call).text,
                             SLICE_ARGS(global->fact.name));
        return;
    }
    if (guards->forks)
        finding_ask_to_check(finding, "a child process inherits it", "no child process uses it");
}

/* Returns false if the finding must go. */
static bool guard(const struct guards *guards, struct finding *finding)
{
    const struct model *model = guards->rule_context->model;
    const bool frees = finding->kind <= FINDING_REUSABLE;
    if (!frees && finding->kind != FINDING_ALLOCATION_IN_LOOP &&
        finding->kind != FINDING_DEAD_STORE)
        return true;
    const enum holder_kind holder = holder_kind_of(model, finding->buffer);
    if (finding->kind != FINDING_LEAK && holder == HELD_IN_NODES)
        return false;
    if (frees && holder == HELD_BY_CONTAINER && !guard_container(guards, finding))
        return false;
    if (finding->kind != FINDING_ALLOCATION_IN_LOOP)
        guard_against_unseen_code(guards, finding);
    return true;
}

void guards_apply(struct rule_context *rule_context)
{
    finding_list *findings = &rule_context->findings;
    if (!findings->count)
        return;
    struct guards guards = {.rule_context = rule_context};
    const effect_list all = effects_within(&rule_context->effects, 0);
    vec_each (const struct effect, effect, &all) {
        if (effect->fact.kind == FACT_ASKS_SIZE)
            vec_push(&guards.size_queries, *effect);
        else if (effect->fact.kind == FACT_CALLS)
            vec_push(&guards.unseen_calls, *effect);
        else if (effect->fact.kind == FACT_PUBLISHES)
            vec_push(&guards.publications, *effect);
        guards.forks |=
            effect->fact.kind == FACT_CALLS_SYSTEM && slice_is(effect->fact.name, "fork");
    }
    bool *flags = NEW_ARRAY(bool, findings->count);
    for (size_t at = 0; at < findings->count; at++)
        flags[at] = findings->items[at].is_repeat || guard(&guards, &findings->items[at]);
    findings_keep_flagged(findings, flags);
    vec_free(&guards.size_queries);
    vec_free(&guards.unseen_calls);
    vec_free(&guards.publications);
}
