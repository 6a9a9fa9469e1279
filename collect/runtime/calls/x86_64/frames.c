#include "collect/runtime/calls/x86_64/frames.h"

#ifdef __x86_64__

#include "collect/runtime/system.h"

enum {
    JUMP = 0xe9,
    JUMP_IF = 0x80,
    JUMP_IF_MASK = 0xf0,
    WORD = 8
};

struct dwarf_eh_bases {
    void *text;
    void *data;
    void *function;
};

/* libgcc exports this, but has no header for it. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-*) */
const char *_Unwind_Find_FDE(const void *code, struct dwarf_eh_bases *bases);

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
    struct frame_rule rule = {.cfa = CFA_UNKNOWN};
    if (entry)
        rule = frame_rule_in(entry, return_address - 1);
    if (rule.cfa != CFA_SIGNAL && rule.return_offset != -WORD)
        rule.cfa = CFA_UNKNOWN;
    return rule;
}

/* The code that an entry describes; empty if it is not a supported FDE. */
static struct slice code_of(uintptr_t entry)
{
    struct cie cie;
    struct fde fde;
    if (!eh_read_loaded_fde(entry, &cie, &fde) || !fde.start)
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
    uintptr_t before = eh_loaded_entry(entry).cie;
    while (eh_loaded_entry(before).body.end < entry)
        before = eh_loaded_entry(before).body.end;
    const struct slice owner = code_of(before);
    /* A function starts with only its return address on the stack. So may a cold part. */
    const struct frame_rule first = frame_rule_at(start + 1);
    const bool has_frame = first.cfa != CFA_FROM_SP || first.cfa_offset != WORD;
    return has_frame || jumps_into(owner, code_of(entry)) ? (uintptr_t)owner.data : 0;
}

#endif
