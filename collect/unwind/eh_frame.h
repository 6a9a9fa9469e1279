/*
 * Decodes .eh_frame: CIEs, FDEs and their call frame instructions (Linux Standard Base,
 * "Exception Frames"; DWARF 5, section 6.4). The preloaded runtime uses it too, so it must not
 * allocate or call the C library.
 */
#ifndef COLLECT_UNWIND_EH_FRAME_H
#define COLLECT_UNWIND_EH_FRAME_H

#include "base/slice.h"

/* A pointer's encoding: a format in the low four bits, and what it is relative to above them. */
enum {
    DW_EH_PE_absptr = 0x00,
    DW_EH_PE_uleb128 = 0x01,
    DW_EH_PE_udata4 = 0x03,
    DW_EH_PE_udata8 = 0x04,
    DW_EH_PE_sdata4 = 0x0b,
    DW_EH_PE_sdata8 = 0x0c,
    DW_EH_PE_pcrel = 0x10,
    DW_EH_PE_datarel = 0x30,
    DW_EH_PE_indirect = 0x80,
    DW_EH_PE_omit = 0xff
};

enum cfa_opcode {
    DW_CFA_nop = 0x00,
    DW_CFA_advance_loc1 = 0x02,
    DW_CFA_advance_loc2 = 0x03,
    DW_CFA_advance_loc4 = 0x04,
    DW_CFA_offset_extended = 0x05,
    DW_CFA_restore_extended = 0x06,
    DW_CFA_undefined = 0x07,
    DW_CFA_same_value = 0x08,
    DW_CFA_register = 0x09,
    DW_CFA_remember_state = 0x0a,
    DW_CFA_restore_state = 0x0b,
    DW_CFA_def_cfa = 0x0c,
    DW_CFA_def_cfa_register = 0x0d,
    DW_CFA_def_cfa_offset = 0x0e,
    DW_CFA_def_cfa_expression = 0x0f,
    DW_CFA_expression = 0x10,
    DW_CFA_offset_extended_sf = 0x11,
    DW_CFA_AARCH64_negate_ra_state = 0x2d,
    DW_CFA_GNU_args_size = 0x2e,
    /* These three have an operand in their low six bits. */
    DW_CFA_advance_loc = 0x40,
    DW_CFA_offset = 0x80,
    DW_CFA_restore = 0xc0
};

/* Bytes with a known address. Reading past their end gives 0 and sets `failed`. */
struct eh_cursor {
    struct slice rest;
    uint64_t end; /* the address after `rest` */
    bool failed;
};

static inline uint64_t eh_address(const struct eh_cursor *cursor)
{
    return cursor->end - cursor->rest.length;
}

struct eh_cursor eh_take_bytes(struct eh_cursor *cursor, uint64_t size);
uint64_t eh_take_fixed(struct eh_cursor *cursor, size_t size);
uint64_t eh_take_uleb128(struct eh_cursor *cursor);
int64_t eh_take_sleb128(struct eh_cursor *cursor);

/* Applies DW_EH_PE_pcrel, fails on any other base, and ignores DW_EH_PE_indirect. */
uint64_t eh_take_pointer(struct eh_cursor *cursor, uint64_t encoding);

/* A CIE or FDE is its length, a CIE pointer (0 in a CIE) and a body. */
struct eh_entry {
    uint64_t cie; /* its address, if this is an FDE; else 0 */
    struct eh_cursor body;
};

struct eh_entry eh_take_entry(struct eh_cursor *cursor);

struct cie {
    struct slice factors; /* the code and data alignment and the return column, still encoded */
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_column;
    uint8_t fde_encoding;
    uint8_t lsda_encoding;
    uint8_t personality_encoding;
    uint64_t personality; /* or 0 */
    bool is_signal_frame;
    struct slice instructions;
};

struct fde {
    uint64_t start; /* of its code */
    uint64_t size;
    uint64_t lsda; /* or 0 */
    struct slice instructions;
};

/* Each is false for a damaged or unsupported entry, and then fills in as much as it could read. */
bool eh_read_cie(struct eh_cursor body, struct cie *cie);
bool eh_read_fde(struct eh_cursor body, const struct cie *cie, struct fde *fde);

struct eh_index_row {
    uint64_t start; /* of some code */
    uint64_t entry; /* the address of its FDE */
};

/* The last row of an .eh_frame_hdr whose code starts at `code` or before it; or zeros. */
struct eh_index_row eh_search_index(struct eh_cursor index, uint64_t code);

/* Operands that its opcode lacks are 0. */
struct cfa_instruction {
    enum cfa_opcode opcode;
    uint64_t advance; /* not yet scaled by the code alignment, which is 1 on x86-64 */
    uint64_t column;  /* a DWARF register number */
    int64_t operand;  /* an offset, not yet scaled by the data alignment; or a second register */
    struct slice expression;
};

/* Consumes one instruction. False if it is truncated or unknown, or is DW_CFA_set_loc. */
bool eh_take_instruction(struct slice *instructions, struct cfa_instruction *instruction);

#endif
