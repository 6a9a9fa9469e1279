/* How often a loop repeats. */
#ifndef COLLECT_LLVM_ANALYSIS_TRIPS_H
#define COLLECT_LLVM_ANALYSIS_TRIPS_H

#include "collect/llvm/analysis/forms.h"

/* The back edge is taken distance / step times, rounded up; never, if `distance` is below 1. */
struct ir_trips {
    struct affine distance;
    struct affine step; /* taken to be positive where it is no number */
};

/* The comparison that is true when `predicate` is false. */
LLVMIntPredicate ir_opposite(LLVMIntPredicate predicate);

/*
 * The trips of a loop that goes on while its two sides, of which `difference` is the left less the
 * right, compare as `predicate`. The caller checks that both parts are invariant.
 */
bool ir_trips_while(LLVMIntPredicate predicate, const struct affine *difference, uint32_t counter,
                    struct ir_trips *trips);

/* False unless the loop has one exit, exceptions aside, whose test counts. */
bool ir_loop_trips(struct ir_forms *forms, uint32_t loop, struct ir_trips *trips);

#endif
