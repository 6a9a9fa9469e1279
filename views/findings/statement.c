#include "views/findings/statement.h"

#include "base/alloc.h"

bool visit_at(struct store *store, track_id track, uint32_t row, position at,
              struct span_item *visit)
{
    struct series spans = store_series(store, SERIES_SPANS, track, row);
    const uint64_t begun = series_count_before(&spans, at + 1);
    union item item;
    if (!begun || !series_get(&spans, begun - 1, &item) || !interval_holds(item.when, at))
        return false;
    *visit = item.span;
    return true;
}

struct statement statement_at(struct store *store, track_id track, position at, position other)
{
    const struct model *model = store_model(store);
    struct statement statement = {.when = {at, at + 1}, .weight = 1};
    struct span_item visit;
    for (uint32_t row = 0; visit_at(store, track, row, at, &visit); row++) {
        const context_id context = (context_id)visit.context;
        /* The user cannot insert code between the runtime's outer frames. */
        const bool in_users_code =
            statement.scope && !model_context_site(model, statement.scope)->runtime;
        if (!interval_holds(visit.when, other) &&
            (in_users_code || context_is_loop(model, context))) {
            statement.context = context;
            statement.when = visit.when;
            statement.weight = visit.weight;
            break;
        }
        statement.scope = context;
        statement.weight = visit.folded ? visit.iterations : visit.weight;
    }
    return statement;
}

uint64_t statement_executions(const struct model *model, const struct statement *statement)
{
    const struct context *scope = model_context(model, statement->scope);
    if (statement->context)
        return calls_in_detail(model_context(model, statement->context));
    return context_is_loop(model, statement->scope) ? scope->iterations : scope->calls;
}

site_id statement_site(const struct model *model, const struct statement *statement, site_id access)
{
    const struct context *context = model_context(model, statement->context);
    if (!statement->context)
        return access;
    return context->call_site ? context->call_site : context->site;
}

struct label statement_label(const struct model *model, const struct statement *statement,
                             site_id access)
{
    const struct label location = label_location(model, statement_site(model, statement, access));
    if (!statement->context)
        return location.text[0] ? label_printf("the access at %.64s", location.text)
                                : label_printf("that access");
    const site_id site = model_context(model, statement->context)->site;
    const enum site_kind kind = model_site(model, site)->kind;
    const struct label name = label_site(model, site);
    struct label what = label_printf("the scope %.44s", name.text);
    if (kind == SITE_FUNCTION)
        what = label_printf("the call to %.44s", name.text);
    else if (kind == SITE_CONDITIONAL)
        what = label_printf("the `%.44s` block", name.text);
    else if (kind == SITE_PARALLEL)
        what = label_printf("the parallel region");
    else if (kind == SITE_LOOP && slice_starts_with(slice_of(name.text), "loop"))
        what = label_printf("the %.44s", name.text);
    else if (kind == SITE_LOOP)
        what = label_printf("the loop %.44s", name.text);
    return location.text[0] ? label_printf("%.56s (%.36s)", what.text, location.text) : what;
}

void distinction_add(const struct model *model, struct distinction *distinction, context_id own,
                     context_id other)
{
    if (model_is_within(model, other, own))
        return;
    while (!model_is_within(model, other, model_context(model, own)->parent))
        own = model_context(model, own)->parent;
    /* Both lie on one stack, where ids rise inward. */
    distinction->innermost = MAX(distinction->innermost, own);
    distinction->outermost = distinction->outermost ? MIN(distinction->outermost, own) : own;
}

void distinction_advise(const struct model *model, struct distinction distinction,
                        struct finding *finding)
{
    if (!distinction.innermost)
        return;
    const struct statement inner = {.context = distinction.innermost};
    const struct statement outer = {.context = distinction.outermost};
    struct bytes *const advices[] = {&finding->advice, &finding->shared_advice};
    for (size_t at = 0; at < COUNT_OF(advices) && advices[at]->length; at++) {
        bytes_printf(advices[at], " Other callers differ, so do this only under %s",
                     statement_label(model, &inner, 0).text);
        if (outer.context != inner.context)
            bytes_printf(advices[at], ", within %s", statement_label(model, &outer, 0).text);
        bytes_append_byte(advices[at], '.');
    }
    finding->caller = statement_site(model, &inner, 0);
}

struct label label_progress(const struct model *model, position at)
{
    return number_percent(100.0 * (double)at / (double)MAX(model->overview.end, UINT64_C(1)));
}
