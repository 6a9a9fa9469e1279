/* The instrumentation for `catscope record --mode trace`. */
#ifndef COLLECT_LLVM_TRACE_TRACE_H
#define COLLECT_LLVM_TRACE_TRACE_H

#include "base/bytes.h"
#include "collect/llvm/analysis/module.h"

/*
 * Instruments a module as it was loaded. Each function that must stay as it is gets a line in
 * `warnings`. After a failure the module is of no use.
 */
bool trace_instrument(struct ir_module *module, const char *source, struct bytes *warnings,
                      struct error *error);

/* Changes no function, but lets the trace say that they are missing. */
void trace_leave_out(struct ir_module *module, const char *source);

#endif
