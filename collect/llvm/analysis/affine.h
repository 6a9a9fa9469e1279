/*
 * Affine expressions such as a + 8*n*i + 8*j + 16, over loop counters and other symbols. A term may
 * be a product, so that a stride can be symbolic. Arithmetic wraps at 2^64, as addresses do.
 */
#ifndef COLLECT_LLVM_ANALYSIS_AFFINE_H
#define COLLECT_LLVM_ANALYSIS_AFFINE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    AFFINE_MAX_TERMS = 14,
    AFFINE_MAX_FACTORS = 4,
};

/*
 * Symbols from 1 to 2^31 - 1 are defined by the caller. The others are counters, or canonical
 * induction variables: how often a loop has taken a back edge since it was entered.
 */
#define AFFINE_COUNTER(loop) ((uint32_t)(loop) | UINT32_C(1) << 31)
#define AFFINE_IS_COUNTER(symbol) ((symbol) >> 31 != 0)
#define AFFINE_LOOP_OF(counter) ((counter) & (UINT32_MAX >> 1))

struct affine_term {
    int64_t coefficient;                  /* never 0 */
    uint32_t factors[AFFINE_MAX_FACTORS]; /* one or more symbols, largest first, then zeros */
};

/*
 * A value, to be copied freely. A zeroed one is unknown, as is any result that has an unknown
 * operand or does not fit. Terms are sorted, so equal expressions have equal representations.
 */
struct affine {
    bool known;
    uint32_t count;
    int64_t constant;
    struct affine_term terms[AFFINE_MAX_TERMS];
};

struct affine affine_constant(int64_t value);
struct affine affine_symbol(uint32_t symbol);

struct affine affine_add(const struct affine *a, const struct affine *b);
struct affine affine_subtract(const struct affine *a, const struct affine *b);
struct affine affine_multiply(const struct affine *a, const struct affine *b);
struct affine affine_scale(const struct affine *expr, int64_t factor);
struct affine affine_offset(const struct affine *expr, int64_t addend);

/* Unknown unless `divisor` divides the constant and every coefficient. */
struct affine affine_divide(const struct affine *expr, int64_t divisor);

/* The expression with `value` substituted for `symbol`. */
struct affine affine_substitute(const struct affine *expr, uint32_t symbol,
                                const struct affine *value);

/*
 * Writes `expr` as rest + step * symbol, neither of which contains the symbol. False if it cannot.
 */
bool affine_split(const struct affine *expr, uint32_t symbol, struct affine *rest,
                  struct affine *step);

/* Each is false for an unknown expression. */
bool affine_is_constant(const struct affine *expr);
bool affine_mentions(const struct affine *expr, uint32_t symbol);

/* Writes each symbol of the expression once, and returns how many there are. */
uint32_t affine_symbols(const struct affine *expr,
                        uint32_t symbols[static AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS]);

#endif
