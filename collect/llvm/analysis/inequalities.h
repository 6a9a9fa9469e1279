/* Systems of affine inequalities over the integers. Each product of symbols is one unknown. */
#ifndef COLLECT_LLVM_ANALYSIS_INEQUALITIES_H
#define COLLECT_LLVM_ANALYSIS_INEQUALITIES_H

#include "base/vec.h"
#include "collect/llvm/analysis/affine.h"

typedef VEC(struct affine) affine_list;

/* Only UNSOLVABLE is a proof. */
enum solvability {
    UNSOLVABLE,
    PERHAPS_SOLVABLE,
    SOLVABLE
};

/*
 * Whether `difference` can be 0 while each expression of `system` is at least 0. A difference of
 * two addresses is first split into subscripts, which assumes that symbolic strides are positive.
 */
enum solvability inequalities_solve(affine_list *system, const struct affine *difference);

#endif
