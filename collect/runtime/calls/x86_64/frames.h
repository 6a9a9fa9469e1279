/* The frames and functions of loaded code, as libgcc finds them in .eh_frame. */
#ifndef COLLECT_RUNTIME_CALLS_X86_64_FRAMES_H
#define COLLECT_RUNTIME_CALLS_X86_64_FRAMES_H

#include "collect/unwind/frame_rule.h"

/* The rule of the frame to which a call returns at `return_address`. Its own return address is
 * just below its CFA. */
struct frame_rule frame_rule_at(uintptr_t return_address);

/* Where the function that holds `code` starts, or 0 if it has no FDE. */
uintptr_t frame_function_of(uintptr_t code);

/* If `code` lies in a cold part that was split off a function, that function's start; else 0. */
uintptr_t frame_owner_of_cold_part(uintptr_t code);

#endif
