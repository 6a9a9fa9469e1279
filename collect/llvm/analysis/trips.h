/* Trip counts of loops. */
#ifndef COLLECT_LLVM_ANALYSIS_TRIPS_H
#define COLLECT_LLVM_ANALYSIS_TRIPS_H

#include "collect/llvm/analysis/expressions.h"

/* The back edge is taken distance / step times, rounded up; never, if `distance` is below 1. */
struct ir_trips {
    struct affine distance;
    struct affine step; /* assumed to be positive if it is symbolic */
};

/* The comparison that is true when `predicate` is false. */
LLVMIntPredicate ir_opposite(LLVMIntPredicate predicate);

/*
 * The trip count of a loop that continues while `left predicate right` holds, where `difference` is
 * left - right. The caller checks that distance and step are invariant.
 */
bool ir_trips_while(LLVMIntPredicate predicate, const struct affine *difference, uint32_t counter,
                    struct ir_trips *trips);

/* False unless the loop has one exit, exceptions aside, that tests an induction variable. */
bool ir_loop_trips(struct ir_exprs *exprs, uint32_t loop, struct ir_trips *trips);

#endif
