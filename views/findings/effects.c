#include "views/findings/effects.h"

#include "base/alloc.h"
#include "base/map.h"
#include "views/text/labels.h"

/* Reading the facts */

static bool is_access(const struct fact *fact)
{
    return fact->kind == FACT_READS || fact->kind == FACT_WRITES;
}

static bool is_call(const struct fact *fact)
{
    return fact->kind == FACT_CALLS || fact->kind == FACT_CALLS_SYSTEM;
}

/* The accesses that the run shows in a context, as facts of a scope would state them. */
static effect_list traced_accesses(const struct access_index *index, context_id context)
{
    effect_list traced = {0};
    struct map seen = {0};
    const struct row_list patterns = index_patterns_in(index, context);
    vec_each (const pattern_id, id, &patterns) {
        const struct pattern *pattern = model_pattern(index->model, *id);
        if (map_get(&seen, map_key(pattern->site, pattern->write)))
            continue;
        map_set(&seen, map_key(pattern->site, pattern->write), true);
        struct slice rest = site_facts(index->model, pattern->site);
        struct fact access;
        struct fact steps;
        if (fact_take_kind(&rest, FACT_ACCESS, &access) &&
            fact_take_kind(&rest, FACT_STEPS, &steps))
            vec_push(&traced,
                     (struct effect){.fact = {pattern->write ? FACT_WRITES : FACT_READS,
                                              steps.number & PLACE_TYPES, .name = access.name}});
    }
    map_free(&seen);
    return traced;
}

static bool is_traced(const effect_list *traced, const struct fact *fact)
{
    vec_each (const struct effect, access, traced)
        if (access->fact.kind == fact->kind &&
            access->fact.number == (fact->number & PLACE_TYPES) &&
            slice_equals(access->fact.name, fact->name))
            return true;
    return false;
}

/* Has the key (0, hash) for each traced function, and (scope, line) for each call to one. */
static struct map traced_calls(const struct model *model)
{
    struct map calls = {0};
    model_each (const struct context, context, &model->contexts) {
        struct slice rest = site_facts(model, context->site);
        struct fact identity;
        if (!fact_take(&rest, &identity) || !identity.number)
            continue;
        map_set(&calls, map_key(0, identity.number), true);
        if (context->parent)
            map_set(&calls, map_key(context->parent, model_site(model, context->call_site)->line),
                    true);
    }
    return calls;
}

static bool is_traced_call(const struct map *calls, context_id scope, const struct fact *call)
{
    if (call->number)
        return map_get(calls, map_key(0, call->number));
    return map_get(calls, map_key(scope, call->first_line)) &&
           map_get(calls, map_key(scope, call->last_line));
}

static void read_scope(struct effects *effects, const struct map *calls, context_id scope)
{
    const struct model *model = effects->index->model;
    struct effect effect = {{FACT_CUT, .name = slice_of("")}, scope, scope};
    while (model_context_site(model, effect.function)->kind == SITE_LOOP ||
           model_context_site(model, effect.function)->kind == SITE_CONDITIONAL)
        effect.function = model_context(model, effect.function)->parent;
    /* A context without calls is only that of samples. */
    if (!context_has_facts(model, scope) && !model_context_site(model, scope)->runtime &&
        model_context(model, scope)->calls)
        vec_push(&effects->all, effect);
    effect_list traced = traced_accesses(effects->index, scope);
    struct slice rest = site_facts(model, model_context(model, scope)->site);
    while (fact_take(&rest, &effect.fact))
        if (effect.fact.kind != FACT_IDENTITY && effect.fact.kind != FACT_INTERCHANGE &&
            !(is_access(&effect.fact) && is_traced(&traced, &effect.fact)) &&
            !(effect.fact.kind == FACT_CALLS && is_traced_call(calls, scope, &effect.fact)))
            vec_push(&effects->all, effect);
    vec_free(&traced);
}

static void read_all(struct effects *effects)
{
    const struct access_index *index = effects->index;
    const size_t count = index->model->contexts.count;
    struct map calls = traced_calls(index->model);
    context_id *in_order = NEW_ARRAY(context_id, count);
    for (context_id id = 0; id < count; id++)
        in_order[index->order[id]] = id;
    for (size_t at = 1; calls.count && at < count; at++)
        read_scope(effects, &calls, in_order[at]);
    free(in_order);
    map_free(&calls);
    effects->is_read = true;
}

effect_list effects_within(struct effects *effects, context_id scope)
{
    const struct access_index *index = effects->index;
    if (!index->order)
        return (effect_list){0};
    if (!effects->is_read)
        read_all(effects);
    const effect_list *all = &effects->all;
    size_t first;
    size_t end;
    BISECT(first, 0, all->count, index->order[all->items[first].scope] < index->order[scope]);
    BISECT(end, first, all->count, index->order[all->items[end].scope] < index->order_end[scope]);
    return first < end ? (effect_list){all->items + first, end - first, 0} : (effect_list){0};
}

bool stretch_may_hold(const struct access_index *index, const struct stretch *stretch,
                      const struct effect *effect)
{
    if (!index_is_within(index, effect->scope, stretch->scope))
        return false;
    for (size_t at = 0; at < COUNT_OF(stretch->except); at++)
        if (stretch->except[at] && index_is_within(index, effect->scope, stretch->except[at]))
            return false;
    uint32_t first = effect->fact.first_line;
    uint32_t last = effect->fact.last_line;
    if (effect->scope != stretch->scope)
        first = last = index_line_in(index, stretch->scope, effect->scope);
    return !last ||
           (last >= stretch->first_line && (!stretch->last_line || first <= stretch->last_line));
}

/* Comparing them */

struct slice path_last_name(struct slice path)
{
    return slice_after_last(slice_after_last(slice_after_last(path, '.'), '>'), '%');
}

static struct label label_effect(const struct model *model, const struct effect *effect)
{
    const struct label place =
        label_file_line(model_string(model, model_context_site(model, effect->scope)->file),
                        effect->fact.first_line);
    if (!effect->fact.name.length)
        return label_printf("the %s at %.24s", is_call(&effect->fact) ? "call" : "access",
                            place.text);
    return label_printf("%.*s", (int)MIN(effect->fact.name.length, 32U), effect->fact.name.data);
}

static uint32_t home_of(const struct effect *effect)
{
    return is_access(&effect->fact) ? effect->fact.number & (PLACE_LOCAL | PLACE_GLOBAL) : 0;
}

/* A function's variables exist only for the code within it. */
static bool is_out_of_reach(const struct access_index *index, const struct effect *local,
                            const struct effect *other)
{
    return home_of(local) == PLACE_LOCAL && !index_is_within(index, other->scope, local->function);
}

static enum independence compare_accesses(const struct effect *a, const struct effect *b)
{
    const uint32_t both = a->fact.number & b->fact.number;
    if (a->fact.kind != FACT_WRITES && b->fact.kind != FACT_WRITES)
        return INDEPENDENT;
    if (home_of(a) && home_of(b)) {
        const bool is_one_frame =
            a->function == b->function &&
            a->fact.number >> PLACE_DECLARED_SHIFT == b->fact.number >> PLACE_DECLARED_SHIFT;
        if (home_of(a) != home_of(b) || (home_of(a) == PLACE_LOCAL && !is_one_frame))
            return INDEPENDENT;
    }
    if (!(both & PLACE_TYPES))
        return INDEPENDENT;
    const bool is_whole = (a->fact.number & PLACE_TYPES) == PLACE_TYPES ||
                          (b->fact.number & PLACE_TYPES) == PLACE_TYPES;
    const bool have_names = a->fact.name.length && b->fact.name.length;
    if (have_names && (both & PLACE_MEMBER) && !is_whole &&
        !slice_equals(path_last_name(a->fact.name), path_last_name(b->fact.name)))
        return INDEPENDENT;
    if (have_names && slice_equals(a->fact.name, b->fact.name))
        return DEPENDENT;
    if (home_of(a) && home_of(b))
        return have_names && !is_whole ? INDEPENDENT : UNDECIDED;
    return both & PLACE_REACHABLE ? UNDECIDED : INDEPENDENT;
}

static struct verdict compare_with_call(const struct model *model, const struct effect *call,
                                        const struct effect *other)
{
    /* The library's functions with effects keep a state, as rand() and printf() do. */
    if (is_call(&other->fact) && call->fact.name.length &&
        slice_equals(call->fact.name, other->fact.name))
        return (struct verdict){.independence = DEPENDENT};
    const bool takes_none = call->fact.kind == FACT_CALLS_SYSTEM && !call->fact.number;
    if (!is_call(&other->fact) && (takes_none || !(other->fact.number & PLACE_REACHABLE)))
        return (struct verdict){0};
    return (struct verdict){UNDECIDED, "it calls code that is not traced",
                            label_printf("%.34s does not %s %.34s", label_effect(model, call).text,
                                         is_call(&other->fact) ? "share state with" : "use",
                                         label_effect(model, other).text)};
}

static struct verdict compare(const struct access_index *index, const struct effect *a,
                              const struct effect *b)
{
    const struct model *model = index->model;
    if (is_out_of_reach(index, a, b) || is_out_of_reach(index, b, a))
        return (struct verdict){0};
    if (is_call(&a->fact) || is_call(&b->fact))
        return is_call(&a->fact) ? compare_with_call(model, a, b) : compare_with_call(model, b, a);
    const enum independence independence = compare_accesses(a, b);
    if (independence != UNDECIDED)
        return (struct verdict){.independence = independence};
    return (struct verdict){UNDECIDED, "small variables behind pointers are not traced",
                            label_printf("%.34s and %.34s are different memory",
                                         label_effect(model, a).text, label_effect(model, b).text)};
}

/* Lists a stretch's accesses and calls. One that may do anything makes the verdict undecided. */
static effect_list list_effects(struct effects *effects, const struct stretch *stretch,
                                struct verdict *verdict)
{
    const struct access_index *index = effects->index;
    const effect_list within = effects_within(effects, stretch->scope);
    effect_list list = {0};
    context_id outside = 0; /* an inner scope is in the stretch as a whole, or not at all */
    vec_each (const struct effect, effect, &within) {
        if (outside && index_is_within(index, effect->scope, outside))
            continue;
        if (!stretch_may_hold(index, stretch, effect)) {
            outside = effect->scope == stretch->scope ? 0 : effect->scope;
            continue;
        }
        const struct fact *fact = &effect->fact;
        const bool is_callees_own = is_access(fact) && (fact->number & PLACE_LOCAL) &&
                                    !index_is_within(index, stretch->scope, effect->function);
        /* OpenMP keeps a thread's bounds in variables that the source does not declare. */
        const bool is_compilers =
            is_access(fact) && !fact->name.length && (fact->number & PLACE_LOCAL) &&
            model_context_site(index->model, effect->function)->kind == SITE_PARALLEL;
        if (is_callees_own || is_compilers)
            continue;
        if (is_access(fact) || is_call(fact))
            vec_push(&list, *effect);
        if (fact->kind == FACT_CALLS || fact->kind == FACT_CUT) {
            const struct label name =
                fact->kind == FACT_CALLS
                    ? label_effect(index->model, effect)
                    : label_scope(index->model, model_context(index->model, effect->scope)->site);
            verdict_raise(verdict,
                          (struct verdict){
                              UNDECIDED, "the compiler has not seen all the code",
                              label_printf("%.48s shares no variable with the loops", name.text)});
        }
    }
    return list;
}

struct verdict effects_compare(struct effects *effects, const struct stretch *one,
                               const struct stretch *other)
{
    struct verdict verdict = {0};
    effect_list ones = list_effects(effects, one, &verdict);
    effect_list others = list_effects(effects, other, &verdict);
    vec_each (const struct effect, a, &ones)
        vec_each (const struct effect, b, &others)
            if (verdict.independence != DEPENDENT)
                verdict_raise(&verdict, compare(effects->index, a, b));
    vec_free(&ones);
    vec_free(&others);
    return verdict;
}

struct verdict effects_check_aliases(struct effects *effects, context_id scope)
{
    struct verdict verdict = {0};
    effect_list list = list_effects(effects, &(struct stretch){.scope = scope}, &verdict);
    vec_each (const struct effect, a, &list)
        for (const struct effect *b = list.items; b < a; b++)
            if (!slice_equals(a->fact.name, b->fact.name))
                verdict_raise(&verdict, compare(effects->index, a, b));
    vec_free(&list);
    return verdict;
}
