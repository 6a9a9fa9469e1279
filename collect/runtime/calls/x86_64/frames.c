#include "collect/runtime/calls/x86_64/frames.h"

#ifdef __x86_64__

#include "base/varint.h"

/* The numbers are those of DWARF 5, sections 7.7.1 and 7.24, and of the x86-64 ABI. */
enum instruction {
    CFA_NOP = 0x00,
    CFA_ADVANCE_1 = 0x02,
    CFA_ADVANCE_2 = 0x03,
    CFA_ADVANCE_4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These have an operand in their low bits. */
    CFA_OPERAND_MASK = 0x3f,
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0
};

enum {
    OP_DEREF = 0x06,
    OP_BREG_BP = 0x76,
    REGISTER_BP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16,
    ENCODING_RELATIVE_32 = 0x1b,
    ENCODING_ABSOLUTE_32 = 0x03,
    ENCODING_SIZE_MASK = 0x07,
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

/* What holds at one instruction. */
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
    bool failed;
};

static uint32_t word_at(const char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static struct slice take_bytes(struct slice *rest, uint64_t count)
{
    const struct slice taken = {rest->data, count < rest->length ? count : rest->length};
    *rest = slice_after(*rest, taken.length);
    return taken;
}

static uint64_t take_fixed(struct slice *rest, size_t size)
{
    const struct slice bytes = take_bytes(rest, size);
    uint64_t value = 0;
    memcpy(&value, bytes.data, bytes.length);
    return value;
}

static uint64_t take_unsigned(struct slice *rest)
{
    uint64_t value = 0;
    varint_take(rest, &value);
    return value;
}

static int32_t take_signed(struct slice *rest)
{
    const size_t length = rest->length;
    const uint64_t value = take_unsigned(rest);
    const size_t bits = 7 * (length - rest->length);
    const uint64_t sign = bits > 0 && bits < 64 ? UINT64_C(1) << (bits - 1) : 0;
    return (int32_t)((value ^ sign) - sign);
}

static void set_saved(struct row *row, uint64_t name, int32_t offset)
{
    if (name == REGISTER_RETURN)
        row->return_is_lost = offset != -WORD;
    if (name == REGISTER_BP) {
        row->rule.bp = BP_BELOW_TOP;
        row->rule.bp_offset = offset;
        row->bp_is_lost = false;
    }
}

static void set_lost(struct row *row, uint64_t name, bool is_lost)
{
    if (name == REGISTER_RETURN)
        row->return_is_lost = is_lost;
    if (name == REGISTER_BP) {
        row->rule.bp = BP_KEPT;
        row->bp_is_lost = is_lost;
    }
}

static void set_top_register(struct row *row, uint64_t name)
{
    row->rule.top = name == REGISTER_SP ? TOP_FROM_SP : TOP_UNKNOWN;
    if (name == REGISTER_BP)
        row->rule.top = TOP_FROM_BP;
}

/* The only expressions that compilers write are those of a realigned stack. */
static void set_top_expression(struct row *row, struct slice expression)
{
    const bool from_bp = take_fixed(&expression, 1) == OP_BREG_BP;
    row->rule.top_offset = take_signed(&expression);
    const bool is_saved = take_fixed(&expression, 1) == OP_DEREF && expression.length == 0;
    row->rule.top = from_bp && is_saved ? TOP_SAVED : TOP_UNKNOWN;
}

static void set_expression(struct row *row, uint64_t name, struct slice expression)
{
    set_lost(row, name, true);
    if (name == REGISTER_BP && take_fixed(&expression, 1) == OP_BREG_BP) {
        row->rule.bp = BP_AT_BP;
        row->rule.bp_offset = take_signed(&expression);
        row->bp_is_lost = expression.length > 0;
    }
}

static void run_register_instruction(struct row *row, enum instruction code, struct slice *rest)
{
    const uint64_t name = take_unsigned(rest);
    if (code == CFA_OFFSET_EXTENDED)
        set_saved(row, name, -WORD * (int32_t)take_unsigned(rest));
    else if (code == CFA_OFFSET_EXTENDED_SF)
        set_saved(row, name, -WORD * take_signed(rest));
    else if (code == CFA_EXPRESSION)
        set_expression(row, name, take_bytes(rest, take_unsigned(rest)));
    else
        set_lost(row, name, code == CFA_UNDEFINED || code == CFA_REGISTER);
    if (code == CFA_REGISTER)
        take_unsigned(rest);
}

static void run_instruction(struct interpreter *state, struct slice *rest)
{
    struct row *row = &state->row;
    const uint8_t byte = (uint8_t)take_fixed(rest, 1);
    const uint8_t operand = byte & CFA_OPERAND_MASK;
    const enum instruction code = byte == operand ? byte : byte - operand;
    switch (code) {
    case CFA_NOP:
        break;
    case CFA_ADVANCE:
        state->location += operand;
        break;
    case CFA_ADVANCE_1:
    case CFA_ADVANCE_2:
    case CFA_ADVANCE_4:
        state->location += take_fixed(rest, (size_t)1 << (code - CFA_ADVANCE_1));
        break;
    case CFA_OFFSET:
        set_saved(row, operand, -WORD * (int32_t)take_unsigned(rest));
        break;
    case CFA_RESTORE:
        set_lost(row, operand, false);
        break;
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
    case CFA_RESTORE_EXTENDED:
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
    case CFA_REGISTER:
    case CFA_EXPRESSION:
        run_register_instruction(row, code, rest);
        break;
    case CFA_REMEMBER_STATE:
        state->failed = state->remembered_count == MOST_REMEMBERED;
        if (!state->failed)
            state->remembered[state->remembered_count++] = *row;
        break;
    case CFA_RESTORE_STATE:
        state->failed = state->remembered_count == 0;
        if (!state->failed)
            *row = state->remembered[--state->remembered_count];
        break;
    case CFA_DEF_CFA:
        set_top_register(row, take_unsigned(rest));
        row->rule.top_offset = (int32_t)take_unsigned(rest);
        break;
    case CFA_DEF_CFA_REGISTER:
        set_top_register(row, take_unsigned(rest));
        break;
    case CFA_DEF_CFA_OFFSET:
        row->rule.top_offset = (int32_t)take_unsigned(rest);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        set_top_expression(row, take_bytes(rest, take_unsigned(rest)));
        break;
    case CFA_GNU_ARGS_SIZE:
        take_unsigned(rest);
        break;
    default:
        state->failed = true;
    }
}

/* Runs the instructions that hold at `location` and before it. */
static void run_until(struct interpreter *state, struct slice *rest, uintptr_t location)
{
    while (rest->length && !state->failed && state->location <= location)
        run_instruction(state, rest);
}

/* An entry is its length, 0 or the distance back to its common entry, and its content. */
static const char *end_of(const char *entry)
{
    return entry + sizeof(uint32_t) + word_at(entry);
}

static const char *common_entry_of(const char *entry)
{
    const uint32_t distance = word_at(entry + sizeof(uint32_t));
    return distance ? entry + sizeof(uint32_t) - distance : NULL;
}

static struct slice content_of(const char *entry)
{
    const char *start = entry + 2 * sizeof(uint32_t);
    return (struct slice){start, (size_t)(end_of(entry) - start)};
}

static size_t size_of_pointer(uint64_t encoding)
{
    return (encoding & ENCODING_SIZE_MASK) == ENCODING_ABSOLUTE_32 ? sizeof(uint32_t) : WORD;
}

/* What the entries of many functions share. */
struct common {
    bool is_usable;
    bool is_signal;
    uint64_t encoding; /* of their addresses */
    struct slice instructions;
};

static struct common read_common(const char *entry)
{
    struct slice rest = slice_after(content_of(entry), 1);
    const char *letters = take_bytes(&rest, strlen(rest.data) + 1).data;
    struct common common = {.is_signal = strchr(letters, 'S') != NULL};
    common.is_usable = letters[0] == 'z' && take_unsigned(&rest) == 1 &&
                       take_signed(&rest) == -WORD && take_unsigned(&rest) == REGISTER_RETURN;
    struct slice data = take_bytes(&rest, take_unsigned(&rest));
    for (const char *letter = letters; *letter; letter++) {
        if (*letter == 'R')
            common.encoding = take_fixed(&data, 1);
        else if (*letter == 'L')
            take_fixed(&data, 1);
        else if (*letter == 'P')
            take_fixed(&data, size_of_pointer(take_fixed(&data, 1)));
    }
    common.instructions = rest;
    return common;
}

static const char *find_entry(uintptr_t code, uintptr_t *function)
{
    struct dwarf_eh_bases bases = {0};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const char *entry = _Unwind_Find_FDE((const void *)code, &bases);
    *function = entry ? (uintptr_t)bases.function : 0;
    return entry;
}

uintptr_t frame_function_of(uintptr_t code)
{
    uintptr_t function;
    find_entry(code, &function);
    return function;
}

struct frame_rule frame_rule_at(uintptr_t return_address)
{
    uintptr_t function;
    const char *entry = find_entry(return_address - 1, &function);
    struct common common = entry ? read_common(common_entry_of(entry)) : (struct common){0};
    if (!common.is_usable || common.is_signal)
        return (struct frame_rule){.top = common.is_signal ? TOP_SIGNAL : TOP_UNKNOWN};

    struct slice rest = content_of(entry);
    take_bytes(&rest, 2 * size_of_pointer(common.encoding));
    take_bytes(&rest, take_unsigned(&rest));
    struct interpreter state = {.location = function};
    run_until(&state, &common.instructions, function);
    run_until(&state, &rest, return_address - 1);

    struct frame_rule rule = state.row.rule;
    if (state.failed || state.row.bp_is_lost || state.row.return_is_lost)
        rule.top = TOP_UNKNOWN;
    rule.function = function;
    return rule;
}

/* The code that an entry describes; empty if it is a common entry, or of an unusual kind. */
static struct slice code_of(const char *entry)
{
    const char *common = common_entry_of(entry);
    if (!common || read_common(common).encoding != ENCODING_RELATIVE_32)
        return (struct slice){0};
    const char *start = content_of(entry).data;
    return (struct slice){start + (int32_t)word_at(start), word_at(start + sizeof(uint32_t))};
}

/* Bytes that only look like a jump would hardly hit so small a target. */
static bool jumps_into(struct slice from, struct slice target)
{
    for (size_t at = 1; at + sizeof(uint32_t) <= from.length; at++) {
        const uint8_t opcode = (uint8_t)from.data[at - 1];
        const char *reached = from.data + at + sizeof(uint32_t) + (int32_t)word_at(from.data + at);
        if ((opcode == JUMP || (opcode & JUMP_IF_MASK) == JUMP_IF) &&
            (uintptr_t)reached - (uintptr_t)target.data < target.length)
            return true;
    }
    return false;
}

/* gcc writes the entry of a cold part right after that of its function. */
uintptr_t frame_owner_of_cold_part(uintptr_t code)
{
    uintptr_t start;
    const char *entry = find_entry(code, &start);
    if (!entry)
        return 0;
    const char *before = common_entry_of(entry);
    while (end_of(before) < entry)
        before = end_of(before);
    const struct slice owner = code_of(before);
    /* A function starts with only its return address on the stack. A part may start so too. */
    const struct frame_rule first = frame_rule_at(start + 1);
    const bool has_frame = first.top != TOP_FROM_SP || first.top_offset != WORD;
    return has_frame || jumps_into(owner, code_of(entry)) ? (uintptr_t)owner.data : 0;
}

#endif
