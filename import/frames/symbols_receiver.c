/*
 * Finds the variable that receives an allocator's result. The pointer arrives in rax. We follow it
 * through the moves and arithmetic after the call, and ask DWARF at each step whether a variable
 * lives in a place that holds it. At an instruction of any other kind we give up, and never guess.
 */
#include <dwarf.h>
#include <stdlib.h>

#include "import/frames/symbols_moves.h"
#include "import/frames/symbols_state.h"

enum {
    MAX_INSTRUCTIONS = 12
};

/* A register-relative address. */
struct slot {
    uint32_t base; /* the bit of its register; 0 if there is no such address */
    int64_t offset;
};

/* The places that hold the pointer. */
struct holders {
    uint32_t registers; /* a bit for each DWARF register number */
    struct slot slot;   /* on the stack */
    struct slot field;  /* the memory that the last instruction stored it in */
    uint64_t global;    /* an address, or 0 */
    uint32_t line;      /* of the call */
};

static uint32_t bit_of(unsigned x86_register)
{
    static const unsigned dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return UINT32_C(1) << (x86_register < 8 ? dwarf_numbers[x86_register] : x86_register);
}

static void set_register(struct holders *holders, unsigned x86_register, bool holds)
{
    holders->registers &= ~bit_of(x86_register);
    if (holds)
        holders->registers |= bit_of(x86_register);
}

static void follow(struct holders *holders, const struct move *move, uint64_t next)
{
    const bool from_holder = move->is_copy && (holders->registers & bit_of(move->source));
    const struct slot place = {bit_of(move->target), move->displacement};
    holders->field = (struct slot){0};
    if (move->effect == MOVE_TO_REGISTER)
        set_register(holders, move->target, from_holder);
    else if (move->effect == MOVE_TO_GLOBAL && from_holder)
        holders->global = next + (uint64_t)move->displacement;
    else if (move->effect == MOVE_TO_MEMORY && from_holder)
        holders->field = place;
    if (holders->field.base && (move->target == X86_RSP || move->target == X86_RBP))
        holders->slot = place;
}

/* The first operation of a location at `address`: a descriptor starts with its pointer. */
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

/* The bit of the register that a location is; 0 for any other location, and for NULL. */
static uint32_t register_of(const Dwarf_Op *place)
{
    if (!place || place->atom < DW_OP_reg0 || place->atom > DW_OP_reg15)
        return 0;
    return UINT32_C(1) << (place->atom - DW_OP_reg0);
}

static bool is_array(Dwarf_Die *variable)
{
    Dwarf_Die type;
    return symbols_type_of(variable, &type) == DW_TAG_array_type;
}

static bool holds_pointer(Dwarf_Die *variable, uint64_t address, const struct holders *holders,
                          struct slot frame_base)
{
    const Dwarf_Op *place = location_of(variable, DW_AT_location, address);
    if (!place)
        return false;
    if (register_of(place))
        return (holders->registers & register_of(place)) != 0;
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
        rule->number < X86_REGISTER_COUNT)
        slot = (struct slot){UINT32_C(1) << rule->number, (int64_t)rule->number2};
    free(frame);
    return slot;
}

/* gcc's frame base is the canonical frame address (CFA), and clang's is a register. */
static struct slot frame_base_at(struct symbols *symbols, uint64_t address)
{
    vec_each (Dwarf_Die, scope, &symbols->scopes) {
        const Dwarf_Op *base = location_of(scope, DW_AT_frame_base, address);
        if (base && base->atom == DW_OP_call_frame_cfa)
            return canonical_frame_address(symbols, address);
        if (register_of(base))
            return (struct slot){register_of(base), 0};
    }
    return (struct slot){0};
}

/* Whether it is a variable of the compiler or the standard library. */
static bool is_internal(const char *name)
{
    return !name || name[0] == '_' || strchr(name, '.') || strcmp(name, "this") == 0;
}

/* Finds the first member of the struct or class that a pointer or reference leads to. */
static bool first_member_behind(Dwarf_Die *pointer, Dwarf_Die *member)
{
    Dwarf_Die type;
    const int tag = symbols_type_of(pointer, &type);
    if (tag != DW_TAG_pointer_type && tag != DW_TAG_reference_type)
        return false;
    const int target_tag = symbols_type_of(&type, &type);
    return target_tag && target_tag != DW_TAG_union_type && dwarf_child(&type, member) == 0;
}

/* The member that starts at `field`, if `pointer` is in its register and points to a struct. */
static const char *member_at(Dwarf_Die *pointer, uint64_t address, struct slot field)
{
    Dwarf_Die member;
    if (register_of(location_of(pointer, DW_AT_location, address)) != field.base ||
        !first_member_behind(pointer, &member))
        return NULL;
    do {
        Dwarf_Attribute attribute;
        Dwarf_Word offset;
        if (dwarf_tag(&member) == DW_TAG_member &&
            dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &offset) ==
                0 &&
            offset == (Dwarf_Word)field.offset)
            return is_internal(dwarf_diename(&member)) ? NULL : dwarf_diename(&member);
    } while (dwarf_siblingof(&member, &member) == 0);
    return NULL;
}

/*
 * gcc may end a variable's location just after the store that fills it. Before that, the slot may
 * still be another variable's, so only one that is declared on the line of the call counts.
 */
static bool was_just_stored(Dwarf_Die *variable, uint64_t address, const struct holders *holders,
                            struct slot frame_base)
{
    int line = 0;
    const struct holders slot_alone = {.slot = holders->field};
    return dwarf_decl_line(variable, &line) == 0 && (uint32_t)line == holders->line &&
           holds_pointer(variable, address - 1, &slot_alone, frame_base);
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
                (holds_pointer(&child, address, holders, frame_base) ||
                 was_just_stored(&child, address, holders, frame_base)))
                return dwarf_diename(&child);
            const char *member =
                holders->field.base ? member_at(&child, address, holders->field) : NULL;
            if (member)
                return member;
        } while (dwarf_siblingof(&child, &child) == 0);
    }
    return NULL;
}

const char *symbols_receiver(struct symbols *symbols, uint64_t address)
{
    /* This finds the scopes too. */
    struct holders holders = {.registers = bit_of(X86_RAX),
                              .line = symbols_line(symbols, address - 1).line};
    const struct wrapping wrapping = symbols_wrapping(symbols, address - 1);
    if (wrapping.outer_scopes) {
        symbols->scoped_address = 0;
        symbols->scopes.count = wrapping.outer_scopes;
        holders.line = wrapping.caller.line;
    }
    for (int step = 0; step < MAX_INSTRUCTIONS; step++) {
        const char *name = variable_in(symbols, address, &holders);
        const struct move move = move_decode(symbols_bytes(symbols, address));
        if (name || move.length == 0)
            return name;
        address += move.length;
        follow(&holders, &move, address);
    }
    return NULL;
}
