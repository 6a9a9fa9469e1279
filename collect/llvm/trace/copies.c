/*
 * Copies of code without probes. Only closed code is copied: it calls nothing but closed functions
 * of this module, so it cannot allocate, communicate or wait while nobody is looking.
 */
#include <llvm-c/DebugInfo.h>

#include "base/alloc.h"
#include "collect/llvm/trace/plan.h"

static void *image_of(const struct map *images, const void *original)
{
    return (void *)(uintptr_t)map_get(images, IR_KEY(original)); /* NOLINT(*-int-to-ptr) */
}

LLVMValueRef copies_value(const struct map *images, LLVMValueRef value)
{
    LLVMValueRef image = image_of(images, value);
    return image ? image : value;
}

LLVMBasicBlockRef copies_block(const struct map *images, LLVMBasicBlockRef block)
{
    return image_of(images, block);
}

/* What is closed */

/* Such as a failed assertion. Not longjmp(), by which a program may leave a loop routinely. */
static bool only_fails(LLVMValueRef callee)
{
    static const char *const prefixes[] = {
        "abort", "exit", "__assert", "_ZSt", "__clang_call_terminate", "_Fortran", NULL};
    return ir_has_attribute(callee, LLVMAttributeFunctionIndex, "noreturn") &&
           slice_starts_with_any(slice_of(ir_value_name(callee)), prefixes);
}

static bool is_closed_call(const struct copies *copies, LLVMValueRef call)
{
    const struct ir_known *known = ir_known_call(call);
    LLVMValueRef callee = ir_callee(call);
    if (groups_only_computes(call) ||
        (known && (known->effect == IR_COPIES || known->effect == IR_FILLS)))
        return true;
    if (!callee || known)
        return false;
    LLVMValueRef named = LLVMGetCalledValue(call);
    return only_fails(callee) ||
           (image_of(&copies->functions, callee) && LLVMIsAGlobalValue(named) &&
            LLVMGetLinkage(named) != LLVMWeakAnyLinkage &&
            LLVMGetCalledFunctionType(call) == LLVMGlobalGetValueType(callee));
}

bool copies_is_closed(const struct copies *copies, LLVMBasicBlockRef block)
{
    each_instruction (instruction, block)
        if (LLVMIsAIndirectBrInst(instruction) || LLVMIsACallBrInst(instruction) ||
            (LLVMIsAAllocaInst(instruction) && pointer_is_tracked(copies->module, instruction)) ||
            (ir_is_call(instruction) && !is_closed_call(copies, instruction)))
            return false;
    return true;
}

/* Copying */

static bool describes_variable(LLVMValueRef instruction)
{
    return ir_is_call(instruction) &&
           slice_starts_with(slice_of(calls_callee_name(instruction)), "llvm.dbg.");
}

static void copy_instruction(LLVMBuilderRef builder, LLVMValueRef instruction, struct map *images)
{
    LLVMValueRef copy;
    if (LLVMIsAPHINode(instruction)) {
        copy = LLVMBuildPhi(builder, LLVMTypeOf(instruction), "");
    } else {
        copy = LLVMInstructionClone(instruction);
        LLVMInsertIntoBuilder(builder, copy);
    }
    LLVMInstructionSetDebugLoc(copy, LLVMInstructionGetDebugLoc(instruction));
    map_set(images, IR_KEY(instruction), IR_KEY(copy));
}

static void connect(const struct copies *copies, LLVMValueRef instruction, const struct map *images)
{
    LLVMValueRef copy = image_of(images, instruction);
    if (LLVMIsAPHINode(instruction)) {
        for (unsigned at = 0; at < LLVMCountIncoming(instruction); at++) {
            LLVMBasicBlockRef from = copies_block(images, LLVMGetIncomingBlock(instruction, at));
            LLVMValueRef value = copies_value(images, LLVMGetIncomingValue(instruction, at));
            if (from)
                LLVMAddIncoming(copy, &value, &from, 1);
        }
        return;
    }
    /* A terminator's successors are operands too, and a call's last operand is its callee. */
    const unsigned count = (unsigned)LLVMGetNumOperands(copy);
    for (unsigned at = 0; at < count; at++) {
        LLVMValueRef image = image_of(images, LLVMGetOperand(copy, at));
        if (image)
            LLVMSetOperand(copy, at, image);
    }
    LLVMValueRef callee = ir_is_call(copy) ? image_of(&copies->functions, ir_callee(copy)) : NULL;
    if (callee)
        LLVMSetOperand(copy, count - 1, callee);
}

void copies_of_blocks(const struct copies *copies, const block_list *blocks, LLVMValueRef function,
                      const struct map *wanted, struct map *images)
{
    LLVMContextRef context = copies->module->context;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    vec_each (const LLVMBasicBlockRef, block, blocks) {
        LLVMBasicBlockRef copy = LLVMAppendBasicBlockInContext(context, function, "");
        map_set(images, IR_KEY(*block), IR_KEY(copy));
        LLVMPositionBuilderAtEnd(builder, copy);
        each_instruction (instruction, *block)
            if ((!wanted || map_get(wanted, IR_KEY(instruction))) &&
                !describes_variable(instruction))
                copy_instruction(builder, instruction, images);
    }
    LLVMDisposeBuilder(builder);
    vec_each (const LLVMBasicBlockRef, block, blocks)
        each_instruction (instruction, *block)
            if (image_of(images, instruction))
                connect(copies, instruction, images);
}

/* Functions */

static void copy_attributes(LLVMValueRef function, LLVMValueRef copy, unsigned index)
{
    const unsigned count = LLVMGetAttributeCountAtIndex(function, index);
    if (!count)
        return;
    LLVMAttributeRef *attributes = NEW_ARRAY(LLVMAttributeRef, count);
    LLVMGetAttributesAtIndex(function, index, attributes);
    for (unsigned at = 0; at < count; at++)
        LLVMAddAttributeAtIndex(copy, index, attributes[at]);
    free(attributes);
}

/* The C API cannot add to the module's own compile unit, so the copies have one of their own. */
static LLVMMetadataRef describe(struct copies *copies, LLVMValueRef function)
{
    LLVMMetadataRef original = LLVMGetSubprogram(function);
    LLVMMetadataRef file = original ? LLVMDIScopeGetFile(original) : NULL;
    if (!file)
        return NULL;
    if (!copies->describer) {
        copies->describer = LLVMCreateDIBuilder(copies->module->llvm);
        LLVMDIBuilderCreateCompileUnit(copies->describer, LLVMDWARFSourceLanguageC_plus_plus, file,
                                       "", 0, true, "", 0, 0, "", 0, LLVMDWARFEmissionFull, 0,
                                       false, false, "", 0, "", 0);
    }
    const char *name = ir_value_name(function);
    const unsigned line = LLVMDISubprogramGetLine(original);
    return LLVMDIBuilderCreateFunction(
        copies->describer, file, name, strlen(name), name, strlen(name), file, line,
        LLVMDIBuilderCreateSubroutineType(copies->describer, file, NULL, 0, LLVMDIFlagZero), true,
        true, line, LLVMDIFlagZero, true);
}

/* A location belongs to one function, and so do those in the metadata of a loop. */
static void relocate(struct copies *copies, LLVMValueRef function, LLVMValueRef copy)
{
    static const char loop[] = "llvm.loop";
    LLVMContextRef context = copies->module->context;
    LLVMMetadataRef described = describe(copies, function);
    if (!described)
        return;
    LLVMSetSubprogram(copy, described);
    each_block (block, copy) {
        each_instruction (instruction, block) {
            LLVMInstructionSetDebugLoc(
                instruction, LLVMDIBuilderCreateDebugLocation(context, facts_line_of(instruction),
                                                              0, described, NULL));
            LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(context, loop, sizeof loop - 1),
                            NULL);
        }
    }
}

static void copy_function(struct copies *copies, LLVMValueRef function, const block_list *blocks)
{
    struct bytes name = {0};
    bytes_printf(&name, "%s.plain", ir_value_name(function));
    LLVMValueRef copy = LLVMAddFunction(copies->module->llvm, bytes_string(&name),
                                        LLVMGlobalGetValueType(function));
    bytes_free(&name);
    LLVMSetLinkage(copy, LLVMInternalLinkage);
    LLVMSetFunctionCallConv(copy, LLVMGetFunctionCallConv(function));
    if (LLVMHasPersonalityFn(function))
        LLVMSetPersonalityFn(copy, LLVMGetPersonalityFn(function));
    copy_attributes(function, copy, (unsigned)LLVMAttributeFunctionIndex);
    for (unsigned index = 0; index <= LLVMCountParams(function); index++)
        copy_attributes(function, copy, index);

    struct map images = {0};
    for (unsigned at = 0; at < LLVMCountParams(function); at++)
        map_set(&images, IR_KEY(LLVMGetParam(function, at)), IR_KEY(LLVMGetParam(copy, at)));
    copies_of_blocks(copies, blocks, copy, NULL, &images);
    map_free(&images);
    relocate(copies, function, copy);
    map_set(&copies->functions, IR_KEY(function), IR_KEY(copy));
    vec_push(&copies->added, copy);
}

/* Callees come first. In a recursion one of them has no copy yet, so none is closed. */
static void visit(struct copies *copies, LLVMValueRef function, struct map *seen)
{
    if (map_get(seen, IR_KEY(function)) || !calls_reach_instrumented(function))
        return;
    map_set(seen, IR_KEY(function), true);
    block_list blocks = {0};
    bool is_closed = true;
    each_block (block, function) {
        each_instruction (instruction, block)
            if (ir_is_call(instruction) && ir_callee(instruction))
                visit(copies, ir_callee(instruction), seen);
        is_closed = is_closed && copies_is_closed(copies, block);
        vec_push(&blocks, block);
    }
    if (is_closed && LLVMGetFirstUse(function))
        copy_function(copies, function, &blocks);
    vec_free(&blocks);
}

void copies_init(struct copies *copies, struct ir_module *module, const value_list *functions)
{
    *copies = (struct copies){.module = module};
    struct map seen = {0};
    vec_each (const LLVMValueRef, function, functions)
        visit(copies, *function, &seen);
    map_free(&seen);
    if (copies->describer) {
        LLVMDIBuilderFinalize(copies->describer);
        LLVMDisposeDIBuilder(copies->describer);
    }
}

void copies_finish(struct copies *copies)
{
    for (size_t at = copies->added.count; at-- > 0;)
        if (!LLVMGetFirstUse(copies->added.items[at]))
            LLVMDeleteFunction(copies->added.items[at]);
    vec_free(&copies->added);
    map_free(&copies->functions);
}
