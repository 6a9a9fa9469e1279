/*
 * Translates an instruction into a skeleton's operations: first its accesses, then what it does to
 * the integer registers. A result that has no operation here is taken from the log.
 */
#include "collect/x86/instruction.h"

enum {
    WORD = 8
};

/* right * scale + constant */
struct term {
    uint8_t right;
    uint64_t scale;
    uint64_t constant;
};

static struct term constant_term(uint64_t value)
{
    return (struct term){REGISTER_ZERO, 0, value};
}

static struct term register_term(uint8_t name)
{
    return (struct term){name, 1, 0};
}

static struct term negated(struct term term)
{
    return (struct term){term.right, 0 - term.scale, 0 - term.constant};
}

static struct operation *add(struct instruction *instruction, enum operation_code code,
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

static void add_logged(struct instruction *instruction, uint8_t target, uint32_t width)
{
    add(instruction, OPERATION_LOGGED, width, target, REGISTER_ZERO, constant_term(0));
}

/* Adds an operation whose left + operand is the address of `operand`. */
static struct operation *add_at(struct instruction *instruction, enum operation_code code,
                                uint32_t width, uint8_t target, const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    uint8_t base = register_number(memory->base);
    struct term term = {register_number(memory->index), memory->scale,
                        (uint64_t)memory->disp.value};
    if (memory->base == ZYDIS_REGISTER_RIP) {
        base = REGISTER_BIAS;
        term.constant = instruction->mentioned;
    }
    if (memory->segment == ZYDIS_REGISTER_FS && code != OPERATION_ADD) {
        add(instruction, OPERATION_ADD, WORD, REGISTER_TEMPORARY, REGISTER_THREAD,
            register_term(base));
        base = REGISTER_TEMPORARY;
    }
    return add(instruction, code, width, target, base, term);
}

/* Accesses */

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

/* Whether the operands do not tell which bytes it touches. */
static bool hides_its_accesses(const struct decoded *decoded)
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

/* In these classes of AVX-512 instructions, a lane that is masked off does not reach memory. */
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
    add_at(instruction, writes ? OPERATION_WRITE_LANES : OPERATION_READ_LANES, width, REGISTER_ZERO,
           operand)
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
        instruction->problem = "accesses that cannot be told";
    if (lift_lanes(decoded, operand, instruction))
        return;
    const enum operation_code code = !writes ? OPERATION_READ
                                     : reads ? OPERATION_MODIFY
                                             : OPERATION_WRITE;
    struct operation *access = add_at(instruction, code, operand->size / 8, REGISTER_ZERO, operand);

    /* A push names the stack pointer that it finds, but writes below it. */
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
        add(instruction, opcode == MOVS ? OPERATION_COPY : OPERATION_FILL, width, REGISTER_ZERO,
            REGISTER_ZERO, count);
    } else if (opcode == CMPS || opcode == SCAS) {
        /* These may stop early, so the count is what they have taken off %rcx. */
        add(instruction, OPERATION_ADD, WORD, REGISTER_TEMPORARY, REGISTER_ZERO, count);
        add_logged(instruction, REGISTER_RCX, WORD);
        add(instruction, OPERATION_ADD, WORD, REGISTER_TEMPORARY, REGISTER_TEMPORARY,
            negated(count));
        add(instruction, opcode == CMPS ? OPERATION_MATCH : OPERATION_SCAN, width, REGISTER_ZERO,
            REGISTER_ZERO, register_term(REGISTER_TEMPORARY));
    } else {
        instruction->problem = "accesses that cannot be told";
    }
}

static void lift_accesses(const struct decoded *decoded, struct instruction *instruction)
{
    const ZydisDecodedInstruction *zydis = &decoded->zydis;
    if (hides_its_accesses(decoded))
        instruction->problem = "accesses that cannot be told";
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

/* Registers */

/* False unless the operand is a number, or an integer register that starts at bit 0. */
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
    add(instruction, OPERATION_COMPARE, WORD, REGISTER_COMPARED, left, term);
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
    add(instruction, code, simple.width, simple.target, left, simple.source);
    add_comparison(instruction, simple.width, simple.target, constant_term(0));
    instruction->only_zero_and_sign = code == OPERATION_ADD;
}

static bool lift_unary(const struct decoded *decoded, struct simple simple,
                       struct instruction *instruction)
{
    const uint8_t target = simple.target;
    switch (decoded->zydis.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        add_at(instruction, OPERATION_ADD, MIN(simple.width, decoded->zydis.address_width / 8U),
               target, &decoded->operands[1]);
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
        add(instruction, OPERATION_ADD, simple.width, target, REGISTER_ZERO,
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
        add(instruction, OPERATION_ADD, width, target, REGISTER_ZERO, source);
        return true;
    case ZYDIS_MNEMONIC_MOVZX:
        add(instruction, OPERATION_ADD, source_width, target, REGISTER_ZERO, source);
        return true;
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
        add(instruction, OPERATION_EXTEND, source_width, target, source.right, constant_term(0));
        if (width < WORD)
            add(instruction, OPERATION_ADD, width, target, target, constant_term(0));
        return true;
    case ZYDIS_MNEMONIC_ADD:
        add_with_flags(instruction, OPERATION_ADD, simple, target);
        return true;
    case ZYDIS_MNEMONIC_SUB:
        add_comparison(instruction, width, target, source);
        add(instruction, OPERATION_ADD, width, target, target, negated(source));
        return true;
    case ZYDIS_MNEMONIC_AND:
        add_with_flags(instruction, OPERATION_AND, simple, target);
        return true;
    case ZYDIS_MNEMONIC_OR:
        add_with_flags(instruction, OPERATION_OR, simple, target);
        return true;
    case ZYDIS_MNEMONIC_XOR:
        if (source.right == target)
            add(instruction, OPERATION_ADD, width, target, REGISTER_ZERO, constant_term(0));
        else
            add_with_flags(instruction, OPERATION_XOR, simple, target);
        return true;
    case ZYDIS_MNEMONIC_SHL:
        add(instruction, OPERATION_SHIFT_LEFT, width, target, target, source);
        return true;
    case ZYDIS_MNEMONIC_SHR:
        add(instruction, OPERATION_SHIFT_RIGHT, width, target, target, source);
        return true;
    case ZYDIS_MNEMONIC_SAR:
        add(instruction, OPERATION_SHIFT_SIGNED, width, target, target, source);
        return true;
    case ZYDIS_MNEMONIC_IMUL:
        if (decoded->zydis.operand_count_visible == 1)
            return false;
        if (decoded->zydis.operand_count_visible == 3)
            factor = constant_term(decoded->operands[2].imm.value.u);
        add(instruction, OPERATION_MULTIPLY, width, target, source.right, factor);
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
        add(instruction, OPERATION_ADD, WORD, REGISTER_RSP, REGISTER_RSP, negated(step));
    } else if (mnemonic == ZYDIS_MNEMONIC_POP) {
        add(instruction, OPERATION_ADD, WORD, REGISTER_RSP, REGISTER_RSP, step);
        add_logged(instruction, register_number(decoded->operands[0].reg.value), WORD);
    } else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        add(instruction, OPERATION_ADD, WORD, REGISTER_RSP, REGISTER_RBP, step);
        add_logged(instruction, REGISTER_RBP, WORD);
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
    for (uint8_t name = 0; name < MACHINE_REGISTERS; name++)
        if ((wide | narrow) & REGISTER_BIT(name))
            add_logged(instruction, name, wide & REGISTER_BIT(name) ? WORD : 4);
}

void lift(const struct decoded *decoded, struct instruction *instruction)
{
    lift_accesses(decoded, instruction);
    if (decoded->zydis.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        instruction->lane_mask = decoded->zydis.avx.mask.reg;
    if (instruction->transfer == TRANSFER_NONE && !lift_stack(decoded, instruction) &&
        !lift_arithmetic(decoded, instruction))
        log_results(decoded, instruction);
}
