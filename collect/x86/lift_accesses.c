/* Which bytes of memory an instruction reads and writes. */
#include "collect/x86/lift.h"

static bool touches_no_memory(const ZydisDecodedInstruction *zydis)
{
    switch (zydis->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_CLDEMOTE:
        return true;
    default:
        return zydis->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
    }
}

/* Whether it accesses bytes that its operands do not describe. */
static bool has_implicit_accesses(const struct decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    switch (decoded->zydis.mnemonic) {
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        return operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
               operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    case ZYDIS_MNEMONIC_POP:
        return operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
    case ZYDIS_MNEMONIC_STD:
    case ZYDIS_MNEMONIC_ENTER:
    case ZYDIS_MNEMONIC_XLAT:
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
        return true;
    default:
        return decoded->zydis.meta.category == ZYDIS_CATEGORY_XSAVE ||
               decoded->zydis.meta.category == ZYDIS_CATEGORY_XSAVEOPT;
    }
}

/* In these classes of AVX-512 instructions, masked-off lanes do not access memory. */
static bool masks_memory(const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *zydis = &decoded->zydis;
    const ZydisDecodedOperand *result = &decoded->operands[0];
    const bool lanes_match = result->element_count == operand->element_count ||
                             operand->element_count == 1 ||
                             ZydisRegisterGetClass(result->reg.value) == ZYDIS_REGCLASS_MASK;
    if (zydis->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX ||
        zydis->avx.mask.reg == ZYDIS_REGISTER_K0 || zydis->avx.broadcast.mode || !lanes_match ||
        operand->element_size < 8 || operand->element_size > 64)
        return false;
    switch (zydis->meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1:
    case ZYDIS_EXCEPTION_CLASS_E2:
    case ZYDIS_EXCEPTION_CLASS_E3:
    case ZYDIS_EXCEPTION_CLASS_E4:
    case ZYDIS_EXCEPTION_CLASS_E5:
    case ZYDIS_EXCEPTION_CLASS_E6:
    case ZYDIS_EXCEPTION_CLASS_E10:
    case ZYDIS_EXCEPTION_CLASS_E11:
        return true;
    default:
        return false;
    }
}

/* The width of a lane if a vector selects the lanes of a plain load or store; else 0. */
static uint32_t masked_move_width(ZydisMnemonic mnemonic)
{
    if (mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS || mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD)
        return 4;
    return mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD || mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ ? 8 : 0;
}

/* Gathers, scatters and masked accesses. False for any other. */
static bool lift_lanes(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                       struct instruction *instruction)
{
    const ZydisDecodedInstruction *zydis = &decoded->zydis;
    const bool has_mask_register = zydis->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    struct lanes lanes = {.mask = has_mask_register ? MASK_BITS : MASK_SIGNS};
    uint32_t width = masked_move_width(zydis->mnemonic);
    instruction->lane_mask = decoded->operands[1].reg.value;
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        width = operand->size / 8;
        lanes.index_width = zydis->opcode & 1 ? 8 : 4;
        lanes.count = (uint8_t)(zydis->avx.vector_length / 8 / MAX(width, lanes.index_width));
        instruction->lane_indexes = operand->mem.index;
        if (!has_mask_register)
            instruction->lane_mask = decoded->operands[2].reg.value;
    } else if (width) {
        lanes.count = (uint8_t)(operand->size / 8 / width);
    } else if (masks_memory(decoded, operand)) {
        width = operand->element_size / 8;
        lanes.count = (uint8_t)operand->element_count;
        if (zydis->meta.category == ZYDIS_CATEGORY_COMPRESS ||
            zydis->meta.category == ZYDIS_CATEGORY_EXPAND)
            lanes.mask = MASK_PACKED;
    } else {
        return false;
    }
    const bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    lift_add_at(instruction, writes ? OPERATION_WRITE_LANES : OPERATION_READ_LANES, width,
                REGISTER_ZERO, operand)
        ->lanes = lanes;
    return true;
}

static void lift_access(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                        struct instruction *instruction)
{
    const bool reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    const bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (decoded->zydis.address_width != 64)
        instruction->problem = "32-bit addresses";
    if (!operand->size || operand->mem.segment == ZYDIS_REGISTER_GS)
        instruction->problem = "accesses that cannot be determined";
    if (lift_lanes(decoded, operand, instruction))
        return;
    const enum operation_code code = !writes ? OPERATION_READ
                                     : reads ? OPERATION_MODIFY
                                             : OPERATION_WRITE;
    struct operation *access =
        lift_add_at(instruction, code, operand->size / 8, REGISTER_ZERO, operand);

    /* A push's operand is the old stack pointer, but it writes below that. */
    if (writes && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
        operand->mem.base == ZYDIS_REGISTER_RSP)
        access->constant = 0 - (uint64_t)access->width;
}

static void lift_repetition(const struct decoded *decoded, struct instruction *instruction)
{
    enum {
        MOVS = 0xa4,
        CMPS = 0xa6,
        STOS = 0xaa,
        SCAS = 0xae
    };
    const int opcode = decoded->zydis.opcode & ~1;
    const uint32_t width = decoded->operands[0].size / 8;
    const struct term count = register_term(REGISTER_RCX);
    if (opcode == MOVS || opcode == STOS) {
        lift_add(instruction, opcode == MOVS ? OPERATION_COPY : OPERATION_FILL, width,
                 REGISTER_ZERO, REGISTER_ZERO, count);
    } else if (opcode == CMPS || opcode == SCAS) {
        /* These may stop early, so the count is the decrease of %rcx. */
        lift_add(instruction, OPERATION_ADD, WORD, REGISTER_TEMPORARY, REGISTER_ZERO, count);
        lift_add_logged(instruction, REGISTER_RCX, WORD);
        lift_add(instruction, OPERATION_ADD, WORD, REGISTER_TEMPORARY, REGISTER_TEMPORARY,
                 negated(count));
        lift_add(instruction, opcode == CMPS ? OPERATION_MATCH : OPERATION_SCAN, width,
                 REGISTER_ZERO, REGISTER_ZERO, register_term(REGISTER_TEMPORARY));
    } else {
        instruction->problem = "accesses that cannot be determined";
    }
}

void lift_accesses(const struct decoded *decoded, struct instruction *instruction)
{
    const ZydisDecodedInstruction *zydis = &decoded->zydis;
    if (has_implicit_accesses(decoded))
        instruction->problem = "accesses that cannot be determined";
    if (zydis->meta.category == ZYDIS_CATEGORY_STRINGOP &&
        zydis->attributes &
            (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) {
        lift_repetition(decoded, instruction);
        return;
    }
    for (int writing = 0; writing <= 1 && !touches_no_memory(zydis); writing++) {
        for (size_t at = 0; at < zydis->operand_count; at++) {
            const ZydisDecodedOperand *operand = &decoded->operands[at];
            if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->actions &&
                operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
                !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == writing)
                lift_access(decoded, operand, instruction);
        }
    }
}
