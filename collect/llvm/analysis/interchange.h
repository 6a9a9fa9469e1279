/*
 * The dependence test for moving a loop inside one of its inner loops. The outer loop is first
 * distributed, so each run of statements before or after an inner loop gets a copy of it.
 */
#ifndef COLLECT_LLVM_ANALYSIS_INTERCHANGE_H
#define COLLECT_LLVM_ANALYSIS_INTERCHANGE_H

#include "base/facts.h"
#include "collect/llvm/analysis/expressions.h"
#include "collect/llvm/analysis/names.h"

enum {
    INTERCHANGE_MOST_LEVELS = 3
};

struct interchange {
    struct ir_exprs *exprs;
    const struct ir_names *names;
    uint32_t loops[INTERCHANGE_MOST_LEVELS + 1]; /* from the outer to the inner */
    uint32_t levels;

    enum interchange_verdict verdict;
    uint32_t flags;
    const char *obstacle; /* the name that goes with a verdict other than INTERCHANGE_SAFE */
    struct bytes scalars; /* that with that one; the caller frees it */
};

/* `inner` has at least `levels` loops around it. */
struct interchange interchange_test(struct ir_exprs *exprs, const struct ir_names *names,
                                    uint32_t inner, uint32_t levels);

/* The name of the array or pointer that an address is computed from, or "". */
const char *ir_base_name(const struct ir_names *names, LLVMValueRef pointer);

/* For the two halves of the test */

enum side {
    SIDE_BEFORE,
    SIDE_INSIDE,
    SIDE_AFTER
};

/* Where an instruction of the outer loop stands in relation to `loops[level]`. */
enum side interchange_side(const struct interchange *test, LLVMValueRef instruction,
                           uint32_t level);

void interchange_object(struct interchange *test, enum interchange_verdict verdict,
                        const char *name);

/* interchange_memory.c */
void interchange_test_memory(struct interchange *test);

#endif
