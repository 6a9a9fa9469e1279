/*
 * Reads .eh_frame, as far as the frames of compiled code need it. A rule is worked out once for
 * each call site, and then a step up the stack is two loads, where an unwinder takes a microsecond.
 */
#ifndef COLLECT_RUNTIME_CALLS_X86_64_FRAMES_H
#define COLLECT_RUNTIME_CALLS_X86_64_FRAMES_H

#include <stdbool.h>
#include <stdint.h>

/* How a frame's top, which is its caller's stack pointer, is found. */
enum frame_top {
    TOP_UNKNOWN, /* the stack ends here, or cannot be followed */
    TOP_SIGNAL,  /* the kernel made this frame, for a handler */
    TOP_FROM_SP, /* rsp + offset */
    TOP_FROM_BP, /* rbp + offset */
    TOP_SAVED    /* in memory at rbp + offset, since the function has realigned its stack */
};

/* Where the caller's rbp is. */
enum frame_bp {
    BP_KEPT,
    BP_BELOW_TOP, /* at top + offset */
    BP_AT_BP      /* at rbp + offset */
};

struct frame_rule {
    uintptr_t function; /* where the code that holds the call starts */
    enum frame_top top;
    enum frame_bp bp;
    int32_t top_offset;
    int32_t bp_offset;
};

/* The rule of the frame to which a call returns at `return_address`. */
struct frame_rule frame_rule_at(uintptr_t return_address);

/* Where the function that holds `code` starts, or 0 if it has no unwind table. */
uintptr_t frame_function_of(uintptr_t code);

/* If `code` lies in a part that was split off a function, where that function starts; or else 0. */
uintptr_t frame_owner_of_cold_part(uintptr_t code);

#endif
