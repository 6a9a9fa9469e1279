#include "collect/llvm/analysis/values.h"

LLVMOpcode ir_opcode(LLVMValueRef value)
{
    if (LLVMIsAInstruction(value))
        return LLVMGetInstructionOpcode(value);
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : (LLVMOpcode)0;
}

const char *ir_value_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

bool ir_is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

unsigned ir_integer_width(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

bool ir_is_aggregate(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ||
           LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

bool ir_is_word(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ||
           (LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64);
}

int64_t ir_size_of(const struct ir_module *module, LLVMTypeRef type)
{
    return LLVMTypeIsSized(type) ? (int64_t)LLVMABISizeOfType(module->layout, type) : 0;
}

uint32_t ir_width_of(const struct ir_module *module, LLVMTypeRef type)
{
    return (uint32_t)LLVMStoreSizeOfType(module->layout, type);
}

int64_t ir_step_into(const struct ir_module *module, LLVMTypeRef *type, unsigned index)
{
    LLVMTypeRef whole = *type;
    if (LLVMGetTypeKind(whole) == LLVMStructTypeKind) {
        *type = LLVMStructGetTypeAtIndex(whole, index);
        return (int64_t)LLVMOffsetOfElement(module->layout, whole, index);
    }
    *type = LLVMGetElementType(whole);
    return index * ir_size_of(module, *type);
}

bool ir_constant(LLVMValueRef value, int64_t *number)
{
    if (LLVMIsAConstantPointerNull(value))
        *number = 0;
    else if (!LLVMIsAConstantInt(value) || ir_integer_width(value) > 64)
        return false;
    else if (ir_integer_width(value) == 1)
        *number = (int64_t)LLVMConstIntGetZExtValue(value);
    else
        *number = LLVMConstIntGetSExtValue(value);
    return true;
}

bool ir_case_label(LLVMValueRef choice, unsigned successor, int64_t *label)
{
#if LLVM_VERSION_MAJOR >= 22
    return ir_constant(LLVMGetSwitchCaseValue(choice, successor), label);
#else
    return ir_constant(LLVMGetOperand(choice, 2 * successor), label);
#endif
}

unsigned ir_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void ir_add_attribute(const struct ir_module *module, LLVMValueRef function, const char *name)
{
    LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(module->context, ir_attribute_kind(name), 0));
}

bool ir_has_attribute(LLVMValueRef function, int index, const char *name)
{
    const unsigned kind = ir_attribute_kind(name);
    return kind != 0 && LLVMGetEnumAttributeAtIndex(function, (unsigned)index, kind);
}

LLVMValueRef ir_strip_casts(LLVMValueRef pointer)
{
    for (;;) {
        const LLVMOpcode opcode = ir_opcode(pointer);
        if (LLVMIsAGlobalAlias(pointer))
            pointer = LLVMAliasGetAliasee(pointer);
        else if ((opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast) && ir_is_pointer(pointer))
            pointer = LLVMGetOperand(pointer, 0);
        else
            return pointer;
    }
}

LLVMValueRef ir_pointer_root(LLVMValueRef pointer)
{
    pointer = ir_strip_casts(pointer);
    while (ir_opcode(pointer) == LLVMGetElementPtr)
        pointer = ir_strip_casts(LLVMGetOperand(pointer, 0));
    return pointer;
}

bool ir_gep_offset(const struct ir_module *module, LLVMValueRef gep, struct ir_offset *offset)
{
    *offset = (struct ir_offset){0};
    if (!ir_is_pointer(gep))
        return false;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    uint64_t constant = 0;
    for (unsigned at = 1; at < (unsigned)LLVMGetNumOperands(gep); at++) {
        LLVMValueRef index = LLVMGetOperand(gep, at);
        int64_t number = 0;
        const bool is_number = ir_constant(index, &number);
        if (at > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            constant += LLVMOffsetOfElement(module->layout, type, (unsigned)number);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)number);
            continue;
        }
        if (at > 1)
            type = LLVMGetElementType(type);
        const uint64_t scale = LLVMABISizeOfType(module->layout, type);
        if (is_number)
            constant += (uint64_t)number * scale;
        else if (offset->count == IR_MAX_INDICES)
            return false;
        else
            offset->indices[offset->count++] = (struct ir_index){index, (int64_t)scale};
    }
    offset->constant = (int64_t)constant;
    return true;
}

LLVMValueRef ir_incoming(LLVMValueRef phi, LLVMBasicBlockRef block)
{
    for (unsigned at = 0; at < LLVMCountIncoming(phi); at++)
        if (LLVMGetIncomingBlock(phi, at) == block)
            return LLVMGetIncomingValue(phi, at);
    return NULL;
}

LLVMValueRef ir_node_operand(LLVMValueRef node, unsigned index)
{
    if (!node || !LLVMIsAMDNode(node) || index >= LLVMGetMDNodeNumOperands(node))
        return NULL;
    return LLVMGetOperand(node, index);
}

struct slice ir_node_text(LLVMValueRef node, unsigned index)
{
    LLVMValueRef operand = ir_node_operand(node, index);
    unsigned length = 0;
    const char *text = operand ? LLVMGetMDString(operand, &length) : NULL;
    return (struct slice){text ? text : "", length};
}

LLVMValueRef ir_attached_node(const struct ir_module *module, LLVMValueRef instruction,
                              const char *name)
{
    return LLVMGetMetadata(instruction,
                           LLVMGetMDKindIDInContext(module->context, name, (unsigned)strlen(name)));
}
