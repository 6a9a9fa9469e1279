#include "collect/unwind/eh_frame.h"

#include "base/varint.h"

enum {
    POINTER_FORMAT_MASK = 0x0f,
    POINTER_BASE_MASK = 0x70,
    CFA_OPERAND_MASK = 0x3f
};

struct eh_cursor eh_take_bytes(struct eh_cursor *cursor, uint64_t size)
{
    cursor->failed = cursor->failed || size > cursor->rest.length;
    const struct slice bytes = {cursor->rest.data, cursor->failed ? 0 : size};
    cursor->rest = slice_after(cursor->rest, bytes.length);
    return (struct eh_cursor){bytes, eh_address(cursor), cursor->failed};
}

uint64_t eh_take_fixed(struct eh_cursor *cursor, size_t size)
{
    const struct slice bytes = eh_take_bytes(cursor, size).rest;
    uint64_t value = 0;
    for (size_t at = bytes.length; at-- > 0;)
        value = value << 8 | (uint8_t)bytes.data[at];
    return value;
}

uint64_t eh_take_uleb128(struct eh_cursor *cursor)
{
    uint64_t value = 0;
    cursor->failed = !varint_take(&cursor->rest, &value) || cursor->failed;
    return value;
}

int64_t eh_take_sleb128(struct eh_cursor *cursor)
{
    const size_t length = cursor->rest.length;
    const uint64_t value = eh_take_uleb128(cursor);
    const size_t bits = 7 * (length - cursor->rest.length);
    const uint64_t sign = bits > 0 && bits < 64 ? UINT64_C(1) << (bits - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}

uint64_t eh_take_pointer(struct eh_cursor *cursor, uint64_t encoding)
{
    const uint64_t address = eh_address(cursor);
    uint64_t value = 0;
    switch (encoding & POINTER_FORMAT_MASK) {
    case DW_EH_PE_uleb128:
        value = eh_take_uleb128(cursor);
        break;
    case DW_EH_PE_udata4:
        value = eh_take_fixed(cursor, sizeof(uint32_t));
        break;
    case DW_EH_PE_sdata4:
        value = (uint64_t)(int32_t)eh_take_fixed(cursor, sizeof(uint32_t));
        break;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        value = eh_take_fixed(cursor, sizeof(uint64_t));
        break;
    default:
        cursor->failed = true;
    }
    const uint64_t base = encoding & POINTER_BASE_MASK;
    cursor->failed = cursor->failed || (base && base != DW_EH_PE_pcrel);
    return value && base ? value + address : value;
}

struct eh_entry eh_take_entry(struct eh_cursor *cursor)
{
    struct eh_cursor body = eh_take_bytes(cursor, eh_take_fixed(cursor, sizeof(uint32_t)));
    const uint64_t address = eh_address(&body);
    const uint64_t distance = eh_take_fixed(&body, sizeof(uint32_t));
    return (struct eh_entry){distance ? address - distance : 0, body};
}

bool eh_read_cie(struct eh_cursor body, struct cie *cie)
{
    *cie = (struct cie){.fde_encoding = DW_EH_PE_absptr, .lsda_encoding = DW_EH_PE_omit};
    const uint64_t version = eh_take_fixed(&body, 1);
    const char *augmentation = body.rest.data;
    while (eh_take_fixed(&body, 1))
        continue;
    cie->factors.data = body.rest.data;
    cie->code_alignment = eh_take_uleb128(&body);
    cie->data_alignment = eh_take_sleb128(&body);
    cie->return_column = eh_take_uleb128(&body);
    cie->factors.length = (size_t)(body.rest.data - cie->factors.data);
    if (body.failed || (version != 1 && version != 3) || *augmentation != 'z')
        return false;

    struct eh_cursor data = eh_take_bytes(&body, eh_take_uleb128(&body));
    for (const char *letter = augmentation + 1; *letter; letter++) {
        if (*letter == 'P') {
            cie->personality_encoding = (uint8_t)eh_take_fixed(&data, 1);
            cie->personality = eh_take_pointer(&data, cie->personality_encoding);
        } else if (*letter == 'L') {
            cie->lsda_encoding = (uint8_t)eh_take_fixed(&data, 1);
        } else if (*letter == 'R') {
            cie->fde_encoding = (uint8_t)eh_take_fixed(&data, 1);
        } else if (*letter == 'S') {
            cie->is_signal_frame = true;
        } else {
            return false;
        }
    }
    cie->instructions = body.rest;
    return !data.failed;
}

bool eh_read_fde(struct eh_cursor body, const struct cie *cie, struct fde *fde)
{
    fde->start = eh_take_pointer(&body, cie->fde_encoding);
    fde->size = eh_take_pointer(&body, cie->fde_encoding & POINTER_FORMAT_MASK);
    struct eh_cursor data = eh_take_bytes(&body, eh_take_uleb128(&body));
    fde->lsda =
        cie->lsda_encoding == DW_EH_PE_omit ? 0 : eh_take_pointer(&data, cie->lsda_encoding);
    fde->instructions = body.rest;
    return !data.failed;
}

/* Linkers write the table in one encoding: pairs of 32-bit distances from the section's start. */
struct eh_index_row eh_search_index(struct eh_cursor index, uint64_t code)
{
    const uint64_t base = eh_address(&index);
    const uint64_t version = eh_take_fixed(&index, 1);
    const uint64_t section_encoding = eh_take_fixed(&index, 1);
    const uint64_t count_encoding = eh_take_fixed(&index, 1);
    const uint64_t table_encoding = eh_take_fixed(&index, 1);
    struct eh_index_row found = {0};
    if (version != 1 || table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return found;
    eh_take_pointer(&index, section_encoding);
    for (uint64_t low = 0, high = eh_take_pointer(&index, count_encoding); low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        struct eh_cursor row = index;
        eh_take_bytes(&row, middle * 2 * sizeof(int32_t));
        const uint64_t start = base + eh_take_pointer(&row, DW_EH_PE_sdata4);
        const uint64_t entry = base + eh_take_pointer(&row, DW_EH_PE_sdata4);
        if (row.failed || start > code) {
            high = middle;
        } else {
            found = (struct eh_index_row){start, entry};
            low = middle + 1;
        }
    }
    return found;
}

/*
 * The operands of each DW_CFA opcode: a register column (c), an unsigned or signed LEB128 (u, s),
 * an expression (e), or the size of an advance.
 */
static const char *const operands_of[DW_CFA_restore + 1] = {
    [0x00] = "",  [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "cu", [0x06] = "c",
    [0x07] = "c", [0x08] = "c",  [0x09] = "cu", [0x0a] = "",   [0x0b] = "",   [0x0c] = "cu",
    [0x0d] = "c", [0x0e] = "u",  [0x0f] = "e",  [0x10] = "ce", [0x11] = "cs", [0x12] = "cs",
    [0x13] = "s", [0x14] = "cu", [0x15] = "cs", [0x16] = "ce", [0x2e] = "u",  [0x2f] = "cu",
    [0x40] = "",  [0x80] = "u",  [0xc0] = "",   [0x2d] = "",
};

bool eh_take_instruction(struct slice *instructions, struct cfa_instruction *instruction)
{
    struct eh_cursor cursor = {.rest = *instructions};
    const uint64_t byte = eh_take_fixed(&cursor, 1);
    const uint64_t embedded = byte > CFA_OPERAND_MASK ? byte & CFA_OPERAND_MASK : 0;
    *instruction = (struct cfa_instruction){.opcode = (enum cfa_opcode)(byte - embedded)};
    if (instruction->opcode == DW_CFA_advance_loc)
        instruction->advance = embedded;
    else
        instruction->column = embedded;

    const char *operands = operands_of[instruction->opcode];
    for (const char *operand = operands; operand && *operand; operand++) {
        if (*operand == 'c')
            instruction->column = eh_take_uleb128(&cursor);
        else if (*operand == 'u')
            instruction->operand = (int64_t)eh_take_uleb128(&cursor);
        else if (*operand == 's')
            instruction->operand = eh_take_sleb128(&cursor);
        else if (*operand == 'e')
            instruction->expression = eh_take_bytes(&cursor, eh_take_uleb128(&cursor)).rest;
        else
            instruction->advance = eh_take_fixed(&cursor, (size_t)(*operand - '0'));
    }
    *instructions = cursor.rest;
    return operands && !cursor.failed;
}
