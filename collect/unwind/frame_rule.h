/*
 * Evaluates the call frame information (CFI) of loaded code, as far as compiled code needs it. Keep
 * the rule of an address: unwinding a frame is then two loads, not a microsecond. "sp" and "bp" are
 * rsp and rbp on x86-64, and sp and x29 on AArch64. All of this may run in a signal handler.
 */
#ifndef COLLECT_UNWIND_FRAME_RULE_H
#define COLLECT_UNWIND_FRAME_RULE_H

#include "collect/unwind/eh_frame.h"

/* How to find the canonical frame address (CFA), which is the caller's stack pointer. */
enum cfa_rule {
    CFA_UNKNOWN, /* the stack ends here, or cannot be followed */
    CFA_SIGNAL,  /* a signal frame, made by the kernel */
    CFA_FROM_SP, /* sp + offset */
    CFA_FROM_BP, /* bp + offset */
    CFA_SAVED    /* in memory at bp + offset, since the function has realigned its stack */
};

/* Where the caller's bp is. */
enum frame_bp {
    BP_KEPT,
    BP_AT_CFA, /* at CFA + offset */
    BP_AT_BP   /* at bp + offset */
};

struct frame_rule {
    uintptr_t function; /* where the code starts; 0 if it has no FDE */
    enum cfa_rule cfa;
    enum frame_bp bp;
    int32_t cfa_offset;
    int32_t bp_offset;
    int32_t return_offset; /* of the return address from the CFA; 0 while it is in x30 */
};

/* The rule at `code`, by the FDE at `entry`. */
struct frame_rule frame_rule_in(uintptr_t entry, uintptr_t code);

/* The same by a module's .eh_frame_hdr, which lists its FDEs. */
struct frame_rule frame_rule_by_index(uintptr_t index, uintptr_t code);

/* A loaded entry is trusted, so only its own length bounds it. */
struct eh_entry eh_loaded_entry(uintptr_t address);

/* False if the entry is a CIE, or an unsupported FDE. */
bool eh_read_loaded_fde(uintptr_t address, struct cie *cie, struct fde *fde);

#endif
