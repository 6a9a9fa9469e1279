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
        .width = (uint32_t)LLVMStoreSizeOfType(module->layout, LLVMTypeOf(datum)),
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

enum ir_class ir_class_of(struct ir_forms *forms, LLVMValueRef instruction,
                          const struct ir_access *access)
{
    const uint32_t loop = ir_loop_of(forms->function, instruction);
    if (loop == FLOW_NONE)
        return IR_CLASS_UNKNOWN;
    const struct affine address = ir_form(forms, access->pointer, loop);
    struct affine start;
    struct affine step;
    if (ir_progression(forms, &address, loop, &start, &step))
        return ir_class_of_step(&step, access->width);
    uint32_t symbols[AFFINE_MAX_TERMS * AFFINE_MAX_FACTORS];
    for (uint32_t at = affine_symbols(&address, symbols); at-- > 0;) {
        if (AFFINE_IS_COUNTER(symbols[at]))
            continue;
        const struct ir_symbol *symbol = ir_symbol_at(forms, symbols[at]);
        if (symbol->loaded && symbol->varies_in == loop)
            return IR_CLASS_INDIRECT;
    }
    return IR_CLASS_UNKNOWN;
}
