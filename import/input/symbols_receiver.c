/*
 * Finds the variable that receives an allocator's result. The pointer arrives in rax. We follow it
 * through the plain moves after the call, and ask DWARF at each step whether a variable lives in a
 * place that holds it. At the first instruction of any other kind we give up, and never guess.
 */
#include <dwarf.h>
#include <stdlib.h>

#include "import/input/symbols_state.h"

enum {
    MAX_INSTRUCTIONS = 6,
    LONGEST_MOVE = 8,
    RSP = 4, /* in x86's own numbering, which is not DWARF's */
    RBP = 5,
    REX_W = 0x48,
    MOVE_FROM_REGISTER = 0x89,
    MOVE_TO_REGISTER = 0x8b,
    TEST = 0x85,
    MOVE_IMMEDIATE = 0xb8,
    RSP_WITHOUT_INDEX = 0x24
};

/* An address on the stack. */
struct slot {
    uint32_t base; /* the bit of its register; 0 if there is no such address */
    int64_t offset;
};

/* The places that hold the pointer. */
struct holders {
    uint32_t registers; /* a bit for each DWARF register number */
    struct slot slot;
    uint64_t global; /* an address, or 0 */
};

struct instruction {
    size_t length; /* 0 if we do not know it */
    unsigned opcode;
    unsigned mode;
    unsigned reg;
    unsigned base;
    int64_t displacement;
};

static uint32_t bit_of(unsigned x86_register)
{
    static const unsigned dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return UINT32_C(1) << (x86_register < 8 ? dwarf_numbers[x86_register] : x86_register);
}

static struct instruction decode(const uint8_t *code)
{
    if ((code[0] & 0xf8) == MOVE_IMMEDIATE)
        return (struct instruction){.length = 5, .opcode = MOVE_IMMEDIATE, .reg = code[0] & 7U};
    if ((code[0] & 0xf8) != REX_W ||
        (code[1] != MOVE_FROM_REGISTER && code[1] != MOVE_TO_REGISTER && code[1] != TEST))
        return (struct instruction){0};

    struct instruction instruction = {
        .opcode = code[1],
        .mode = code[2] >> 6U,
        .reg = (code[2] >> 3U & 7U) | (code[0] & 4U) << 1U,
        .base = (code[2] & 7U) | (code[0] & 1U) << 3U,
    };
    const bool has_index_byte = instruction.mode != 3 && (code[2] & 7) == RSP;
    if (has_index_byte && code[3] != RSP_WITHOUT_INDEX)
        return (struct instruction){0};
    instruction.length = 3U + has_index_byte;
    const uint8_t *displacement = code + instruction.length;
    if (instruction.mode == 1) {
        instruction.displacement =
            displacement[0] < 0x80 ? displacement[0] : displacement[0] - 0x100;
        instruction.length += 1;
    } else if (instruction.mode == 2 || (instruction.mode == 0 && (code[2] & 7) == RBP)) {
        int32_t wide;
        memcpy(&wide, displacement, sizeof wide);
        instruction.displacement = wide;
        instruction.length += sizeof wide;
    }
    return instruction;
}

static void set_register(struct holders *holders, unsigned x86_register, bool holds)
{
    holders->registers &= ~bit_of(x86_register);
    if (holds)
        holders->registers |= bit_of(x86_register);
}

static void follow(struct holders *holders, const struct instruction *instruction, uint64_t next)
{
    const bool from_holder = holders->registers & bit_of(instruction->reg);
    if (instruction->opcode == TEST)
        return;
    if (instruction->opcode != MOVE_FROM_REGISTER) {
        set_register(holders, instruction->reg, false);
    } else if (instruction->mode == 3) {
        set_register(holders, instruction->base, from_holder);
    } else if (from_holder && instruction->mode == 0 && (instruction->base & 7) == RBP) {
        holders->global = next + (uint64_t)instruction->displacement;
    } else if (from_holder && (instruction->base == RBP || instruction->base == RSP)) {
        holders->slot = (struct slot){bit_of(instruction->base), instruction->displacement};
    }
}

/* The first operation of a location at `address`. A descriptor or struct starts with its pointer.
 */
static const Dwarf_Op *location_of(Dwarf_Die *die, unsigned attribute_name, uint64_t address)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(die, attribute_name, &attribute) ||
        dwarf_getlocation_addr(&attribute, address, &operations, &count, 1) != 1 || count == 0)
        return NULL;
    return count == 1 || operations[1].atom == DW_OP_piece ? operations : NULL;
}

static bool is_array(Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    return dwarf_formref_die(dwarf_attr_integrate(variable, DW_AT_type, &attribute), &type) &&
           dwarf_tag(&type) == DW_TAG_array_type;
}

static bool holds_pointer(Dwarf_Die *variable, uint64_t address, const struct holders *holders,
                          struct slot frame_base)
{
    const Dwarf_Op *place = location_of(variable, DW_AT_location, address);
    if (!place)
        return false;
    if (place->atom >= DW_OP_reg0 && place->atom <= DW_OP_reg15)
        return holders->registers >> (place->atom - DW_OP_reg0) & 1;
    struct slot slot = {0};
    if (place->atom >= DW_OP_breg0 && place->atom <= DW_OP_breg15)
        slot = (struct slot){UINT32_C(1) << (place->atom - DW_OP_breg0), (int64_t)place->number};
    else if (place->atom == DW_OP_fbreg)
        slot = (struct slot){frame_base.base, frame_base.offset + (int64_t)place->number};
    /* An automatic array lives where the pointer points. */
    if (slot.offset == 0 && (holders->registers & slot.base))
        return is_array(variable);
    return slot.base && slot.base == holders->slot.base && slot.offset == holders->slot.offset;
}

static struct slot canonical_frame_address(struct symbols *symbols, uint64_t address)
{
    Dwarf_Addr bias;
    Dwarf_CFI *rules = dwfl_module_eh_cfi(symbols->module, &bias);
    Dwarf_Frame *frame;
    if (!rules || dwarf_cfi_addrframe(rules, address, &frame) != 0)
        return (struct slot){0};
    Dwarf_Op *rule;
    size_t count;
    struct slot slot = {0};
    if (dwarf_frame_cfa(frame, &rule, &count) == 0 && count == 1 && rule->atom == DW_OP_bregx &&
        rule->number < 16)
        slot = (struct slot){UINT32_C(1) << rule->number, (int64_t)rule->number2};
    free(frame);
    return slot;
}

/* gcc counts a frame's variables from the canonical frame address, and clang from a register. */
static struct slot frame_base_at(struct symbols *symbols, uint64_t address)
{
    vec_each (Dwarf_Die, scope, &symbols->scopes) {
        const Dwarf_Op *base = location_of(scope, DW_AT_frame_base, address);
        if (base && base->atom == DW_OP_call_frame_cfa)
            return canonical_frame_address(symbols, address);
        if (base && base->atom >= DW_OP_reg0 && base->atom <= DW_OP_reg15)
            return (struct slot){UINT32_C(1) << (base->atom - DW_OP_reg0), 0};
    }
    return (struct slot){0};
}

/* Compilers and standard libraries name their own variables so. */
static bool is_internal(const char *name)
{
    return !name || name[0] == '_' || strchr(name, '.') || strcmp(name, "this") == 0;
}

static const char *variable_in(struct symbols *symbols, uint64_t address,
                               const struct holders *holders)
{
    const struct symbol *global = holders->global ? symbols_at(symbols, holders->global) : NULL;
    if (global && global->address == holders->global)
        return global->name;

    const struct slot frame_base = frame_base_at(symbols, address);
    for (size_t at = symbols->scopes.count; at-- > 1;) {
        Dwarf_Die child;
        if (dwarf_child(&symbols->scopes.items[at], &child) != 0)
            continue;
        do {
            if (dwarf_tag(&child) == DW_TAG_variable && !is_internal(dwarf_diename(&child)) &&
                holds_pointer(&child, address, holders, frame_base))
                return dwarf_diename(&child);
        } while (dwarf_siblingof(&child, &child) == 0);
    }
    return NULL;
}

const char *symbols_receiver(struct symbols *symbols, uint64_t address)
{
    symbols_find_scopes(symbols, address - 1);
    struct holders holders = {.registers = bit_of(0)};
    for (int step = 0; step < MAX_INSTRUCTIONS; step++) {
        const char *name = variable_in(symbols, address, &holders);
        const struct slice code = symbols_bytes(symbols, address);
        if (name || code.length < LONGEST_MOVE)
            return name;
        const struct instruction instruction = decode((const uint8_t *)code.data);
        if (instruction.length == 0)
            break;
        address += instruction.length;
        follow(&holders, &instruction, address);
    }
    return NULL;
}
