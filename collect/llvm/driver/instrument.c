#include "collect/llvm/driver/instrument.h"

#include <errno.h>
#include <stdio.h>

#include "collect/llvm/analysis/values.h"
#include "collect/llvm/edges/edges.h"
#include "collect/llvm/trace/trace.h"

static void set_attribute(struct ir_module *module, LLVMValueRef function, const char *name,
                          const char *value)
{
    LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(module->context, name, (unsigned)strlen(name),
                                                      value, (unsigned)strlen(value)));
}

/* Sets the attributes that clang's flags would, since flang has no such flags. */
static void mark_for_calls(struct ir_module *module)
{
    each_function (function, module->llvm) {
        if (LLVMIsDeclaration(function))
            continue;
#ifdef __x86_64__
        set_attribute(module, function, "patchable-function-entry", "14");
        set_attribute(module, function, "disable-tail-calls", "true");
#else
        set_attribute(module, function, "instrument-function-entry-inlined",
                      "__cyg_profile_func_enter");
        set_attribute(module, function, "instrument-function-exit-inlined",
                      "__cyg_profile_func_exit");
#endif
    }
}

static bool trace(struct ir_module *module, const char *source, const char *bitcode,
                  struct error *error)
{
    struct bytes warnings = {0};
    struct error failure = {0};
    if (!trace_instrument(module, source, &warnings, &failure)) {
        warnings.length = 0;
        bytes_printf(&warnings, "compiled without tracing: %s\n", failure.message);
        ir_module_free(module);
        if (ir_module_load(module, bitcode, error))
            trace_leave_out(module, source);
    }
    for (struct slice rest = bytes_slice(&warnings); rest.length;) {
        const struct slice line = slice_take_until(&rest, '\n');
        fprintf(stderr, "%s: warning: %s: %.*s\n", program_invocation_short_name, source,
                (int)line.length, line.data);
    }
    bytes_free(&warnings);
    return !error->failed;
}

bool instrument(const struct invocation *invocation, const char *source, const char *bitcode,
                struct error *error)
{
    struct ir_module module = {0};
    bool done = ir_module_load(&module, bitcode, error);
    if (done && invocation->instrumentation == INSTRUMENT_TRACE)
        done = trace(&module, source, bitcode, error);
    else if (done && invocation->instrumentation == INSTRUMENT_EDGES)
        done = edges_instrument(
            &module, &(struct edges_options){invocation->weights, invocation->counters}, error);
    else if (done)
        mark_for_calls(&module);
    done = done && ir_module_write(&module, bitcode, error);
    ir_module_free(&module);
    return done;
}
