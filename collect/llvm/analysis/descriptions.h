/*
 * Which values the source's local variables have. Up to LLVM 18, calls of debug intrinsics say so.
 * Later versions have debug records instead, which the C API can read only from version 22 on.
 */
#ifndef COLLECT_LLVM_ANALYSIS_DESCRIPTIONS_H
#define COLLECT_LLVM_ANALYSIS_DESCRIPTIONS_H

#include "collect/llvm/analysis/values.h"

struct ir_description {
    LLVMValueRef variable; /* its debug node */
    LLVMValueRef value;    /* an instruction or an argument */
    bool is_address;       /* the variable lives at the value, rather than holding it */
};

typedef VEC(struct ir_description) ir_descriptions;

/* Call it whenever LLVM has read a module or run passes on it. */
void ir_prepare_descriptions(LLVMModuleRef module);

/* In the order of the function's code. The caller frees the list. */
ir_descriptions ir_descriptions_in(LLVMValueRef function);

#endif
