#include "collect/llvm/analysis/affine.h"

#include <string.h>

#include "base/vec.h"

static const struct affine unknown = {0};

static int64_t wrapping_sum(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static int64_t wrapping_product(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static int compare_factors(const struct affine_term *a, const struct affine_term *b)
{
    for (int at = 0; at < AFFINE_MAX_FACTORS; at++)
        if (a->factors[at] != b->factors[at])
            return COMPARE(a->factors[at], b->factors[at]);
    return 0;
}

/* Inserts a term in sorted order. One without factors is a constant. */
static void add_term(struct affine *expr, struct affine_term term)
{
    if (!expr->known || term.coefficient == 0)
        return;
    if (term.factors[0] == 0) {
        expr->constant = wrapping_sum(expr->constant, term.coefficient);
        return;
    }
    struct affine_term *place = expr->terms;
    const struct affine_term *end = expr->terms + expr->count;
    while (place < end && compare_factors(place, &term) < 0)
        place++;
    if (place < end && compare_factors(place, &term) == 0) {
        place->coefficient = wrapping_sum(place->coefficient, term.coefficient);
        if (place->coefficient == 0) {
            memmove(place, place + 1, (size_t)(end - place - 1) * sizeof term);
            expr->count--;
        }
    } else if (expr->count == AFFINE_MAX_TERMS) {
        *expr = unknown;
    } else {
        memmove(place + 1, place, (size_t)(end - place) * sizeof term);
        *place = term;
        expr->count++;
    }
}

/* Multiplies a term by a symbol. False if it has no room for another. */
static bool add_factor(struct affine_term *term, uint32_t symbol)
{
    int at = AFFINE_MAX_FACTORS - 1;
    if (term->factors[at] != 0)
        return false;
    for (; at > 0 && term->factors[at - 1] < symbol; at--)
        term->factors[at] = term->factors[at - 1];
    term->factors[at] = symbol;
    return true;
}

/* Divides a term by a symbol as often as it can, and returns how often that was. */
static int remove_factor(struct affine_term *term, uint32_t symbol)
{
    int kept = 0;
    for (int at = 0; at < AFFINE_MAX_FACTORS; at++)
        if (term->factors[at] != symbol)
            term->factors[kept++] = term->factors[at];
    for (int at = kept; at < AFFINE_MAX_FACTORS; at++)
        term->factors[at] = 0;
    return AFFINE_MAX_FACTORS - kept;
}

/* sum += expr * by */
static void add_multiple(struct affine *sum, const struct affine *expr, struct affine_term by)
{
    if (!expr->known) {
        *sum = unknown;
        return;
    }
    for (uint32_t at = 0; at < expr->count; at++) {
        struct affine_term term = expr->terms[at];
        term.coefficient = wrapping_product(term.coefficient, by.coefficient);
        for (int factor = 0; factor < AFFINE_MAX_FACTORS && by.factors[factor] != 0; factor++)
            if (!add_factor(&term, by.factors[factor]))
                *sum = unknown;
        add_term(sum, term);
    }
    by.coefficient = wrapping_product(by.coefficient, expr->constant);
    add_term(sum, by);
}

struct affine affine_constant(int64_t value)
{
    return (struct affine){.known = true, .constant = value};
}

struct affine affine_symbol(uint32_t symbol)
{
    return (struct affine){.known = true, .count = 1, .terms = {{1, {symbol}}}};
}

struct affine affine_add(const struct affine *a, const struct affine *b)
{
    struct affine sum = *a;
    add_multiple(&sum, b, (struct affine_term){.coefficient = 1});
    return sum;
}

struct affine affine_subtract(const struct affine *a, const struct affine *b)
{
    struct affine difference = *a;
    add_multiple(&difference, b, (struct affine_term){.coefficient = -1});
    return difference;
}

struct affine affine_multiply(const struct affine *a, const struct affine *b)
{
    if (!b->known)
        return unknown;
    struct affine product = affine_scale(a, b->constant);
    for (uint32_t at = 0; at < b->count; at++)
        add_multiple(&product, a, b->terms[at]);
    return product;
}

struct affine affine_scale(const struct affine *expr, int64_t factor)
{
    struct affine product = affine_constant(0);
    add_multiple(&product, expr, (struct affine_term){.coefficient = factor});
    return product;
}

struct affine affine_offset(const struct affine *expr, int64_t addend)
{
    struct affine sum = *expr;
    add_term(&sum, (struct affine_term){.coefficient = addend});
    return sum;
}

struct affine affine_divide(const struct affine *expr, int64_t divisor)
{
    if (divisor == -1)
        return affine_scale(expr, -1);
    if (!expr->known || divisor == 0 || expr->constant % divisor != 0)
        return unknown;
    struct affine quotient = *expr;
    quotient.constant /= divisor;
    for (uint32_t at = 0; at < expr->count; at++) {
        if (expr->terms[at].coefficient % divisor != 0)
            return unknown;
        quotient.terms[at].coefficient /= divisor;
    }
    return quotient;
}

struct affine affine_substitute(const struct affine *expr, uint32_t symbol,
                                const struct affine *value)
{
    if (!affine_mentions(expr, symbol))
        return *expr;
    struct affine sum = affine_constant(expr->constant);
    for (uint32_t at = 0; at < expr->count; at++) {
        struct affine_term term = expr->terms[at];
        int times = remove_factor(&term, symbol);
        if (times == 0) {
            add_term(&sum, term);
            continue;
        }
        struct affine power = *value;
        while (--times > 0)
            power = affine_multiply(&power, value);
        add_multiple(&sum, &power, term);
    }
    return sum;
}

bool affine_split(const struct affine *expr, uint32_t symbol, struct affine *rest,
                  struct affine *step)
{
    struct affine parts[2] = {affine_constant(expr->constant), affine_constant(0)};
    for (uint32_t at = 0; at < expr->count; at++) {
        struct affine_term term = expr->terms[at];
        const int times = remove_factor(&term, symbol);
        if (times > 1)
            return false;
        add_term(&parts[times], term);
    }
    if (!expr->known)
        return false;
    *rest = parts[0];
    *step = parts[1];
    return true;
}

bool affine_is_constant(const struct affine *expr)
{
    return expr->known && expr->count == 0;
}

bool affine_mentions(const struct affine *expr, uint32_t symbol)
{
    for (uint32_t at = 0; at < expr->count; at++)
        for (int factor = 0; factor < AFFINE_MAX_FACTORS; factor++)
            if (expr->terms[at].factors[factor] == symbol)
                return true;
    return false;
}

uint32_t affine_symbols(const struct affine *expr,
                        uint32_t symbols[static AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS])
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < expr->count; at++) {
        for (int factor = 0; factor < AFFINE_MAX_FACTORS; factor++) {
            const uint32_t symbol = expr->terms[at].factors[factor];
            uint32_t place = 0;
            while (place < count && symbols[place] != symbol)
                place++;
            if (symbol != 0 && place == count)
                symbols[count++] = symbol;
        }
    }
    return count;
}
