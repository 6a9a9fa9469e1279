/*
 * Which functions are inlined before the analysis, so that their address computations are visible
 * in the caller.
 */
#include "collect/llvm/analysis/calls.h"
#include "collect/llvm/analysis/function.h"
#include "collect/llvm/analysis/places.h"

enum {
    LARGEST_LIBRARY_FUNCTION = 48, /* instructions */
    LARGEST_ACCESSOR = 16,
};

struct shape {
    unsigned instructions;
    bool has_effects; /* it stores, or calls something that may */
};

static bool is_library_call(struct ir_module *module, LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    return callee && !LLVMIsDeclaration(callee) && ir_function_place(module, callee).system;
}

static struct shape shape_of(struct ir_module *module, LLVMValueRef function)
{
    struct shape shape = {0};
    each_block (block, function) {
        each_instruction (instruction, block) {
            if (ir_is_annotation(instruction))
                continue;
            shape.instructions++;
            shape.has_effects |= LLVMIsAStoreInst(instruction) ||
                                 (ir_is_call(instruction) && !is_library_call(module, instruction));
        }
    }
    return shape;
}

static bool has_cycle(struct ir_module *module, LLVMValueRef llvm)
{
    struct ir_function function;
    ir_function_init(&function, module, llvm);
    const bool found = function.nest.loops.count > 0 || function.nest.irreducible;
    ir_function_free(&function);
    return found;
}

static bool should_inline(struct ir_module *module, LLVMValueRef function, unsigned inlining)
{
    if (ir_is_outlined_body(function))
        return true;
    if (ir_has_attribute(function, LLVMAttributeFunctionIndex, "noinline") ||
        ir_known_function(ir_value_name(function)))
        return false;
    const struct shape shape = shape_of(module, function);
    if (ir_function_place(module, function).system)
        return inlining & IR_INLINE_LIBRARY && shape.instructions <= LARGEST_LIBRARY_FUNCTION &&
               !has_cycle(module, function);
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    return inlining & IR_INLINE_ACCESSORS && LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage &&
           LLVMGetTypeKind(result) != LLVMVoidTypeKind && LLVMCountBasicBlocks(function) == 1 &&
           shape.instructions <= LARGEST_ACCESSOR && !shape.has_effects;
}

static void remove_attribute(LLVMValueRef function, const char *name)
{
    LLVMRemoveEnumAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                                   ir_attribute_kind(name));
}

bool ir_module_prepare(struct ir_module *module, unsigned inlining, struct error *error)
{
    /* At -O0 clang gives every function optnone and noinline, and the passes would then skip it. */
    each_function (function, module->llvm) {
        if (ir_has_attribute(function, LLVMAttributeFunctionIndex, "optnone")) {
            remove_attribute(function, "optnone");
            remove_attribute(function, "noinline");
        }
    }
    if (!ir_module_run(module, "function(sroa)", error))
        return false;
    each_function (function, module->llvm) {
        if (!LLVMIsDeclaration(function) && should_inline(module, function, inlining)) {
            remove_attribute(function, "noinline");
            ir_add_attribute(module, function, "alwaysinline");
        }
    }
    return ir_module_run(module, "always-inline,function(sroa,loop-simplify)", error);
}
