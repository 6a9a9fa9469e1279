#include "views/findings/fusion_test.h"

#include "base/alloc.h"

/* Whether a scope holds a call to a library, such as printf(), that leaves no access behind. */
static bool calls_library(const struct rule_context *rule_context, context_id scope)
{
    const struct row_list patterns = index_patterns_within(&rule_context->index, scope);
    vec_each (const pattern_id, id, &patterns) {
        const struct pattern *pattern = model_pattern(rule_context->model, *id);
        if (pattern->write && model_site(rule_context->model, pattern->site)->runtime &&
            model_buffer(rule_context->model, pattern->buffer)->kind != BUFFER_STACK)
            return true;
    }
    return false;
}

/* A trace of machine instructions has all of memory, but no registers. */
static struct verdict test_without_facts(const struct rule_context *rule_context,
                                         const struct loop_pair *pair)
{
    if (model_context_site(rule_context->model, pair->first)->may_reduce)
        return (struct verdict){
            UNDECIDED, "the first loop may compute a scalar, and registers are not traced",
            label_printf("the second needs no scalar, such as a sum, that the first computes")};
    if (calls_library(rule_context, pair->first) && calls_library(rule_context, pair->second))
        return (struct verdict){UNDECIDED, "both loops call a library",
                                label_printf("the order of their calls does not matter")};
    return (struct verdict){0};
}

/* Variables in registers: those that the first loop leaves a value in, and those that it reads. */
static struct verdict test_results(const struct rule_context *rule_context,
                                   const struct loop_pair *pair, context_id common)
{
    const struct model *model = rule_context->model;
    bool returns = false;
    for (context_id at = pair->first; at != common; at = model_context(model, at)->parent)
        returns |= model_context_site(model, at)->kind != SITE_LOOP &&
                   model_context_site(model, at)->kind != SITE_CONDITIONAL;
    const uint32_t second = index_line_in(&rule_context->index, common, pair->second);
    struct verdict verdict = {0};
    struct slice rest = site_facts(model, model_context(model, pair->second)->site);
    struct fact identity;
    const bool is_beside = model_context(model, pair->second)->parent == common;
    const uint32_t end =
        is_beside && fact_take(&rest, &identity) ? MAX(identity.last_line, second) : second;
    rest = site_facts(model, model_context(model, pair->first)->site);
    for (struct fact fact; fact_take(&rest, &fact);) {
        /* What a function does with a result before it returns lies between the loops. */
        if ((fact.kind == FACT_RESULT || fact.kind == FACT_FEEDS || fact.kind == FACT_REASSIGNED) &&
            (returns || !second || fact.first_line <= end))
            verdict.independence = DEPENDENT;

        /* The second loop may be in a call that spans several lines. */
        else if (fact.kind == FACT_RESULT && !is_beside)
            verdict_raise(
                &verdict,
                (struct verdict){UNDECIDED, "the first loop leaves a result in a register",
                                 label_printf("the second does not need %.*s",
                                              (int)MIN(fact.name.length, 32U), fact.name.data)});
    }
    return verdict;
}

struct verdict fusion_test(struct rule_context *rule_context, const struct loop_pair *pair)
{
    const struct model *model = rule_context->model;
    const struct access_index *index = &rule_context->index;
    if (!context_has_facts(model, pair->first) || !context_has_facts(model, pair->second))
        return test_without_facts(rule_context, pair);
    const context_id common = index_common_scope(index, pair->first, pair->second);
    const struct stretch first = {.scope = pair->first};
    struct verdict verdict = test_results(rule_context, pair, common);
    verdict_raise(&verdict, effects_compare(&rule_context->effects, &first,
                                            &(struct stretch){.scope = pair->second}));

    if (model_context_site(model, pair->first)->line ==
            model_context_site(model, pair->second)->line &&
        model_context(model, pair->first)->parent == common)
        verdict_raise(
            &verdict,
            (struct verdict){UNDECIDED, "the loops share a line of the source",
                             label_printf("the second assigns no variable that the first reads")});

    /* The code between: out from the first, along the scope of both, and in to the second. */
    context_id children[] = {pair->first, pair->second};
    for (size_t side = 0; side < COUNT_OF(children); side++) {
        for (context_id scope; (scope = model_context(model, children[side])->parent) != common;
             children[side] = scope) {
            const uint32_t line = index_line_in(index, scope, children[side]);
            const struct stretch part = {scope, side ? 0 : line, side ? line : 0, {children[side]}};
            verdict_raise(&verdict, effects_compare(&rule_context->effects, &first, &part));
        }
    }
    struct stretch between = {common,
                              index_line_in(index, common, pair->first),
                              index_line_in(index, common, pair->second),
                              {children[0], children[1]}};
    if (between.first_line > between.last_line)
        between.first_line = between.last_line = 0;
    verdict_raise(&verdict, effects_compare(&rule_context->effects, &first, &between));
    return verdict;
}
