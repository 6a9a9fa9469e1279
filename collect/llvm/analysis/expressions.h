/*
 * A small scalar evolution: integers and addresses as affine expressions over the counters of a
 * function's loops and over opaque symbols (arguments, loads, quotients and the like).
 *
 * A narrow integer stands for its sign-extended value. A 32-bit index that changes with a loop is
 * assumed not to wrap, which C promises if it is signed, and which otherwise holds below 2^31.
 */
#ifndef COLLECT_LLVM_ANALYSIS_EXPRESSIONS_H
#define COLLECT_LLVM_ANALYSIS_EXPRESSIONS_H

#include "collect/llvm/analysis/affine.h"
#include "collect/llvm/analysis/function.h"
#include "collect/llvm/analysis/writes.h"

struct ir_symbol {
    LLVMValueRef value;
    uint32_t varies_in; /* the innermost loop during which it may change, or CFG_NONE */
};

/* Make it before the function is instrumented: added calls would seem to write anything. */
struct ir_exprs {
    const struct ir_function *function;
    VEC(struct ir_symbol) symbols; /* by symbol - 1 */
    VEC(struct affine) exprs;
    struct map symbol_of;          /* a value to its symbol */
    struct map expr_of;            /* a value to 1 + its index in `exprs` */
    struct ir_writes *loop_writes; /* by loop */
};

void ir_exprs_init(struct ir_exprs *exprs, const struct ir_function *function);

/*
 * The expression of an integer or pointer for a user in `loop`, which may be CFG_NONE. It is always
 * known, at worst as a symbol of its own, and has counters only of `loop` and those around it.
 */
struct affine ir_expr(struct ir_exprs *exprs, LLVMValueRef value, uint32_t loop);

/* The value behind a symbol that is not a counter. */
const struct ir_symbol *ir_symbol_at(const struct ir_exprs *exprs, uint32_t symbol);

/* Whether the expression is invariant in `loop`, inner loops included. */
bool ir_is_invariant(const struct ir_exprs *exprs, const struct affine *expr, uint32_t loop);

/*
 * Writes the expression as start + step * the counter of `loop`, both invariant there, if it can.
 */
bool ir_progression(const struct ir_exprs *exprs, const struct affine *expr, uint32_t loop,
                    struct affine *start, struct affine *step);

void ir_exprs_free(struct ir_exprs *exprs);

#endif
