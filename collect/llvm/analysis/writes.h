/* A simple alias analysis: what some code may write, to find the loads that it cannot change. */
#ifndef COLLECT_LLVM_ANALYSIS_WRITES_H
#define COLLECT_LLVM_ANALYSIS_WRITES_H

#include "collect/llvm/analysis/values.h"

struct ir_write {
    LLVMValueRef type;   /* a TBAA type node; NULL stands for any type */
    LLVMValueRef object; /* an alloca, a global or an allocating call; NULL stands for any */
};

/* A zeroed one is empty. */
struct ir_writes {
    VEC(struct ir_write) list;
};

/* Adds what an instruction may write, and for a call what its callees may. */
void ir_writes_add(struct ir_writes *writes, struct ir_module *module, LLVMValueRef instruction);

/* False only if the load is sure to give the same value before and after those writes. */
bool ir_writes_reach(const struct ir_writes *writes, const struct ir_module *module,
                     LLVMValueRef load);

void ir_writes_free(struct ir_writes *writes);

#endif
