/* The code that finds a thread's counters and adds to them. */
#ifndef COLLECT_LLVM_EDGES_COUNTERS_H
#define COLLECT_LLVM_EDGES_COUNTERS_H

#include "collect/llvm/analysis/values.h"

/* The instructions before which the counters go up, in their order; a function's lie together. */
typedef VEC(LLVMValueRef) counter_places;

/* `description` is what the runtime logs with the counters. */
void counters_insert(struct ir_module *module, const counter_places *places,
                     struct slice description);

#endif
