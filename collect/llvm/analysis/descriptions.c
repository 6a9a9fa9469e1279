#include "collect/llvm/analysis/descriptions.h"

#include <llvm-c/DebugInfo.h>

void ir_prepare_descriptions(LLVMModuleRef module)
{
#if LLVM_VERSION_MAJOR == 19 || LLVM_VERSION_MAJOR == 20
    LLVMSetIsNewDbgInfoFormat(module, false);
#else
    (void)module;
#endif
}

#if LLVM_VERSION_MAJOR >= 22

static void add_descriptions(ir_descriptions *found, LLVMValueRef instruction)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(instruction));
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(instruction); record;
         record = LLVMGetNextDbgRecord(record)) {
        const LLVMDbgRecordKind kind = LLVMDbgRecordGetKind(record);
        if (kind == LLVMDbgRecordLabel)
            continue;
        LLVMValueRef value = LLVMDbgVariableRecordGetValue(record, 0);
        if (!LLVMIsAInstruction(value) && !LLVMIsAArgument(value))
            continue;
        LLVMValueRef variable =
            LLVMMetadataAsValue(context, LLVMDbgVariableRecordGetVariable(record));
        vec_push(found, (struct ir_description){variable, value, kind == LLVMDbgRecordDeclare});
    }
}

#else

static void add_descriptions(ir_descriptions *found, LLVMValueRef instruction)
{
    if (!LLVMIsADbgVariableIntrinsic(instruction))
        return;
    LLVMValueRef wrapped = LLVMGetOperand(instruction, 0);
    if (LLVMGetMetadataKind(LLVMValueAsMetadata(wrapped)) == LLVMLocalAsMetadataMetadataKind)
        vec_push(found,
                 (struct ir_description){LLVMGetOperand(instruction, 1), LLVMGetOperand(wrapped, 0),
                                         LLVMIsADbgDeclareInst(instruction) != NULL});
}

#endif

#if LLVM_VERSION_MAJOR == 21
/*
 * Version 21 can neither read records nor convert them through the C API, so we call these methods
 * of llvm::Function. Its passes and its verifier accept only records.
 */
void convert_to_intrinsics(LLVMValueRef function) __asm__(
    "_ZN4llvm8Function23convertFromNewDbgValuesEv");
void convert_to_records(LLVMValueRef function) __asm__(
    "_ZN4llvm8Function21convertToNewDbgValuesEv");
#endif

ir_descriptions ir_descriptions_in(LLVMValueRef function)
{
    ir_descriptions found = {0};
#if LLVM_VERSION_MAJOR == 21
    convert_to_intrinsics(function);
#endif
    each_block (block, function)
        each_instruction (instruction, block)
            add_descriptions(&found, instruction);
#if LLVM_VERSION_MAJOR == 21
    convert_to_records(function);
#endif
    return found;
}
