#include "collect/llvm/extract/terms.h"

#include "base/alloc.h"

void terms_init(struct terms *terms)
{
    *terms = (struct terms){0};
    vec_extend(&terms->symbols, 1);
    vec_extend(&terms->loops, 1);
}

void terms_free(struct terms *terms)
{
    intern_free(&terms->forms);
    intern_free(&terms->sets);
    intern_free(&terms->symbol_keys);
    intern_free(&terms->loop_keys);
    vec_each (struct targets, targets, &terms->members)
        free(targets->items);
    vec_free(&terms->members);
    vec_free(&terms->symbols);
    vec_free(&terms->loops);
}

/* A form is kept from its constant to its last term. */
#define KEPT_FROM offsetof(struct affine, constant)

form_id form_intern(struct terms *terms, const struct affine *form)
{
    const size_t length = sizeof form->constant + form->count * sizeof *form->terms;
    return form->known
               ? intern_add(&terms->forms, (struct slice){(const char *)form + KEPT_FROM, length})
               : 0;
}

struct affine form_at(const struct terms *terms, form_id form)
{
    struct affine whole = {.known = form != 0};
    if (form) {
        const struct slice kept = intern_key(&terms->forms, form);
        memcpy((char *)&whole + KEPT_FROM, kept.data, kept.length);
        whole.count = (uint32_t)(kept.length / sizeof *whole.terms);
    }
    return whole;
}

form_id form_of_number(struct terms *terms, int64_t number)
{
    return intern_add(&terms->forms, INTERN_WORDS((uint64_t)number));
}

bool form_is_number(const struct terms *terms, form_id form, int64_t *number)
{
    const struct slice kept = intern_key(&terms->forms, form);
    if (kept.length != sizeof *number)
        return false;
    memcpy(number, kept.data, sizeof *number);
    return true;
}

static form_id combine(struct terms *terms, form_id a, form_id b, const char *operation,
                       struct affine (*compute)(const struct affine *, const struct affine *))
{
    const struct affine left = form_at(terms, a);
    const struct affine right = form_at(terms, b);
    const struct affine result = compute(&left, &right);
    return result.known ? form_intern(terms, &result) : form_of_operation(terms, operation, a, b);
}

form_id form_add(struct terms *terms, form_id a, form_id b)
{
    return combine(terms, a, b, "+", affine_add);
}

form_id form_subtract(struct terms *terms, form_id a, form_id b)
{
    return combine(terms, a, b, "-", affine_subtract);
}

form_id form_multiply(struct terms *terms, form_id a, form_id b)
{
    return combine(terms, a, b, "*", affine_multiply);
}

static bool loop_encloses(const struct terms *terms, loop_id outer, loop_id inner)
{
    while (terms->loops.items[inner].depth > terms->loops.items[outer].depth)
        inner = terms->loops.items[inner].parent;
    return inner == outer;
}

static form_id form_of_symbol(struct terms *terms, struct slice key, struct symbol symbol)
{
    const uint32_t id = intern_add(&terms->symbol_keys, key);
    if (id == terms->symbols.count)
        vec_push(&terms->symbols, symbol);
    terms->symbols.items[id].loaded |= symbol.loaded;
    const struct affine form = affine_symbol(id);
    return form_intern(terms, &form);
}

form_id form_of_input(struct terms *terms, struct slice key, loop_id loop, bool loaded)
{
    return form_of_symbol(terms, key, (struct symbol){.loop = loop, .loaded = loaded});
}

form_id form_of_operation(struct terms *terms, const char *operation, form_id left, form_id right)
{
    const struct affine operands[] = {form_at(terms, left), form_at(terms, right)};
    const loop_id loops[] = {form_variance(terms, left), form_variance(terms, right)};
    const loop_id loop = loops[loop_encloses(terms, loops[0], loops[1])];
    const struct symbol symbol = {
        .operation = operation,
        .left = left,
        .right = right,
        .loop = loop,
        .loaded = form_is_loaded_in(terms, &operands[0], loop) ||
                  form_is_loaded_in(terms, &operands[1], loop),
    };
    uint64_t spelling = 0;
    memcpy(&spelling, operation, MIN(strlen(operation), sizeof spelling));
    return form_of_symbol(terms, INTERN_WORDS(INPUT_OPERATION, spelling, left, right), symbol);
}

struct symbol *form_symbol(const struct terms *terms, form_id form)
{
    const struct affine whole = form_at(terms, form);
    const struct affine_term *term = whole.terms;
    const bool is_bare = whole.count == 1 && whole.constant == 0 && term->coefficient == 1 &&
                         term->factors[1] == 0 && !AFFINE_IS_COUNTER(term->factors[0]);
    return is_bare ? &terms->symbols.items[term->factors[0]] : NULL;
}

loop_id loop_for(struct terms *terms, struct slice key)
{
    const loop_id id = intern_add(&terms->loop_keys, key);
    const uint32_t depth = terms->loops.items[terms->loop].depth + 1;
    if (id == terms->loops.count)
        vec_push(&terms->loops, (struct loop){.parent = terms->loop, .depth = depth});
    return id;
}

static loop_id loop_of_symbol(const struct terms *terms, uint32_t symbol)
{
    return AFFINE_IS_COUNTER(symbol) ? AFFINE_LOOP_OF(symbol) : terms->symbols.items[symbol].loop;
}

static bool has_varying_symbol(const struct terms *terms, const struct affine *form, loop_id loop,
                               bool only_loaded)
{
    uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
    for (uint32_t at = loop ? affine_symbols(form, symbols) : 0; at-- > 0;) {
        const bool loaded =
            !AFFINE_IS_COUNTER(symbols[at]) && terms->symbols.items[symbols[at]].loaded;
        if ((loaded || !only_loaded) &&
            loop_encloses(terms, loop, loop_of_symbol(terms, symbols[at])))
            return true;
    }
    return false;
}

bool form_varies_in(const struct terms *terms, const struct affine *form, loop_id loop)
{
    return has_varying_symbol(terms, form, loop, false);
}

bool form_is_loaded_in(const struct terms *terms, const struct affine *form, loop_id loop)
{
    return has_varying_symbol(terms, form, loop, true);
}

loop_id form_variance(const struct terms *terms, form_id form)
{
    const struct affine whole = form_at(terms, form);
    loop_id loop = whole.count ? terms->loop : 0;
    while (loop && !form_varies_in(terms, &whole, loop))
        loop = terms->loops.items[loop].parent;
    return loop;
}

static struct targets members_of(const struct terms *terms, set_id set)
{
    return set ? terms->members.items[set - 1] : (struct targets){0};
}

static set_id intern_set(struct terms *terms, const object_id *objects, size_t count)
{
    const set_id set =
        intern_add(&terms->sets, (struct slice){(const char *)objects, count * sizeof *objects});
    if (set > terms->members.count) {
        object_id *copy = NEW_ARRAY(object_id, count);
        memcpy(copy, objects, count * sizeof *objects);
        vec_push(&terms->members, (struct targets){copy, count});
    }
    return set;
}

set_id set_of(struct terms *terms, object_id object)
{
    return intern_set(terms, &object, 1);
}

set_id set_union(struct terms *terms, set_id a, set_id b)
{
    if (a == b || !a || !b)
        return a ? a : b;
    const struct targets left = members_of(terms, a);
    const struct targets right = members_of(terms, b);
    object_id *both = NEW_ARRAY(object_id, left.count + right.count);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < left.count || j < right.count; count++) {
        const bool takes_left =
            j == right.count || (i < left.count && left.items[i] <= right.items[j]);
        both[count] = takes_left ? left.items[i++] : right.items[j];
        j += j < right.count && right.items[j] == both[count];
    }
    const set_id set = intern_set(terms, both, count);
    free(both);
    return set;
}

bool set_is_certain(const struct terms *terms, set_id set)
{
    return set && members_of(terms, set).items[0] != 0;
}

struct targets set_objects(const struct terms *terms, set_id set)
{
    const struct targets all = members_of(terms, set);
    return !set || set_is_certain(terms, set) ? all
                                              : (struct targets){all.items + 1, all.count - 1};
}

struct value value_join(struct terms *terms, struct value a, struct value b, struct slice key)
{
    if (!a.form || !b.form)
        return a.form ? a : b;
    if (!a.targets != !b.targets) {
        const struct value pointer = a.targets ? a : b;
        return (struct value){pointer.form, set_union(terms, pointer.targets, set_of(terms, 0))};
    }
    const struct affine forms[] = {form_at(terms, a.form), form_at(terms, b.form)};
    const bool loaded = form_is_loaded_in(terms, &forms[0], terms->loop) ||
                        form_is_loaded_in(terms, &forms[1], terms->loop);
    return (struct value){
        a.form == b.form ? a.form : form_of_input(terms, key, terms->loop, loaded),
        set_union(terms, a.targets, b.targets),
    };
}
