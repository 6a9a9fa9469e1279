/*
 * Translates an instruction into a skeleton's operations: first its accesses, then what it does to
 * the integer registers. A result that has no operation here is taken from the log.
 */
#include "collect/x86/lift.h"

struct operation *lift_add(struct instruction *instruction, enum operation_code code,
                           uint32_t width, uint8_t target, uint8_t left, struct term term)
{
    if (instruction->operation_count == MOST_OPERATIONS) {
        instruction->problem = "an instruction with too many effects";
        instruction->operation_count--;
    }
    struct operation *operation = &instruction->operations[instruction->operation_count++];
    *operation = (struct operation){.code = (uint8_t)code,
                                    .width = (uint16_t)width,
                                    .target = target,
                                    .left = left,
                                    .right = term.right,
                                    .scale = term.scale,
                                    .constant = term.constant};
    return operation;
}

void lift_add_logged(struct instruction *instruction, uint8_t target, uint32_t width)
{
    lift_add(instruction, OPERATION_LOGGED, width, target, REGISTER_ZERO, constant_term(0));
}

struct operation *lift_add_at(struct instruction *instruction, enum operation_code code,
                              uint32_t width, uint8_t target, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    uint8_t base = register_number(memory->base);
    struct term term = {register_number(memory->index), memory->scale,
                        (uint64_t)memory->disp.value};
    if (memory->base == ZYDIS_REGISTER_RIP) {
        base = REGISTER_BIAS;
        term.constant = instruction->referenced;
    }
    if (memory->segment == ZYDIS_REGISTER_FS && code != OPERATION_ADD) {
        lift_add(instruction, OPERATION_ADD, WORD, REGISTER_TEMPORARY, REGISTER_THREAD,
                 register_term(base));
        base = REGISTER_TEMPORARY;
    }
    return lift_add(instruction, code, width, target, base, term);
}

/* False unless the operand is an immediate, or an integer register other than %ah to %bh. */
static bool term_of(const ZydisDecodedOperand *operand, struct term *term)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        *term = constant_term(operand->imm.value.u);
        return true;
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        (operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH))
        return false;
    *term = register_term(register_number(operand->reg.value));
    return term->right != REGISTER_ZERO;
}

static void add_comparison(struct instruction *instruction, uint32_t width, uint8_t left,
                           struct term term)
{
    lift_add(instruction, OPERATION_COMPARE, WORD, REGISTER_COMPARED, left, term);
    instruction->compared_width = (uint8_t)width;
}

/* The operands of an instruction whose first is an integer register. */
struct simple {
    uint32_t width;
    uint8_t target;
    struct term source; /* the second operand */
};

/* For an instruction that sets the flags by its result. */
static void add_with_flags(struct instruction *instruction, enum operation_code code,
                           struct simple simple, uint8_t left)
{
    lift_add(instruction, code, simple.width, simple.target, left, simple.source);
    add_comparison(instruction, simple.width, simple.target, constant_term(0));
    instruction->only_zero_and_sign = code == OPERATION_ADD;
}

static bool lift_unary(const struct decoded *decoded, struct simple simple,
                       struct instruction *instruction)
{
    const uint8_t target = simple.target;
    switch (decoded->zydis.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        lift_add_at(instruction, OPERATION_ADD,
                    MIN(simple.width, decoded->zydis.address_width / 8U), target,
                    &decoded->operands[1]);
        return true;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        simple.source =
            constant_term(decoded->zydis.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : UINT64_MAX);
        add_with_flags(instruction, OPERATION_ADD, simple, target);
        return true;
    case ZYDIS_MNEMONIC_NEG:
        simple.source = negated(register_term(target));
        add_with_flags(instruction, OPERATION_ADD, simple, REGISTER_ZERO);
        return true;
    case ZYDIS_MNEMONIC_NOT:
        lift_add(instruction, OPERATION_ADD, simple.width, target, REGISTER_ZERO,
                 (struct term){target, UINT64_MAX, UINT64_MAX});
        return true;
    default:
        return false;
    }
}

static bool lift_binary(const struct decoded *decoded, struct simple simple,
                        struct instruction *instruction)
{
    const uint32_t width = simple.width;
    const uint32_t source_width = decoded->operands[1].size / 8;
    const uint8_t target = simple.target;
    const struct term source = simple.source;
    struct term factor = register_term(target);
    switch (decoded->zydis.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        lift_add(instruction, OPERATION_ADD, width, target, REGISTER_ZERO, source);
        return true;
    case ZYDIS_MNEMONIC_MOVZX:
        lift_add(instruction, OPERATION_ADD, source_width, target, REGISTER_ZERO, source);
        return true;
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
        lift_add(instruction, OPERATION_EXTEND, source_width, target, source.right,
                 constant_term(0));
        if (width < WORD)
            lift_add(instruction, OPERATION_ADD, width, target, target, constant_term(0));
        return true;
    case ZYDIS_MNEMONIC_ADD:
        add_with_flags(instruction, OPERATION_ADD, simple, target);
        return true;
    case ZYDIS_MNEMONIC_SUB:
        add_comparison(instruction, width, target, source);
        lift_add(instruction, OPERATION_ADD, width, target, target, negated(source));
        return true;
    case ZYDIS_MNEMONIC_AND:
        add_with_flags(instruction, OPERATION_AND, simple, target);
        return true;
    case ZYDIS_MNEMONIC_OR:
        add_with_flags(instruction, OPERATION_OR, simple, target);
        return true;
    case ZYDIS_MNEMONIC_XOR:
        if (source.right == target)
            lift_add(instruction, OPERATION_ADD, width, target, REGISTER_ZERO, constant_term(0));
        else
            add_with_flags(instruction, OPERATION_XOR, simple, target);
        return true;
    case ZYDIS_MNEMONIC_SHL:
        lift_add(instruction, OPERATION_SHIFT_LEFT, width, target, target, source);
        return true;
    case ZYDIS_MNEMONIC_SHR:
        lift_add(instruction, OPERATION_SHIFT_RIGHT, width, target, target, source);
        return true;
    case ZYDIS_MNEMONIC_SAR:
        lift_add(instruction, OPERATION_SHIFT_SIGNED, width, target, target, source);
        return true;
    case ZYDIS_MNEMONIC_IMUL:
        if (decoded->zydis.operand_count_visible == 1)
            return false;
        if (decoded->zydis.operand_count_visible == 3)
            factor = constant_term(decoded->operands[2].imm.value.u);
        lift_add(instruction, OPERATION_MULTIPLY, width, target, source.right, factor);
        return true;
    default:
        return false;
    }
}

static bool lift_comparison(ZydisMnemonic mnemonic, struct simple simple,
                            struct instruction *instruction)
{
    if (mnemonic == ZYDIS_MNEMONIC_CMP) {
        add_comparison(instruction, simple.width, simple.target, simple.source);
    } else if (mnemonic == ZYDIS_MNEMONIC_TEST && simple.source.right == simple.target) {
        add_comparison(instruction, simple.width, simple.target, constant_term(0));
    } else if (mnemonic == ZYDIS_MNEMONIC_TEST) {
        const uint8_t tested = simple.target;
        simple.target = REGISTER_TEMPORARY;
        add_with_flags(instruction, OPERATION_AND, simple, tested);
    }
    return instruction->compared_width != 0;
}

static bool lift_arithmetic(const struct decoded *decoded, struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    struct term first;
    if (decoded->zydis.operand_count < 1 || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        !term_of(&operands[0], &first))
        return false;
    struct simple simple = {.width = operands[0].size / 8, .target = first.right};
    const bool has_source =
        decoded->zydis.operand_count > 1 && term_of(&operands[1], &simple.source);
    if (has_source && lift_comparison(decoded->zydis.mnemonic, simple, instruction))
        return true;
    /* A narrower result is merged into the register's old value. */
    return simple.width >= 4 && (lift_unary(decoded, simple, instruction) ||
                                 (has_source && lift_binary(decoded, simple, instruction)));
}

static bool lift_stack(const struct decoded *decoded, struct instruction *instruction)
{
    const ZydisMnemonic mnemonic = decoded->zydis.mnemonic;
    const struct term step = constant_term(decoded->zydis.operand_width / 8);
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        lift_add(instruction, OPERATION_ADD, WORD, REGISTER_RSP, REGISTER_RSP, negated(step));
    } else if (mnemonic == ZYDIS_MNEMONIC_POP) {
        lift_add(instruction, OPERATION_ADD, WORD, REGISTER_RSP, REGISTER_RSP, step);
        lift_add_logged(instruction, register_number(decoded->operands[0].reg.value), WORD);
    } else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        lift_add(instruction, OPERATION_ADD, WORD, REGISTER_RSP, REGISTER_RBP, step);
        lift_add_logged(instruction, REGISTER_RBP, WORD);
    } else {
        return false;
    }
    return true;
}

static void log_results(const struct decoded *decoded, struct instruction *instruction)
{
    const ZydisDecodedInstruction *zydis = &decoded->zydis;
    register_set wide = 0;
    register_set narrow = 0;
    for (size_t at = 0; at < zydis->operand_count; at++) {
        const ZydisDecodedOperand *operand = &decoded->operands[at];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
            const register_set bit = REGISTER_BIT(register_number(operand->reg.value));
            const bool clears_top = operand->size == 32 &&
                                    operand->actions & ZYDIS_OPERAND_ACTION_WRITE &&
                                    !may_keep_target(zydis->mnemonic);
            *(clears_top ? &narrow : &wide) |= bit;
        }
    }
    if (zydis->meta.category == ZYDIS_CATEGORY_SYSCALL ||
        zydis->meta.category == ZYDIS_CATEGORY_INTERRUPT)
        wide |= REGISTER_BIT(REGISTER_RAX);
    if (zydis->meta.category == ZYDIS_CATEGORY_STRINGOP)
        wide |= REGISTER_BIT(REGISTER_RSI) | REGISTER_BIT(REGISTER_RDI);
    for (unsigned reg = 0; reg < MACHINE_REGISTERS; reg++)
        if ((wide | narrow) & REGISTER_BIT(reg))
            lift_add_logged(instruction, (uint8_t)reg, wide & REGISTER_BIT(reg) ? WORD : 4);
}

void lift(const struct decoded *decoded, struct instruction *instruction)
{
    lift_accesses(decoded, instruction);
    lift_vectors(decoded, instruction);
    if (decoded->zydis.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        instruction->lane_mask = decoded->zydis.avx.mask.reg;
    if (instruction->transfer == TRANSFER_NONE && !lift_stack(decoded, instruction) &&
        !lift_arithmetic(decoded, instruction))
        log_results(decoded, instruction);
}
