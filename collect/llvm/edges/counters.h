/* The code that finds a thread's counters and adds to them. */
#ifndef COLLECT_LLVM_EDGES_COUNTERS_H
#define COLLECT_LLVM_EDGES_COUNTERS_H

#include "collect/llvm/analysis/values.h"

/*
 * Each counter is incremented before its instruction in `places`, which are grouped by function.
 * `description` is what the runtime logs with the counters.
 */
void counters_insert(struct ir_module *module, const ir_values *places, struct slice description);

#endif
