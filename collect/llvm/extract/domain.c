#include "collect/llvm/extract/domain.h"

#include "base/alloc.h"

void domain_init(struct domain *domain)
{
    *domain = (struct domain){0};
    vec_extend(&domain->symbols, 1);
    vec_extend(&domain->loops, 1);
}

void domain_free(struct domain *domain)
{
    intern_free(&domain->exprs);
    intern_free(&domain->sets);
    intern_free(&domain->symbol_keys);
    intern_free(&domain->loop_keys);
    vec_each (struct targets, targets, &domain->members)
        free(targets->items);
    vec_free(&domain->members);
    vec_free(&domain->symbols);
    vec_free(&domain->loops);
}

/* An expression is interned from its constant to its last term. */
#define KEPT_FROM offsetof(struct affine, constant)

expr_id expr_intern(struct domain *domain, const struct affine *expr)
{
    const size_t length = sizeof expr->constant + expr->count * sizeof *expr->terms;
    return expr->known
               ? intern_add(&domain->exprs, (struct slice){(const char *)expr + KEPT_FROM, length})
               : 0;
}

struct affine expr_at(const struct domain *domain, expr_id expr)
{
    struct affine whole = {.known = expr != 0};
    if (expr) {
        const struct slice kept = intern_key(&domain->exprs, expr);
        memcpy((char *)&whole + KEPT_FROM, kept.data, kept.length);
        whole.count = (uint32_t)(kept.length / sizeof *whole.terms);
    }
    return whole;
}

expr_id expr_of_number(struct domain *domain, int64_t number)
{
    return intern_add(&domain->exprs, INTERN_WORDS((uint64_t)number));
}

bool expr_is_number(const struct domain *domain, expr_id expr, int64_t *number)
{
    const struct slice kept = intern_key(&domain->exprs, expr);
    if (kept.length != sizeof *number)
        return false;
    memcpy(number, kept.data, sizeof *number);
    return true;
}

static expr_id combine(struct domain *domain, expr_id a, expr_id b, const char *operation,
                       struct affine (*compute)(const struct affine *, const struct affine *))
{
    const struct affine left = expr_at(domain, a);
    const struct affine right = expr_at(domain, b);
    const struct affine result = compute(&left, &right);
    return result.known ? expr_intern(domain, &result) : expr_of_operation(domain, operation, a, b);
}

expr_id expr_add(struct domain *domain, expr_id a, expr_id b)
{
    return combine(domain, a, b, "+", affine_add);
}

expr_id expr_subtract(struct domain *domain, expr_id a, expr_id b)
{
    return combine(domain, a, b, "-", affine_subtract);
}

expr_id expr_multiply(struct domain *domain, expr_id a, expr_id b)
{
    return combine(domain, a, b, "*", affine_multiply);
}

static bool loop_encloses(const struct domain *domain, loop_id outer, loop_id inner)
{
    while (domain->loops.items[inner].depth > domain->loops.items[outer].depth)
        inner = domain->loops.items[inner].parent;
    return inner == outer;
}

static expr_id expr_of_symbol(struct domain *domain, struct slice key, struct symbol symbol)
{
    const uint32_t id = intern_add(&domain->symbol_keys, key);
    if (id == domain->symbols.count)
        vec_push(&domain->symbols, symbol);
    domain->symbols.items[id].loaded |= symbol.loaded;
    const struct affine expr = affine_symbol(id);
    return expr_intern(domain, &expr);
}

expr_id expr_of_input(struct domain *domain, struct slice key, loop_id loop, bool loaded)
{
    return expr_of_symbol(domain, key, (struct symbol){.loop = loop, .loaded = loaded});
}

expr_id expr_of_operation(struct domain *domain, const char *operation, expr_id left, expr_id right)
{
    const struct affine operands[] = {expr_at(domain, left), expr_at(domain, right)};
    const loop_id loops[] = {expr_variance(domain, left), expr_variance(domain, right)};
    const loop_id loop = loops[loop_encloses(domain, loops[0], loops[1])];
    const struct symbol symbol = {
        .operation = operation,
        .left = left,
        .right = right,
        .loop = loop,
        .loaded = expr_is_loaded_in(domain, &operands[0], loop) ||
                  expr_is_loaded_in(domain, &operands[1], loop),
    };
    uint64_t spelling = 0;
    memcpy(&spelling, operation, MIN(strlen(operation), sizeof spelling));
    return expr_of_symbol(domain, INTERN_WORDS(INPUT_OPERATION, spelling, left, right), symbol);
}

struct symbol *expr_symbol(const struct domain *domain, expr_id expr)
{
    const struct affine whole = expr_at(domain, expr);
    const struct affine_term *term = whole.terms;
    const bool is_bare = whole.count == 1 && whole.constant == 0 && term->coefficient == 1 &&
                         term->factors[1] == 0 && !AFFINE_IS_COUNTER(term->factors[0]);
    return is_bare ? &domain->symbols.items[term->factors[0]] : NULL;
}

loop_id loop_for(struct domain *domain, struct slice key)
{
    const loop_id id = intern_add(&domain->loop_keys, key);
    const uint32_t depth = domain->loops.items[domain->loop].depth + 1;
    if (id == domain->loops.count)
        vec_push(&domain->loops, (struct loop){.parent = domain->loop, .depth = depth});
    return id;
}

static loop_id loop_of_symbol(const struct domain *domain, uint32_t symbol)
{
    return AFFINE_IS_COUNTER(symbol) ? AFFINE_LOOP_OF(symbol) : domain->symbols.items[symbol].loop;
}

static bool has_varying_symbol(const struct domain *domain, const struct affine *expr, loop_id loop,
                               bool only_loaded)
{
    uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
    for (uint32_t at = loop ? affine_symbols(expr, symbols) : 0; at-- > 0;) {
        const bool loaded =
            !AFFINE_IS_COUNTER(symbols[at]) && domain->symbols.items[symbols[at]].loaded;
        if ((loaded || !only_loaded) &&
            loop_encloses(domain, loop, loop_of_symbol(domain, symbols[at])))
            return true;
    }
    return false;
}

bool expr_varies_in(const struct domain *domain, const struct affine *expr, loop_id loop)
{
    return has_varying_symbol(domain, expr, loop, false);
}

bool expr_is_loaded_in(const struct domain *domain, const struct affine *expr, loop_id loop)
{
    return has_varying_symbol(domain, expr, loop, true);
}

loop_id expr_variance(const struct domain *domain, expr_id expr)
{
    const struct affine whole = expr_at(domain, expr);
    loop_id loop = whole.count ? domain->loop : 0;
    while (loop && !expr_varies_in(domain, &whole, loop))
        loop = domain->loops.items[loop].parent;
    return loop;
}

static struct targets members_of(const struct domain *domain, set_id set)
{
    return set ? domain->members.items[set - 1] : (struct targets){0};
}

static set_id intern_set(struct domain *domain, const object_id *objects, size_t count)
{
    const set_id set =
        intern_add(&domain->sets, (struct slice){(const char *)objects, count * sizeof *objects});
    if (set > domain->members.count) {
        object_id *copy = NEW_ARRAY(object_id, count);
        memcpy(copy, objects, count * sizeof *objects);
        vec_push(&domain->members, (struct targets){copy, count});
    }
    return set;
}

set_id set_of(struct domain *domain, object_id object)
{
    return intern_set(domain, &object, 1);
}

set_id set_union(struct domain *domain, set_id a, set_id b)
{
    if (a == b || !a || !b)
        return a ? a : b;
    const struct targets left = members_of(domain, a);
    const struct targets right = members_of(domain, b);
    object_id *both = NEW_ARRAY(object_id, left.count + right.count);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < left.count || j < right.count; count++) {
        const bool takes_left =
            j == right.count || (i < left.count && left.items[i] <= right.items[j]);
        both[count] = takes_left ? left.items[i++] : right.items[j];
        j += j < right.count && right.items[j] == both[count];
    }
    const set_id set = intern_set(domain, both, count);
    free(both);
    return set;
}

bool set_is_certain(const struct domain *domain, set_id set)
{
    return set && members_of(domain, set).items[0] != 0;
}

struct targets set_objects(const struct domain *domain, set_id set)
{
    const struct targets all = members_of(domain, set);
    return !set || set_is_certain(domain, set) ? all
                                               : (struct targets){all.items + 1, all.count - 1};
}

struct value value_join(struct domain *domain, struct value a, struct value b, struct slice key)
{
    if (!a.expr || !b.expr)
        return a.expr ? a : b;
    if (!a.targets != !b.targets) {
        const struct value pointer = a.targets ? a : b;
        return (struct value){pointer.expr, set_union(domain, pointer.targets, set_of(domain, 0))};
    }
    const struct affine exprs[] = {expr_at(domain, a.expr), expr_at(domain, b.expr)};
    const bool loaded = expr_is_loaded_in(domain, &exprs[0], domain->loop) ||
                        expr_is_loaded_in(domain, &exprs[1], domain->loop);
    return (struct value){
        a.expr == b.expr ? a.expr : expr_of_input(domain, key, domain->loop, loaded),
        set_union(domain, a.targets, b.targets),
    };
}
