/*
 * Integers and addresses as affine forms, over the counters of a function's loops and over the
 * values that are not sums or products: arguments, loads, quotients and the like.
 *
 * A narrow integer stands for its sign-extended value. An index of 32 bits that changes with a
 * loop is taken not to wrap, which C promises if it is signed, and which otherwise holds below
 * 2^31.
 */
#ifndef COLLECT_LLVM_ANALYSIS_FORMS_H
#define COLLECT_LLVM_ANALYSIS_FORMS_H

#include "collect/llvm/analysis/affine.h"
#include "collect/llvm/analysis/function.h"
#include "collect/llvm/analysis/writes.h"

struct ir_symbol {
    LLVMValueRef value;
    uint32_t varies_in; /* the innermost loop during which it may change, or CFG_NONE */
};

/* Make it before the function is instrumented: added calls would seem to write anything. */
struct ir_forms {
    const struct ir_function *function;
    VEC(struct ir_symbol) symbols; /* by symbol - 1 */
    VEC(struct affine) forms;
    struct map symbol_of;          /* a value to its symbol */
    struct map form_of;            /* a value to its place in `forms`, from 1 */
    struct ir_writes *loop_writes; /* by loop */
};

void ir_forms_init(struct ir_forms *forms, const struct ir_function *function);

/*
 * The form of an integer or pointer for a user in `loop`, which may be CFG_NONE. It is always
 * known, at worst as a symbol of its own, and has counters only of `loop` and those around it.
 */
struct affine ir_form(struct ir_forms *forms, LLVMValueRef value, uint32_t loop);

/* What a symbol that is no counter stands for. */
const struct ir_symbol *ir_symbol_at(const struct ir_forms *forms, uint32_t symbol);

/* Whether the form keeps its value during one entry of `loop`, inner loops included. */
bool ir_is_invariant(const struct ir_forms *forms, const struct affine *form, uint32_t loop);

/* Writes the form as start + step * the counter of `loop`, both invariant there, if it can. */
bool ir_progression(const struct ir_forms *forms, const struct affine *form, uint32_t loop,
                    struct affine *start, struct affine *step);

void ir_forms_free(struct ir_forms *forms);

#endif
