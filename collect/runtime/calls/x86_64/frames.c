#include "collect/runtime/calls/x86_64/frames.h"

#ifdef __x86_64__

#include "collect/runtime/system.h"
#include "collect/unwind/eh_frame.h"

/* The numbers are those of DWARF 5, section 7.7.1, and of the x86-64 ABI. */
enum {
    DW_OP_deref = 0x06,
    DW_OP_breg6 = 0x76, /* rbp + offset */
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16,
    JUMP = 0xe9,
    JUMP_IF = 0x80,
    JUMP_IF_MASK = 0xf0,
    WORD = 8,
    MOST_REMEMBERED = 8
};

struct dwarf_eh_bases {
    void *text;
    void *data;
    void *function;
};

/* libgcc exports this, but has no header for it. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-*) */
const char *_Unwind_Find_FDE(const void *code, struct dwarf_eh_bases *bases);

/* A row of the CFI table: the rules at one instruction. */
struct row {
    struct frame_rule rule;
    bool bp_is_lost;
    bool return_is_lost;
};

struct interpreter {
    struct row row;
    struct row remembered[MOST_REMEMBERED];
    size_t remembered_count;
    uintptr_t location;
};

static void set_saved(struct row *row, uint64_t column, int32_t offset)
{
    if (column == REGISTER_RETURN)
        row->return_is_lost = offset != -WORD;
    if (column == REGISTER_BP) {
        row->rule.bp = BP_AT_CFA;
        row->rule.bp_offset = offset;
        row->bp_is_lost = false;
    }
}

static void set_lost(struct row *row, uint64_t column, bool is_lost)
{
    if (column == REGISTER_RETURN)
        row->return_is_lost = is_lost;
    if (column == REGISTER_BP) {
        row->rule.bp = BP_KEPT;
        row->bp_is_lost = is_lost;
    }
}

static void set_cfa_register(struct row *row, uint64_t column)
{
    row->rule.cfa = column == REGISTER_SP ? CFA_FROM_SP : CFA_UNKNOWN;
    if (column == REGISTER_BP)
        row->rule.cfa = CFA_FROM_BP;
}

/* The only expressions that compilers write are those of a realigned stack. */
static void set_cfa_expression(struct row *row, struct eh_cursor expression)
{
    const bool from_bp = eh_take_fixed(&expression, 1) == DW_OP_breg6;
    row->rule.cfa_offset = (int32_t)eh_take_sleb128(&expression);
    const bool is_saved = eh_take_fixed(&expression, 1) == DW_OP_deref && !expression.rest.length;
    row->rule.cfa = from_bp && is_saved ? CFA_SAVED : CFA_UNKNOWN;
}

static void set_expression(struct row *row, uint64_t column, struct eh_cursor expression)
{
    set_lost(row, column, true);
    if (column == REGISTER_BP && eh_take_fixed(&expression, 1) == DW_OP_breg6) {
        row->rule.bp = BP_AT_BP;
        row->rule.bp_offset = (int32_t)eh_take_sleb128(&expression);
        row->bp_is_lost = expression.rest.length > 0;
    }
}

/* False if the instruction is not supported. */
static bool run_instruction(struct interpreter *state, const struct cfa_instruction *instruction)
{
    struct row *row = &state->row;
    const uint64_t column = instruction->column;
    const int32_t operand = (int32_t)instruction->operand;
    const struct eh_cursor expression = {.rest = instruction->expression};
    switch (instruction->opcode) {
    case DW_CFA_nop:
    case DW_CFA_GNU_args_size:
    case DW_CFA_advance_loc:
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        state->location += instruction->advance;
        break;
    case DW_CFA_offset:
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_saved(row, column, -WORD * operand);
        break;
    case DW_CFA_restore:
    case DW_CFA_restore_extended:
    case DW_CFA_same_value:
        set_lost(row, column, false);
        break;
    case DW_CFA_undefined:
    case DW_CFA_register:
        set_lost(row, column, true);
        break;
    case DW_CFA_expression:
        set_expression(row, column, expression);
        break;
    case DW_CFA_remember_state:
        if (state->remembered_count == MOST_REMEMBERED)
            return false;
        state->remembered[state->remembered_count++] = *row;
        break;
    case DW_CFA_restore_state:
        if (state->remembered_count == 0)
            return false;
        *row = state->remembered[--state->remembered_count];
        break;
    case DW_CFA_def_cfa:
        set_cfa_register(row, column);
        row->rule.cfa_offset = operand;
        break;
    case DW_CFA_def_cfa_register:
        set_cfa_register(row, column);
        break;
    case DW_CFA_def_cfa_offset:
        row->rule.cfa_offset = operand;
        break;
    case DW_CFA_def_cfa_expression:
        set_cfa_expression(row, expression);
        break;
    default:
        return false;
    }
    return true;
}

/* Runs the instructions that apply at `location` and before it. */
static bool run_until(struct interpreter *state, struct slice instructions, uintptr_t location)
{
    struct cfa_instruction next;
    while (instructions.length && state->location <= location)
        if (!eh_take_instruction(&instructions, &next) || !run_instruction(state, &next))
            return false;
    return true;
}

/* A loaded entry is trusted, so only its own length bounds it. */
static struct eh_entry entry_at(uintptr_t address)
{
    struct eh_cursor cursor = {{memory_at(address), UINT32_MAX}, address + UINT32_MAX, false};
    return eh_take_entry(&cursor);
}

/* False if the entry is a CIE, or an unsupported FDE. */
static bool read_fde(uintptr_t address, struct cie *cie, struct fde *fde)
{
    const struct eh_entry entry = entry_at(address);
    return entry.cie && eh_read_cie(entry_at(entry.cie).body, cie) &&
           eh_read_fde(entry.body, cie, fde);
}

/* The address of the FDE for `code`, or 0. */
static uintptr_t find_fde(uintptr_t code, uintptr_t *function)
{
    struct dwarf_eh_bases bases = {0};
    const char *entry = _Unwind_Find_FDE(memory_at(code), &bases);
    *function = entry ? (uintptr_t)bases.function : 0;
    return (uintptr_t)entry;
}

uintptr_t frame_function_of(uintptr_t code)
{
    uintptr_t function;
    find_fde(code, &function);
    return function;
}

struct frame_rule frame_rule_at(uintptr_t return_address)
{
    uintptr_t function;
    const uintptr_t entry = find_fde(return_address - 1, &function);
    struct cie cie = {0};
    struct fde fde;
    if (!entry || !read_fde(entry, &cie, &fde) || cie.is_signal_frame ||
        cie.data_alignment != -WORD || cie.return_column != REGISTER_RETURN)
        return (struct frame_rule){.cfa = cie.is_signal_frame ? CFA_SIGNAL : CFA_UNKNOWN};

    struct interpreter state = {.location = function};
    const bool is_supported = run_until(&state, cie.instructions, function) &&
                              run_until(&state, fde.instructions, return_address - 1);
    struct frame_rule rule = state.row.rule;
    if (!is_supported || state.row.bp_is_lost || state.row.return_is_lost)
        rule.cfa = CFA_UNKNOWN;
    rule.function = function;
    return rule;
}

/* The code that an entry describes; empty if it is not a supported FDE. */
static struct slice code_of(uintptr_t entry)
{
    struct cie cie;
    struct fde fde;
    if (!read_fde(entry, &cie, &fde) || !fde.start)
        return (struct slice){0};
    return (struct slice){memory_at(fde.start), fde.size};
}

/* Scans for rel32 jumps without decoding. A false match would hardly hit so small a target. */
static bool jumps_into(struct slice from, struct slice target)
{
    for (size_t at = 1; at + sizeof(uint32_t) <= from.length; at++) {
        const uint8_t opcode = (uint8_t)from.data[at - 1];
        int32_t distance;
        memcpy(&distance, from.data + at, sizeof distance);
        const char *reached = from.data + at + sizeof distance + distance;
        if ((opcode == JUMP || (opcode & JUMP_IF_MASK) == JUMP_IF) &&
            (uintptr_t)reached - (uintptr_t)target.data < target.length)
            return true;
    }
    return false;
}

/* gcc writes the FDE of a cold part right after that of its function. */
uintptr_t frame_owner_of_cold_part(uintptr_t code)
{
    uintptr_t start;
    const uintptr_t entry = find_fde(code, &start);
    if (!entry)
        return 0;
    uintptr_t before = entry_at(entry).cie;
    while (entry_at(before).body.end < entry)
        before = entry_at(before).body.end;
    const struct slice owner = code_of(before);
    /* A function starts with only its return address on the stack. So may a cold part. */
    const struct frame_rule first = frame_rule_at(start + 1);
    const bool has_frame = first.cfa != CFA_FROM_SP || first.cfa_offset != WORD;
    return has_frame || jumps_into(owner, code_of(entry)) ? (uintptr_t)owner.data : 0;
}

#endif
