#include "views/findings/reordering.h"

#include "store/evidence.h"

static struct label label_name(struct slice name, const char *otherwise)
{
    return name.length ? label_printf("%.*s", (int)MIN(name.length, 32U), name.data)
                       : label_printf("%s", otherwise);
}

static struct verdict doubt_about_array(const char *reason, const char *name)
{
    return (struct verdict){
        UNDECIDED, reason,
        label_printf("the new order reverses no two accesses to an element of %.36s", name)};
}

static struct verdict compilers_verdict(const struct fact *fact)
{
    switch (fact->number & INTERCHANGE_VERDICT) {
    case INTERCHANGE_SAFE:
        return (struct verdict){0};
    case INTERCHANGE_SUBSCRIPTS:
        return doubt_about_array("the compiler cannot compare the subscripts",
                                 label_name(fact->name, "an array").text);
    case INTERCHANGE_REORDERS:
        return (struct verdict){UNDECIDED, "a reduction changes its order",
                                label_printf("%.32s may be computed in another order, and round "
                                             "differently",
                                             label_name(fact->name, "the result").text)};
    case INTERCHANGE_BOUNDS:
        return (struct verdict){UNDECIDED, "the loops' bounds are irregular",
                                label_printf("the bounds allow it, and no dependence is reversed")};
    case INTERCHANGE_CALLS:
        return (struct verdict){UNDECIDED, "the loops make calls",
                                label_printf("the order of the calls to %.32s does not matter",
                                             label_name(fact->name, "a pointer").text)};
    default:
        return (struct verdict){.independence = DEPENDENT};
    }
}

/* The compiler took pointers of different names to point to different blocks. */
static struct verdict check_pointers(const struct rule_context *rule_context, context_id outer)
{
    const struct model *model = rule_context->model;
    const struct row_list patterns = index_patterns_within(&rule_context->index, outer);
    struct verdict verdict = {0};
    struct map writer_of = {0};
    for (int compares = 0; compares < 2; compares++) {
        vec_each (const pattern_id, id, &patterns) {
            const struct pattern *pattern = model_pattern(model, *id);
            const site_id writer = (site_id)map_get(&writer_of, pattern->buffer);
            struct slice rests[] = {site_facts(model, pattern->site), site_facts(model, writer)};
            struct fact own;
            struct fact other;
            if (!compares && pattern->write)
                map_set(&writer_of, pattern->buffer, pattern->site);
            else if (compares && fact_take_kind(&rests[0], FACT_ACCESS, &own) &&
                     fact_take_kind(&rests[1], FACT_ACCESS, &other) && own.number != other.number)
                verdict_raise(
                    &verdict,
                    (struct verdict){UNDECIDED, "two pointers lead to one buffer",
                                     label_printf("%.32s and %.32s do not overlap",
                                                  label_name(own.name, "the reads").text,
                                                  label_name(other.name, "the writes").text)});
            if (pattern->estimated)
                verdict_raise(&verdict, (struct verdict){UNDECIDED, CAVEAT_UNWATCHED,
                                                         label_printf("the arrays never overlap")});
        }
    }
    map_free(&writer_of);
    return verdict;
}

/* Without the compiler, a loop is known to be free to move only if it carries no dependence. */
static struct verdict check_run(const struct rule_context *rule_context, context_id outer)
{
    const struct model *model = rule_context->model;
    const struct row_list patterns = index_patterns_within(&rule_context->index, outer);
    struct map seen = {0};
    buffer_id carried = 0;
    vec_each (const pattern_id, id, &patterns) {
        const struct pattern *pattern = model_pattern(model, *id);
        if (!pattern->write || map_get(&seen, pattern->buffer) ||
            model_buffer(model, pattern->buffer)->kind == BUFFER_STACK)
            continue;
        map_set(&seen, pattern->buffer, true);
        const struct row_list edges = index_edges_of(&rule_context->index, pattern->buffer);
        vec_each (const uint32_t, row, &edges)
            if (model_edge(model, *row)->carrier == outer)
                carried = pattern->buffer;
    }
    map_free(&seen);
    if (carried)
        return doubt_about_array("the outer loop carries a dependence, whose direction only "
                                 "catscope-cc tells",
                                 label_buffer(model, carried).text);
    if (model_context_site(model, outer)->may_reduce ||
        model_context_site(model, outer)->may_break || caveat_about_accesses(model, 0) ||
        context_has_facts(model, outer))
        return (struct verdict){UNDECIDED, "the trace does not show scalars",
                                label_printf("no iteration passes a scalar, such as a sum, to the "
                                             "next")};
    return (struct verdict){0};
}

/* The part of an iteration that a context is in: before the inner loop, in it, or after it. */
static int part_of(const struct access_index *index, context_id inner, context_id context)
{
    const context_id common = index_common_scope(index, inner, context);
    const uint32_t own = index_line_in(index, common, inner);
    const uint32_t line = index_line_in(index, common, context);
    return own && line ? COMPARE(line, own) : 0;
}

/* A buffer through which the run shows a dependence that splitting would reverse; or 0. */
static buffer_id find_reversal(const struct access_index *index, context_id inner, context_id outer)
{
    const struct model *model = index->model;
    const struct row_list patterns = index_patterns_within(index, inner);
    struct map seen = {0};
    buffer_id found = 0;
    vec_each (const pattern_id, id, &patterns) {
        const buffer_id buffer = model_pattern(model, *id)->buffer;
        if (found || map_get(&seen, buffer) || model_buffer(model, buffer)->minor)
            continue;
        map_set(&seen, buffer, true);
        const struct row_list edges = index_edges_of(index, buffer);
        vec_each (const uint32_t, row, &edges) {
            const struct edge *edge = model_edge(model, *row);
            if (edge->carrier == outer &&
                (!edge->approximate || context_is_aggregated(model, inner)) &&
                part_of(index, inner, edge->from) > part_of(index, inner, edge->to))
                found = buffer;
        }
    }
    map_free(&seen);
    return found;
}

static bool find_fact(const struct model *model, context_id inner, context_id outer,
                      struct fact *fact)
{
    uint32_t levels = 0;
    for (context_id at = inner; at != outer; at = model_context(model, at)->parent) {
        const enum site_kind kind = model_context_site(model, at)->kind;
        if (kind != SITE_LOOP && kind != SITE_CONDITIONAL)
            return false;
        levels += kind == SITE_LOOP;
    }
    struct slice rest = site_facts(model, model_context(model, inner)->site);
    while (fact_take_kind(&rest, FACT_INTERCHANGE, fact))
        if (INTERCHANGE_LEVELS(fact->number) == levels)
            return true;
    return false;
}

struct reordering reordering_test(struct rule_context *rule_context, context_id inner,
                                  context_id outer)
{
    const struct model *model = rule_context->model;
    struct fact fact;
    struct reordering result = {inner, outer,
                                .is_compilers = find_fact(model, inner, outer, &fact)};
    if (result.is_compilers) {
        result.verdict = compilers_verdict(&fact);
        result.splits = fact.number & INTERCHANGE_SPLITS;
        result.is_triangular = fact.number & INTERCHANGE_TRIANGULAR;
        *(result.verdict.independence ? &result.obstacle : &result.scalars) = fact.name;
    }
    const struct row_list callers =
        index_contexts_of(&rule_context->index, model_context(model, outer)->site);
    vec_each (const context_id, loop, &callers) {
        if (result.verdict.independence)
            break;
        result.verdict = result.is_compilers ? check_pointers(rule_context, *loop)
                                             : check_run(rule_context, *loop);
        verdict_raise(&result.verdict, effects_check_aliases(&rule_context->effects, *loop));
    }
    const buffer_id reversed = result.verdict.independence == UNDECIDED
                                   ? find_reversal(&rule_context->index, inner, outer)
                                   : 0;
    if (reversed) {
        result.verdict.independence = DEPENDENT;
        result.obstacle = slice_of(model_string(model, model_buffer(model, reversed)->name));
    }
    if (model_context_site(model, model_context(model, outer)->parent)->kind == SITE_PARALLEL)
        verdict_raise(&result.verdict,
                      (struct verdict){UNDECIDED, "the outer loop is in a parallel region",
                                       label_printf("the threads can share the new outer loop")});
    return result;
}

void reordering_advise(const struct model *model, const struct reordering *reordering,
                       struct finding *finding)
{
    const site_id outer = model_context(model, reordering->outer)->site;
    if (reordering->splits)
        bytes_printf(&finding->advice,
                     " Split `%s` first, so that the statements before and after the inner loop "
                     "get loops of their own.",
                     label_site(model, outer).text);
    if (reordering->scalars.length)
        bytes_printf(&finding->advice,
                     " Keep %.*s in an array, with an element for each iteration.",
                     SLICE_ARGS(reordering->scalars));
    if (reordering->is_triangular)
        bytes_append_string(&finding->advice, " The inner bounds follow the outer counter, so "
                                              "rewrite both to cover the same iterations.");
    if (reordering->verdict.independence)
        finding_ask_to_check(finding, reordering->verdict.reason, "%s",
                             reordering->verdict.check.text);
    bytes_assign(&finding->shared_advice, bytes_slice(&finding->advice));
    bytes_assign(&finding->brief, bytes_slice(&finding->message));
    finding->loops[0] = reordering->inner;
    finding->loops[1] = reordering->outer;
}

void reordering_advise_tiling(const struct model *model, const struct reordering *reordering,
                              uint64_t trips, struct finding *finding)
{
    bytes_printf(
        &finding->advice,
        "Tile the loops: cut %s into blocks of %s, and loop over those outside %s.",
        label_scope_with_location(model, model_context(model, reordering->inner)->site).text,
        number_counted(trips, "iteration", "iterations").text,
        label_scope_with_location(model, model_context(model, reordering->outer)->site).text);
    reordering_advise(model, reordering, finding);
}
