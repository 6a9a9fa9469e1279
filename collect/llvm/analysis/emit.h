/* Emits IR that computes an affine expression, as LLVM's SCEVExpander does. */
#ifndef COLLECT_LLVM_ANALYSIS_EMIT_H
#define COLLECT_LLVM_ANALYSIS_EMIT_H

#include "collect/llvm/analysis/expressions.h"

/*
 * Builds an expression as an i64, after the instructions of `node`: the preheader of a loop in
 * which it is invariant, or an exit block. `counters` holds an i64 for each loop whose counter
 * occurs, even within a symbol's operands, as those of the loops around `node` may.
 *
 * A symbol that is defined only inside the loop is recomputed. That may load or divide, so the code
 * may run only if the loop has reached, or will reach, the expression's instruction.
 */
LLVMValueRef ir_emit_expr(struct ir_exprs *exprs, const struct affine *expr, uint32_t node,
                          const LLVMValueRef *counters, LLVMBuilderRef builder);

/* Whether all its symbols dominate `node`, so that ir_emit_expr() is safe to speculate. */
bool ir_expr_is_available(const struct ir_exprs *exprs, const struct affine *expr, uint32_t node);

#endif
