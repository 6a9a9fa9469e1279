#include "collect/llvm/driver/instrument.h"

#include "collect/llvm/analysis/values.h"
#if __has_include("collect/llvm/edges/edges.h")
#include "collect/llvm/edges/edges.h"
#endif

static void set_attribute(struct ir_module *module, LLVMValueRef function, const char *name,
                          const char *value)
{
    LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                            LLVMCreateStringAttribute(module->context, name, (unsigned)strlen(name),
                                                      value, (unsigned)strlen(value)));
}

/* What flags do for clang, since flang has no such flags. */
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

static bool change(const struct invocation *invocation, struct ir_module *module,
                   struct error *error)
{
    switch (invocation->instrumentation) {
    case INSTRUMENT_CALLS:
        mark_for_calls(module);
        return true;
#if __has_include("collect/llvm/edges/edges.h")
    case INSTRUMENT_EDGES:
        return edges_instrument(
            module, &(struct edges_options){invocation->weights, invocation->counters}, error);
#endif
    default:
        return error_set(error, "this build lacks that instrumentation");
    }
}

bool instrument(const struct invocation *invocation, const char *source, const char *bitcode,
                struct error *error)
{
    (void)source;
    struct ir_module module = {0};
    const bool done = ir_module_load(&module, bitcode, error) &&
                      change(invocation, &module, error) &&
                      ir_module_write(&module, bitcode, error);
    ir_module_free(&module);
    return done;
}
