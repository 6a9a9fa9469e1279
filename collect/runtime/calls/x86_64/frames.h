/*
 * Evaluates the call frame information (CFI) of .eh_frame, as far as compiled code needs it. A rule
 * is derived once for each call site. Unwinding a frame is then two loads, not a microsecond.
 */
#ifndef COLLECT_RUNTIME_CALLS_X86_64_FRAMES_H
#define COLLECT_RUNTIME_CALLS_X86_64_FRAMES_H

#include <stdbool.h>
#include <stdint.h>

/* How to find the canonical frame address (CFA), which is the caller's stack pointer. */
enum cfa_rule {
    CFA_UNKNOWN, /* the stack ends here, or cannot be followed */
    CFA_SIGNAL,  /* a signal frame, made by the kernel */
    CFA_FROM_SP, /* rsp + offset */
    CFA_FROM_BP, /* rbp + offset */
    CFA_SAVED    /* in memory at rbp + offset, since the function has realigned its stack */
};

/* Where the caller's rbp is. */
enum frame_bp {
    BP_KEPT,
    BP_AT_CFA, /* at CFA + offset */
    BP_AT_BP   /* at rbp + offset */
};

struct frame_rule {
    uintptr_t function; /* where the code that holds the call starts */
    enum cfa_rule cfa;
    enum frame_bp bp;
    int32_t cfa_offset;
    int32_t bp_offset;
};

/* The rule of the frame to which a call returns at `return_address`. */
struct frame_rule frame_rule_at(uintptr_t return_address);

/* Where the function that holds `code` starts, or 0 if it has no FDE. */
uintptr_t frame_function_of(uintptr_t code);

/* If `code` lies in a cold part that was split off a function, that function's start; else 0. */
uintptr_t frame_owner_of_cold_part(uintptr_t code);

#endif
