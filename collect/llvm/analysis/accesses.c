#include "collect/llvm/analysis/accesses.h"

bool ir_access_of(const struct ir_module *module, LLVMValueRef instruction,
                  struct ir_access *access)
{
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef datum;
    if (opcode == LLVMLoad)
        datum = instruction;
    else if (opcode == LLVMStore)
        datum = LLVMGetOperand(instruction, 0);
    else if (opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg)
        datum = LLVMGetOperand(instruction, 1);
    else
        return false;
    *access = (struct ir_access){
        .pointer = LLVMGetOperand(instruction, opcode == LLVMStore),
        .type = LLVMTypeOf(datum),
        .width = ir_width_of(module, LLVMTypeOf(datum)),
        .reads = opcode != LLVMStore,
        .writes = opcode != LLVMLoad,
    };
    return true;
}

enum ir_class ir_class_of_step(const struct affine *step, uint32_t width)
{
    if (!affine_is_constant(step) || step->constant > width || step->constant < -(int64_t)width)
        return IR_CLASS_STRIDED;
    return step->constant == 0 ? IR_CLASS_CONSTANT : IR_CLASS_LINEAR;
}
