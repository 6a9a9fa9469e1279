#include "collect/llvm/edges/counters.h"

#include <llvm-c/DebugInfo.h>

#include "base/alloc.h"
#include "collect/formats/edges.h"

struct maker {
    struct ir_module *module;
    LLVMBuilderRef builder;
    LLVMTypeRef word;
    LLVMTypeRef pointer; /* to words */
};

static LLVMValueRef add_global(const struct maker *maker, LLVMValueRef content, const char *name)
{
    LLVMValueRef global = LLVMAddGlobal(maker->module->llvm, LLVMTypeOf(content), name);
    LLVMSetInitializer(global, content);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    return global;
}

/* Starts the body of a function that returns the counters. */
static LLVMValueRef add_function(const struct maker *maker, const char *name, const char *attribute)
{
    LLVMContextRef context = maker->module->context;
    LLVMValueRef function = LLVMAddFunction(maker->module->llvm, name,
                                            LLVMFunctionType(maker->pointer, NULL, 0, false));
    ir_add_attribute(maker->module, function, attribute);
    ir_add_attribute(maker->module, function, "nounwind");
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(maker->builder, LLVMAppendBasicBlockInContext(context, function, ""));
    return function;
}

static LLVMValueRef call(const struct maker *maker, LLVMValueRef function, LLVMValueRef *arguments,
                         unsigned count)
{
    return LLVMBuildCall2(maker->builder, LLVMGlobalGetValueType(function), function, arguments,
                          count, "");
}

/* if (condition) return result; */
static void return_if(const struct maker *maker, LLVMValueRef condition, LLVMValueRef result)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(maker->builder));
    LLVMBasicBlockRef leave = LLVMAppendBasicBlockInContext(maker->module->context, function, "");
    LLVMBasicBlockRef stay = LLVMAppendBasicBlockInContext(maker->module->context, function, "");
    LLVMBuildCondBr(maker->builder, condition, leave, stay);
    LLVMPositionBuilderAtEnd(maker->builder, leave);
    LLVMBuildRet(maker->builder, result);
    LLVMPositionBuilderAtEnd(maker->builder, stay);
}

/* Asks the runtime for counters. A program that runs without it uses dummy ones. */
static LLVMValueRef add_request(const struct maker *maker, size_t count, struct slice description)
{
    LLVMBuilderRef builder = maker->builder;
    LLVMValueRef text =
        add_global(maker,
                   LLVMConstStringInContext(maker->module->context, description.data,
                                            (unsigned)description.length, true),
                   "catscope.edges.description");
    LLVMSetGlobalConstant(text, true);
    LLVMValueRef spare = LLVMConstPointerCast(
        add_global(maker, LLVMConstNull(LLVMArrayType(maker->word, (unsigned)count)),
                   "catscope.edges.spare"),
        maker->pointer);
    LLVMTypeRef parameters[] = {maker->pointer, maker->word, maker->word};
    LLVMValueRef runtime =
        LLVMAddFunction(maker->module->llvm, EDGES_ENTRY_POINT,
                        LLVMFunctionType(maker->pointer, parameters, COUNT_OF(parameters), false));
    LLVMSetLinkage(runtime, LLVMExternalWeakLinkage);

    LLVMValueRef function = add_function(maker, "catscope.edges.ask", "cold");
    return_if(maker, LLVMBuildIsNull(builder, runtime, ""), spare);
    LLVMValueRef arguments[] = {LLVMConstPointerCast(text, maker->pointer),
                                LLVMConstInt(maker->word, description.length, false),
                                LLVMConstInt(maker->word, count, false)};
    LLVMValueRef given = call(maker, runtime, arguments, COUNT_OF(arguments));
    LLVMBuildRet(builder,
                 LLVMBuildSelect(builder, LLVMBuildIsNull(builder, given, ""), spare, given, ""));
    return function;
}

static LLVMValueRef add_getter(const struct maker *maker, LLVMValueRef request)
{
    LLVMValueRef kept = add_global(maker, LLVMConstNull(maker->pointer), "catscope.edges.counters");
    LLVMSetThreadLocal(kept, true);
    LLVMValueRef function = add_function(maker, "catscope.edges.get", "alwaysinline");
    LLVMValueRef known = LLVMBuildLoad2(maker->builder, maker->pointer, kept, "");
    return_if(maker, LLVMBuildIsNotNull(maker->builder, known, ""), known);
    LLVMValueRef fresh = call(maker, request, NULL, 0);
    LLVMBuildStore(maker->builder, fresh, kept);
    LLVMBuildRet(maker->builder, fresh);
    return function;
}

/* The type for `char` in the module's TBAA tree, or NULL if it has none. */
static LLVMValueRef find_char_type(const struct ir_module *module)
{
    each_function (function, module->llvm)
        each_block (block, function)
            each_instruction (instruction, block)
                for (LLVMValueRef type =
                         ir_node_operand(ir_attached_node(module, instruction, "tbaa"), 1);
                     type; type = ir_node_operand(type, 1))
                    if (slice_is(ir_node_text(type, 0), "omnipotent char"))
                        return type;
    return NULL;
}

/* With a TBAA type of their own, counters can stay in registers and block no optimisation. */
static LLVMValueRef make_alias_tag(const struct maker *maker)
{
    static const char name[] = "catscope counter";
    LLVMContextRef context = maker->module->context;
    LLVMValueRef parent = find_char_type(maker->module);
    if (!parent)
        return NULL;
    LLVMMetadataRef parts[] = {LLVMMDStringInContext2(context, name, sizeof name - 1),
                               LLVMValueAsMetadata(parent),
                               LLVMValueAsMetadata(LLVMConstNull(maker->word))};
    parts[0] = parts[1] = LLVMMDNodeInContext2(context, parts, COUNT_OF(parts));
    return LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, parts, COUNT_OF(parts)));
}

/* An inlinable call needs a debug location if its function has debug information. */
static LLVMValueRef get_at_entry(const struct maker *maker, LLVMValueRef function,
                                 LLVMValueRef getter)
{
    LLVMMetadataRef described = LLVMGetSubprogram(function);
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    LLVMPositionBuilderBefore(maker->builder, first);
    LLVMSetCurrentDebugLocation2(
        maker->builder,
        described ? LLVMDIBuilderCreateDebugLocation(maker->module->context, 0, 0, described, NULL)
                  : NULL);
    return call(maker, getter, NULL, 0);
}

/* Removes the attributes that say that a function writes no memory. */
static void remove_purity(LLVMValueRef function)
{
    static const char *const promises[] = {"readnone", "readonly", "argmemonly", "memory"};
    const unsigned whole = (unsigned)LLVMAttributeFunctionIndex;
    for (size_t at = 0; at < COUNT_OF(promises); at++) {
        const unsigned kind = ir_attribute_kind(promises[at]);
        if (kind == 0)
            continue;
        LLVMRemoveEnumAttributeAtIndex(function, whole, kind);
        each_use (use, function)
            if (LLVMIsACallInst(LLVMGetUser(use)))
                LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), whole, kind);
    }
}

void counters_insert(struct ir_module *module, const ir_values *places, struct slice description)
{
    LLVMTypeRef word = LLVMInt64TypeInContext(module->context);
    const struct maker maker = {module, LLVMCreateBuilderInContext(module->context), word,
                                LLVMPointerType(word, 0)};
    LLVMValueRef tag = make_alias_tag(&maker);
    LLVMValueRef getter = add_getter(&maker, add_request(&maker, places->count, description));
    const unsigned tag_kind = LLVMGetMDKindIDInContext(module->context, "tbaa", 4);
    LLVMValueRef current = NULL;
    LLVMValueRef counters = NULL;
    for (size_t at = 0; at < places->count; at++) {
        LLVMValueRef function =
            LLVMGetBasicBlockParent(LLVMGetInstructionParent(places->items[at]));
        if (function != current) {
            current = function;
            remove_purity(function);
            counters = get_at_entry(&maker, function, getter);
        }
        LLVMPositionBuilderBefore(maker.builder, places->items[at]);
        LLVMValueRef index = LLVMConstInt(word, at, false);
        LLVMValueRef address = LLVMBuildInBoundsGEP2(maker.builder, word, counters, &index, 1, "");
        LLVMValueRef load = LLVMBuildLoad2(maker.builder, word, address, "");
        LLVMValueRef sum = LLVMBuildAdd(maker.builder, load, LLVMConstInt(word, 1, false), "");
        LLVMSetMetadata(load, tag_kind, tag);
        LLVMSetMetadata(LLVMBuildStore(maker.builder, sum, address), tag_kind, tag);
    }
    LLVMDisposeBuilder(maker.builder);
}
