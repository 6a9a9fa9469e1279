/* Loads and stores, and their access classes. */
#ifndef COLLECT_LLVM_ANALYSIS_ACCESSES_H
#define COLLECT_LLVM_ANALYSIS_ACCESSES_H

#include "collect/llvm/analysis/expressions.h"

struct ir_access {
    LLVMValueRef pointer;
    LLVMTypeRef type;
    uint32_t width; /* bytes */
    bool reads;     /* an atomic update does both */
    bool writes;
};

/* False unless it is a load, a store or an atomic update. calls.h knows memcpy and its like. */
bool ir_access_of(const struct ir_module *module, LLVMValueRef instruction,
                  struct ir_access *access);

enum ir_class {
    IR_CLASS_UNKNOWN, /* outside loops, or computed in some other way */
    IR_CLASS_CONSTANT,
    IR_CLASS_LINEAR,
    IR_CLASS_STRIDED, /* by more than its width, or by a symbolic amount */
    IR_CLASS_INDIRECT,
};

/* The class of an access that moves by `step` bytes. */
enum ir_class ir_class_of_step(const struct affine *step, uint32_t width);

#endif
