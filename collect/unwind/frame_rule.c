#include "collect/unwind/frame_rule.h"

/* The numbers are those of DWARF 5, section 7.7.1, and of the processor's ABI. */
enum {
#ifdef __aarch64__
    REGISTER_BP = 29,
    REGISTER_SP = 31,
    REGISTER_RETURN = 30,
#else
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16,
#endif
    DW_OP_deref = 0x06,
    DW_OP_breg_bp = 0x70 + REGISTER_BP, /* bp + offset */
    MOST_REMEMBERED = 8
};

/* A row of the CFI table: the rules at one instruction. */
struct row {
    struct frame_rule rule;
    bool bp_is_lost;
    bool return_is_lost;
};

struct interpreter {
    const struct cie *cie;
    struct row row;
    struct row remembered[MOST_REMEMBERED];
    size_t remembered_count;
    uintptr_t location;
};

static void set_saved(struct row *row, uint64_t column, int32_t offset)
{
    if (column == REGISTER_RETURN) {
        row->rule.return_offset = offset;
        row->return_is_lost = false;
    }
    if (column == REGISTER_BP) {
        row->rule.bp = BP_AT_CFA;
        row->rule.bp_offset = offset;
        row->bp_is_lost = false;
    }
}

static void set_lost(struct row *row, uint64_t column, bool is_lost)
{
    if (column == REGISTER_RETURN) {
        row->rule.return_offset = 0;
        row->return_is_lost = is_lost;
    }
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
    const bool from_bp = eh_take_fixed(&expression, 1) == DW_OP_breg_bp;
    row->rule.cfa_offset = (int32_t)eh_take_sleb128(&expression);
    const bool is_saved = eh_take_fixed(&expression, 1) == DW_OP_deref && !expression.rest.length;
    row->rule.cfa = from_bp && is_saved ? CFA_SAVED : CFA_UNKNOWN;
}

static void set_expression(struct row *row, uint64_t column, struct eh_cursor expression)
{
    set_lost(row, column, true);
    if (column == REGISTER_BP && eh_take_fixed(&expression, 1) == DW_OP_breg_bp) {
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
    case DW_CFA_AARCH64_negate_ra_state:
    case DW_CFA_advance_loc:
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        state->location += instruction->advance * state->cie->code_alignment;
        break;
    case DW_CFA_offset:
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_saved(row, column, (int32_t)state->cie->data_alignment * operand);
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

static struct eh_cursor cursor_at(uintptr_t address)
{
    const char *start = (const char *)address; /* NOLINT(performance-no-int-to-ptr) */
    return (struct eh_cursor){{start, UINT32_MAX}, address + UINT32_MAX, false};
}

struct eh_entry eh_loaded_entry(uintptr_t address)
{
    struct eh_cursor cursor = cursor_at(address);
    return eh_take_entry(&cursor);
}

bool eh_read_loaded_fde(uintptr_t address, struct cie *cie, struct fde *fde)
{
    const struct eh_entry entry = eh_loaded_entry(address);
    return entry.cie && eh_read_cie(eh_loaded_entry(entry.cie).body, cie) &&
           eh_read_fde(entry.body, cie, fde);
}

struct frame_rule frame_rule_in(uintptr_t entry, uintptr_t code)
{
    struct cie cie;
    struct fde fde;
    if (!eh_read_loaded_fde(entry, &cie, &fde) || code - fde.start >= fde.size)
        return (struct frame_rule){.cfa = CFA_UNKNOWN};
    if (cie.is_signal_frame)
        return (struct frame_rule){.cfa = CFA_SIGNAL};

    struct interpreter state = {&cie, .location = fde.start};
    const bool is_supported = cie.return_column == REGISTER_RETURN &&
                              run_until(&state, cie.instructions, fde.start) &&
                              run_until(&state, fde.instructions, code);
    struct frame_rule rule = state.row.rule;
    if (!is_supported || state.row.bp_is_lost || state.row.return_is_lost)
        rule.cfa = CFA_UNKNOWN;
    rule.function = fde.start;
    return rule;
}

struct frame_rule frame_rule_by_index(uintptr_t index, uintptr_t code)
{
    const uintptr_t entry = eh_search_index(cursor_at(index), code).entry;
    return entry ? frame_rule_in(entry, code) : (struct frame_rule){.cfa = CFA_UNKNOWN};
}
