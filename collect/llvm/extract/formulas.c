/* Prints expressions as formulas, and evaluates them for a trial size. */
#include <inttypes.h>

#include "base/number.h"
#include "collect/llvm/extract/domain.h"

enum {
    DEEPEST_OPERATION = 4
};

static bool append_sum(struct bytes *out, const struct domain *domain, const struct affine *expr,
                       int depth);

static bool append_operand(struct bytes *out, const struct domain *domain, expr_id operand,
                           int depth)
{
    const struct affine expr = expr_at(domain, operand);
    const bool is_sum = expr.count + (expr.constant != 0) > 1;
    bytes_append_string(out, is_sum ? "(" : "");
    const bool named = append_sum(out, domain, &expr, depth + 1);
    bytes_append_string(out, is_sum ? ")" : "");
    return named;
}

static bool append_symbol(struct bytes *out, const struct domain *domain, uint32_t id, int depth)
{
    const struct symbol *symbol = &domain->symbols.items[AFFINE_IS_COUNTER(id) ? 0 : id];
    if (symbol->name) {
        bytes_append_string(out, symbol->name);
        return true;
    }
    if (!symbol->right || depth == DEEPEST_OPERATION) {
        bytes_append_byte(out, '?');
        return false;
    }
    bytes_append_byte(out, '(');
    bool named = append_operand(out, domain, symbol->left, depth);
    bytes_printf(out, " %s ", symbol->operation);
    named &= append_operand(out, domain, symbol->right, depth);
    bytes_append_byte(out, ')');
    return named;
}

/* Appends the sign, and returns the magnitude. */
static uint64_t append_sign(struct bytes *out, int64_t number, bool first)
{
    if (number < 0)
        bytes_append_string(out, first ? "-" : " - ");
    else if (!first)
        bytes_append_string(out, " + ");
    return number_magnitude(number);
}

static int degree_of(const struct affine_term *term)
{
    int degree = 0;
    while (degree < AFFINE_MAX_FACTORS && term->factors[degree] != 0)
        degree++;
    return degree;
}

/* The order in which people write them: n*i + 4*j + k. */
static int largest_first(const void *a, const void *b)
{
    const struct affine_term *left = a;
    const struct affine_term *right = b;
    if (degree_of(left) != degree_of(right))
        return COMPARE(degree_of(right), degree_of(left));
    return left->coefficient != right->coefficient ? COMPARE(right->coefficient, left->coefficient)
                                                   : COMPARE(left->factors[0], right->factors[0]);
}

static bool append_term(struct bytes *out, const struct domain *domain,
                        const struct affine_term *term, bool first, int depth)
{
    bool named = true;
    const uint64_t coefficient = append_sign(out, term->coefficient, first);
    if (coefficient != 1)
        bytes_printf(out, "%" PRIu64 "*", coefficient);
    for (int at = degree_of(term); at-- > 0;) {
        named &= append_symbol(out, domain, term->factors[at], depth);
        bytes_append_string(out, at > 0 ? "*" : "");
    }
    return named;
}

/* Replaces loop counters by the source's induction variables, from the inside out. */
static struct affine in_variables(const struct domain *domain, struct affine expr)
{
    for (loop_id id = (loop_id)domain->loops.count; expr.count > 0;) {
        uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
        loop_id inmost = 0;
        for (uint32_t at = affine_symbols(&expr, symbols); at-- > 0;)
            if (AFFINE_IS_COUNTER(symbols[at]) && AFFINE_LOOP_OF(symbols[at]) < id)
                inmost = MAX(inmost, AFFINE_LOOP_OF(symbols[at]));
        if (!inmost)
            break;
        id = inmost;
        const struct affine variable = expr_at(domain, domain->loops.items[id].variable);
        const struct affine first = expr_at(domain, domain->loops.items[id].first);
        const struct affine counter = affine_subtract(&variable, &first);
        if (counter.known)
            expr = affine_substitute(&expr, AFFINE_COUNTER(id), &counter);
    }
    return expr;
}

static bool append_sum(struct bytes *out, const struct domain *domain, const struct affine *expr,
                       int depth)
{
    struct affine sum = in_variables(domain, *expr);
    if (!sum.known) {
        bytes_append_byte(out, '?');
        return false;
    }
    bool named = true;
    qsort(sum.terms, sum.count, sizeof *sum.terms, largest_first);
    for (uint32_t at = 0; at < sum.count; at++)
        named &= append_term(out, domain, &sum.terms[at], at == 0, depth);
    const bool first = sum.count == 0;
    if (first || sum.constant != 0) {
        const uint64_t constant = append_sign(out, sum.constant, first);
        bytes_printf(out, "%" PRIu64, constant);
    }
    return named;
}

bool formula_append(struct bytes *out, const struct domain *domain, const struct affine *expr)
{
    return append_sum(out, domain, expr, 0);
}

static bool sample_sum(const struct domain *domain, const struct affine *expr, int64_t size,
                       int64_t *result, int depth);

static bool sample_symbol(const struct domain *domain, uint32_t id, int64_t size, int64_t *result,
                          int depth)
{
    if (AFFINE_IS_COUNTER(id))
        return false;
    const struct symbol *symbol = &domain->symbols.items[id];
    *result = size;
    if (!symbol->operation || strcmp(symbol->operation, "/") != 0)
        return !symbol->predicate;
    const struct affine left = expr_at(domain, symbol->left);
    const struct affine right = expr_at(domain, symbol->right);
    int64_t divisor;
    if (depth == DEEPEST_OPERATION || !sample_sum(domain, &left, size, result, depth + 1) ||
        !sample_sum(domain, &right, size, &divisor, depth + 1) || divisor <= 0)
        return false;
    *result /= divisor;
    return true;
}

static bool sample_sum(const struct domain *domain, const struct affine *expr, int64_t size,
                       int64_t *result, int depth)
{
    *result = expr->constant;
    for (const struct affine_term *term = expr->terms; term < expr->terms + expr->count; term++) {
        int64_t product = term->coefficient;
        for (int at = degree_of(term); at-- > 0;) {
            int64_t factor;
            if (!sample_symbol(domain, term->factors[at], size, &factor, depth) ||
                __builtin_mul_overflow(product, factor, &product))
                return false;
        }
        if (__builtin_add_overflow(*result, product, result))
            return false;
    }
    return expr->known;
}

bool formula_sample(const struct domain *domain, const struct affine *expr, int64_t size,
                    int64_t *result)
{
    return sample_sum(domain, expr, size, result, 0);
}

static void list_inputs(const struct domain *domain, const struct affine *expr,
                        struct intern *names, int depth)
{
    uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
    const uint32_t count = affine_symbols(expr, symbols);
    for (uint32_t at = 0; at < count; at++) {
        const struct symbol *symbol =
            &domain->symbols.items[AFFINE_IS_COUNTER(symbols[at]) ? 0 : symbols[at]];
        const struct affine operands[] = {expr_at(domain, symbol->left),
                                          expr_at(domain, symbol->right)};
        /* A variable that a loop changes cannot be given one value by --set. */
        if (symbol->name && (!symbol->loop || symbol->loaded)) {
            intern_add(names, slice_of(symbol->name));
        } else if (depth < DEEPEST_OPERATION) {
            list_inputs(domain, &operands[0], names, depth + 1);
            list_inputs(domain, &operands[1], names, depth + 1);
        }
    }
}

void formula_list_inputs(const struct domain *domain, const struct affine *expr,
                         struct intern *names)
{
    list_inputs(domain, expr, names, 0);
}
