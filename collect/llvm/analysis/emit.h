/* Code that computes a form where the program itself does not. */
#ifndef COLLECT_LLVM_ANALYSIS_EMIT_H
#define COLLECT_LLVM_ANALYSIS_EMIT_H

#include "collect/llvm/analysis/forms.h"

/*
 * Builds a form as an i64, after the instructions of `node`: the preheader of a loop in which the
 * form is invariant, or a block that leaves it. `counters` holds an i64 for each loop whose counter
 * occurs, even within a symbol's operands, which those of the loops around `node` may.
 *
 * A symbol that is computed only inside the loop is computed again. That may load or divide, so
 * the code may run only if the loop has reached, or will reach, the instruction that has the form.
 */
LLVMValueRef ir_emit_form(struct ir_forms *forms, const struct affine *form, uint32_t node,
                          const LLVMValueRef *counters, LLVMBuilderRef builder);

/* Whether ir_emit_form() would compute nothing again, so that its code is safe in any case. */
bool ir_form_is_at_hand(const struct ir_forms *forms, const struct affine *form, uint32_t node);

#endif
