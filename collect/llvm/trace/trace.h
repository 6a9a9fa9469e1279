/* The instrumentation for `catscope record --mode trace`. */
#ifndef COLLECT_LLVM_TRACE_TRACE_H
#define COLLECT_LLVM_TRACE_TRACE_H

#include "base/bytes.h"
#include "collect/llvm/analysis/module.h"

/*
 * Instruments a freshly loaded module. Each function that cannot be instrumented gets a line in
 * `warnings`. After a failure the module is unusable.
 */
bool trace_instrument(struct ir_module *module, const char *source, struct bytes *warnings,
                      struct error *error);

/* Instruments nothing, but makes the trace report the module's functions as not traced. */
void trace_leave_out(struct ir_module *module, const char *source);

#endif
