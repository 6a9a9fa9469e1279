#include "collect/x86/instruction.h"

enum {
    OTHER_STATUS_FLAGS = ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF |
                         ZYDIS_CPUFLAG_OF,
    LONGEST_STUB = 16
};

bool decode(const struct image *image, uint64_t address, uint64_t end, struct decoded *decoded)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    const struct slice code = image_bytes(image, address);
    decoded->address = address;
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data, MIN(code.length, end - address),
                                               &decoded->zydis, decoded->operands));
}

uint8_t register_number(ZydisRegister name)
{
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15
               ? (uint8_t)(whole - ZYDIS_REGISTER_RAX)
               : REGISTER_ZERO;
}

static register_set set_of(ZydisRegister name)
{
    return REGISTER_BIT(register_number(name)) & ALL_MACHINE_REGISTERS;
}

static enum transfer transfer_of(const ZydisDecodedInstruction *zydis)
{
    switch (zydis->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return TRANSFER_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return TRANSFER_CALL;
    case ZYDIS_MNEMONIC_RET:
        return TRANSFER_RETURN;
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return TRANSFER_TRAP;
    default:
        return zydis->meta.category == ZYDIS_CATEGORY_COND_BR ? TRANSFER_BRANCH : TRANSFER_NONE;
    }
}

/* Only jcc has a rel32 form and an inverse condition; loop and jrcxz do not. */
static bool is_jcc(const ZydisDecodedInstruction *zydis)
{
    return (zydis->opcode & 0xf0) == (zydis->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80);
}

/* A shift by 0, or a rep with a count of 0, leaves the flags unchanged. */
static bool surely_sets_flags(const struct decoded *decoded)
{
    const ZydisInstructionCategory category = decoded->zydis.meta.category;
    const ZydisDecodedOperand *places = &decoded->operands[1];
    if (category == ZYDIS_CATEGORY_SHIFT || category == ZYDIS_CATEGORY_ROTATE)
        return places->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && places->imm.value.u % 32 != 0;
    return category != ZYDIS_CATEGORY_STRINGOP && category != ZYDIS_CATEGORY_SYSCALL &&
           category != ZYDIS_CATEGORY_INTERRUPT;
}

static void note_flags(const struct decoded *decoded, struct instruction *instruction)
{
    const ZydisAccessedFlags *flags = decoded->zydis.cpu_flags;
    if (!flags)
        return;
    const uint32_t changed = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;
    instruction->changes_flags = changed != 0;
    instruction->reads |= (flags->tested & ZYDIS_CPUFLAG_CF ? LIVE_CARRY : 0) |
                          (flags->tested & OTHER_STATUS_FLAGS ? LIVE_OTHER_FLAGS : 0);
    if (surely_sets_flags(decoded))
        instruction->overwrites |=
            (changed & ZYDIS_CPUFLAG_CF ? LIVE_CARRY : 0) |
            ((changed & OTHER_STATUS_FLAGS) == OTHER_STATUS_FLAGS ? LIVE_OTHER_FLAGS : 0);
}

bool may_keep_target(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_BSF || mnemonic == ZYDIS_MNEMONIC_BSR ||
           mnemonic == ZYDIS_MNEMONIC_RDSSPD || mnemonic == ZYDIS_MNEMONIC_RDSSPQ;
}

static void note_operand(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                         struct instruction *instruction)
{
    const uint64_t next = instruction->address + instruction->length;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        const bool overwritten = operand->actions == ZYDIS_OPERAND_ACTION_WRITE &&
                                 operand->size >= 32 && !may_keep_target(decoded->zydis.mnemonic);
        *(overwritten ? &instruction->overwrites : &instruction->reads) |=
            set_of(operand->reg.value);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        instruction->reads |= set_of(operand->mem.base) | set_of(operand->mem.index);
        if (operand->mem.base == ZYDIS_REGISTER_RIP) {
            instruction->relative_offset = decoded->zydis.raw.disp.offset;
            instruction->referenced = next + (uint64_t)operand->mem.disp.value;
        } else if (operand->mem.base == ZYDIS_REGISTER_NONE) {
            instruction->referenced = (uint64_t)operand->mem.disp.value;
        } else if (operand->mem.base == ZYDIS_REGISTER_EIP) {
            instruction->problem = "32-bit addresses";
        }
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
        instruction->target = next + operand->imm.value.u;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !instruction->referenced) {
        instruction->referenced = operand->imm.value.u;
    }
}

/* Corrects the register sets where the operands are misleading. */
static void note_special_cases(const struct decoded *decoded, struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    switch (decoded->zydis.mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
        if (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && operands[0].size >= 32 &&
            operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands[0].reg.value == operands[1].reg.value) {
            instruction->reads = 0;
            instruction->overwrites |= set_of(operands[0].reg.value);
        }
        break;
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_SYSCALL:
        instruction->reads |= ALL_MACHINE_REGISTERS;
        break;
    default:
        break;
    }
}

struct instruction instruction_of(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *zydis = &decoded->zydis;
    struct instruction instruction = {
        .address = decoded->address,
        .length = zydis->length,
        .is_padding =
            zydis->mnemonic == ZYDIS_MNEMONIC_NOP || zydis->mnemonic == ZYDIS_MNEMONIC_INT3,
        .transfer = transfer_of(zydis),
        .condition = zydis->opcode & 0x0f,
        .pushed = REGISTER_ZERO,
    };
    if (zydis->mnemonic == ZYDIS_MNEMONIC_PUSH &&
        decoded->operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        instruction.pushed = register_number(decoded->operands[0].reg.value);
    for (size_t at = 0; at < zydis->operand_count; at++)
        note_operand(decoded, &decoded->operands[at], &instruction);
    note_flags(decoded, &instruction);
    note_special_cases(decoded, &instruction);
    if (zydis->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
        (instruction.transfer == TRANSFER_BRANCH && !is_jcc(zydis)) ||
        (instruction.transfer == TRANSFER_NONE && instruction.target))
        instruction.problem = "a kind of branch that cannot be moved";
    return instruction;
}

const char *instruction_import(const struct image *image, const struct instruction *instruction)
{
    if (instruction->transfer == TRANSFER_NONE)
        return NULL;
    if (!instruction->target)
        return instruction->relative_offset ? image_import(image, instruction->referenced) : NULL;

    /* A PLT stub jumps through its GOT slot, perhaps after an endbr64. */
    const uint64_t end = instruction->target + LONGEST_STUB;
    struct decoded stub;
    if (!decode(image, instruction->target, end, &stub) ||
        (stub.zydis.mnemonic == ZYDIS_MNEMONIC_ENDBR64 &&
         !decode(image, stub.address + stub.zydis.length, end, &stub)))
        return NULL;
    const struct instruction jump = instruction_of(&stub);
    return jump.transfer == TRANSFER_JUMP && !jump.target ? instruction_import(image, &jump) : NULL;
}
