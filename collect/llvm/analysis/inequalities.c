/* Fourier-Motzkin elimination, with bounds rounded to integers as in the Omega test. */
#include "collect/llvm/analysis/inequalities.h"

#include <string.h>

#include "base/number.h"

enum {
    MOST_INEQUALITIES = 256,
    MOST_EQUATIONS = 16,
    LARGEST_COEFFICIENT = 1 << 30
};

static int64_t coefficient_of(const struct affine *expr, const struct affine_term *unknown)
{
    for (uint32_t at = 0; at < expr->count; at++)
        if (memcmp(expr->terms[at].factors, unknown->factors, sizeof unknown->factors) == 0)
            return expr->terms[at].coefficient;
    return 0;
}

/* Adds an inequality in lowest terms. Leaving one out can only admit more solutions. */
static enum solvability add_tightened(affine_list *system, struct affine expr)
{
    uint64_t divisor = 0;
    for (uint32_t at = 0; at < expr.count; at++)
        divisor = number_common_divisor(divisor, number_magnitude(expr.terms[at].coefficient));
    if (!expr.known || divisor > INT64_MAX)
        return PERHAPS_SOLVABLE;
    if (!divisor)
        return expr.constant < 0 ? UNSOLVABLE : SOLVABLE;
    expr.constant = expr.constant / (int64_t)divisor - (expr.constant % (int64_t)divisor < 0);
    bool fits =
        system->count < MOST_INEQUALITIES && number_magnitude(expr.constant) < LARGEST_COEFFICIENT;
    for (uint32_t at = 0; at < expr.count; at++) {
        expr.terms[at].coefficient /= (int64_t)divisor;
        fits = fits && number_magnitude(expr.terms[at].coefficient) < LARGEST_COEFFICIENT;
    }
    if (fits)
        vec_push(system, expr);
    return fits ? SOLVABLE : PERHAPS_SOLVABLE;
}

/* Of the unknowns in the last inequality, the one whose elimination adds the fewest. */
static struct affine_term cheapest_unknown(const affine_list *system)
{
    const struct affine *last = vec_last(system);
    struct affine_term cheapest = last->terms[0];
    size_t least = SIZE_MAX;
    for (const struct affine_term *term = last->terms; term < last->terms + last->count; term++) {
        size_t lower = 0;
        size_t upper = 0;
        vec_each (const struct affine, expr, system) {
            lower += coefficient_of(expr, term) > 0;
            upper += coefficient_of(expr, term) < 0;
        }
        cheapest = lower * upper < least ? *term : cheapest;
        least = MIN(least, lower * upper);
    }
    return cheapest;
}

static void weaken(enum solvability *result, enum solvability other)
{
    *result = MIN(*result, other);
}

static enum solvability eliminate(const affine_list *given)
{
    enum solvability result = SOLVABLE;
    affine_list system = {0};
    vec_each (const struct affine, expr, given)
        weaken(&result, add_tightened(&system, *expr));
    while (result && system.count) {
        const struct affine_term unknown = cheapest_unknown(&system);
        affine_list rest = {0};
        vec_each (const struct affine, lower, &system) {
            const int64_t rises = coefficient_of(lower, &unknown);
            if (!rises)
                vec_push(&rest, *lower);
            for (size_t at = 0; rises > 0 && at < system.count; at++) {
                const int64_t falls = -coefficient_of(&system.items[at], &unknown);
                if (falls <= 0)
                    continue;
                const struct affine one = affine_scale(lower, falls);
                const struct affine other = affine_scale(&system.items[at], rises);
                weaken(&result, add_tightened(&rest, affine_add(&one, &other)));
            }
        }
        vec_free(&system);
        system = rest;
    }
    vec_free(&system);
    return result;
}

/* An equation as unit * rows + rest = 0. */
struct subscripts {
    struct affine unit;
    struct affine rows;
    struct affine rest;
};

/* The stride of a counter, if that is linear in other symbols, as 8 * n + 16 is. */
static bool find_symbolic_unit(const struct affine *equation, struct subscripts *split)
{
    for (uint32_t at = 0; at < equation->count; at++) {
        const uint32_t *factors = equation->terms[at].factors;
        struct affine others;
        if (!AFFINE_IS_COUNTER(factors[0]) || !factors[1] ||
            !affine_split(equation, factors[0], &others, &split->unit))
            continue;
        bool is_linear = true;
        int64_t lead = INT64_MIN;
        uint32_t symbol = 0;
        for (uint32_t part = 0; part < split->unit.count; part++) {
            const struct affine_term *term = &split->unit.terms[part];
            is_linear = is_linear && !term->factors[1] && !AFFINE_IS_COUNTER(term->factors[0]);
            symbol = term->coefficient > lead ? term->factors[0] : symbol;
            lead = MAX(lead, term->coefficient);
        }
        if (!is_linear || !affine_split(equation, symbol, &others, &split->rows))
            continue;
        split->unit = affine_scale(&split->unit, lead < 0 ? -1 : 1);
        split->rows = affine_divide(&split->rows, (int64_t)number_magnitude(lead));
        if (split->rows.known)
            return true;
    }
    return false;
}

/* The largest coefficient, unless it divides everything. The constant goes to the nearest row. */
static bool find_constant_unit(const struct affine *equation, struct subscripts *split)
{
    int64_t unit = 1;
    for (uint32_t at = 0; at < equation->count; at++)
        if (number_magnitude(equation->terms[at].coefficient) < LARGEST_COEFFICIENT)
            unit = MAX(unit, (int64_t)number_magnitude(equation->terms[at].coefficient));
    const int64_t left_over = equation->constant % unit;
    split->unit = affine_constant(unit);
    split->rows = affine_constant(equation->constant / unit + 2 * left_over / unit);
    for (uint32_t at = 0; at < equation->count; at++) {
        struct affine_term term = equation->terms[at];
        if (term.coefficient % unit)
            continue;
        term.coefficient /= unit;
        split->rows.terms[split->rows.count++] = term;
    }
    return split->rows.count && split->rows.count < equation->count;
}

/* With `one` and `other` in the system for the time of the call. */
static enum solvability solve_with(affine_list *system, struct affine one, struct affine other,
                                   struct affine *equations, size_t count, size_t splits);

static enum solvability solve(affine_list *system, struct affine *equations, size_t count,
                              size_t splits)
{
    if (!count)
        return eliminate(system);
    const struct affine equation = equations[--count];
    struct subscripts split;
    if (splits + 2 > MOST_EQUATIONS ||
        !(find_symbolic_unit(&equation, &split) || find_constant_unit(&equation, &split))) {
        enum solvability result =
            solve_with(system, equation, affine_scale(&equation, -1), equations, count, splits);
        for (uint32_t at = 0; at < equation.count; at++)
            weaken(&result, equation.terms[at].factors[1] ? PERHAPS_SOLVABLE : SOLVABLE);
        equations[count] = equation;
        return result;
    }
    const struct affine whole_rows = affine_multiply(&split.unit, &split.rows);
    split.rest = affine_subtract(&equation, &whole_rows);
    equations[count] = split.rows;
    equations[count + 1] = split.rest;
    enum solvability result = solve(system, equations, count + 2, splits + 1);

    /* Otherwise the rest must make up for a row or more: a subscript leaves its dimension. */
    for (int64_t sign = -1; sign <= 1 && !result; sign += 2) {
        const struct affine rows = affine_scale(&split.rows, sign);
        const struct affine rest = affine_scale(&split.rest, -sign);
        result = solve_with(system, affine_offset(&rows, -1), affine_subtract(&rest, &split.unit),
                            equations, count, splits + 1);
        weaken(&result, PERHAPS_SOLVABLE);
    }
    equations[count] = equation;
    return result;
}

static enum solvability solve_with(affine_list *system, struct affine one, struct affine other,
                                   struct affine *equations, size_t count, size_t splits)
{
    vec_push(system, one);
    vec_push(system, other);
    const enum solvability result = solve(system, equations, count, splits);
    system->count -= 2;
    return result;
}

enum solvability inequalities_solve(affine_list *system, const struct affine *difference)
{
    struct affine equations[MOST_EQUATIONS + 1] = {*difference};
    return solve(system, equations, 1, 0);
}
