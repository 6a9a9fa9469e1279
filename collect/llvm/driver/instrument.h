/* The step between the two compiler runs: it instruments a bitcode file in place. */
#ifndef COLLECT_LLVM_DRIVER_INSTRUMENT_H
#define COLLECT_LLVM_DRIVER_INSTRUMENT_H

#include "collect/llvm/driver/invocation.h"

/* `source` is for messages. Code that cannot be traced stays as it is, with a warning. */
bool instrument(const struct invocation *invocation, const char *source, const char *bitcode,
                struct error *error);

#endif
