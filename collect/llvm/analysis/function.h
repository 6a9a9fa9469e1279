/*
 * A function's CFG, with its dominators and loops. A block is a basic block, here and in
 * collect/llvm/ wherever it is an LLVMBasicBlockRef.
 */
#ifndef COLLECT_LLVM_ANALYSIS_FUNCTION_H
#define COLLECT_LLVM_ANALYSIS_FUNCTION_H

#include "base/graph/loops.h"
#include "collect/llvm/analysis/values.h"

/* A snapshot, which instructions may be added to. New blocks and edges are not in it. */
struct ir_function {
    struct ir_module *module;
    LLVMValueRef llvm;
    VEC(LLVMBasicBlockRef) blocks; /* by node, in the function's own order */
    struct map nodes;              /* a block to 1 + its node */
    struct cfg graph;              /* a node's nth out-edge is its terminator's nth successor */
    struct cfg_dominators dominators;
    struct cfg_nest nest;
};

/* `llvm` has a body. */
void ir_function_init(struct ir_function *function, struct ir_module *module, LLVMValueRef llvm);

/* CFG_NONE for a block that was added later. */
uint32_t ir_node_of(const struct ir_function *function, LLVMBasicBlockRef block);

/* The innermost loop around an instruction. CFG_NONE outside loops, and for other values. */
uint32_t ir_loop_of(const struct ir_function *function, LLVMValueRef value);

/* A loop's preheader and its latch; NULL if not unique. */
LLVMBasicBlockRef ir_preheader(const struct ir_function *function, uint32_t loop);
LLVMBasicBlockRef ir_latch(const struct ir_function *function, uint32_t loop);

/*
 * Whether a loop is top-tested (not rotated), as `for` and `while` are. Its trip count then equals
 * the back edges taken, unless it is left from the body. Otherwise it is one more.
 */
bool ir_loop_tests_first(const struct ir_function *function, uint32_t loop);

void ir_function_free(struct ir_function *function);

#endif
