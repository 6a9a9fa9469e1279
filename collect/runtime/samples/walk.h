/*
 * Unwinds the stack that a signal has interrupted. Unlike libgcc and libunwind, it takes no lock
 * and allocates nothing, so the thread may be anywhere: in malloc(), the loader or an exception.
 * It reads only memory that the kernel says is there, and stops where the CFI is missing or wrong.
 */
#ifndef COLLECT_RUNTIME_SAMPLES_WALK_H
#define COLLECT_RUNTIME_SAMPLES_WALK_H

#include <ucontext.h>

#include "collect/runtime/stacks/stack.h"
#include "collect/unwind/frame_rule.h"

enum {
    WALK_RULE_BITS = 8
};

/* Zero it at first. */
struct walker {
    unsigned map_version;
    uintptr_t readable_page;
    struct known_rule {
        uintptr_t code;
        struct frame_rule rule;
    } rules[1 << WALK_RULE_BITS];
    size_t first_own_step; /* how many frames lie inside the runtime's innermost; or SIZE_MAX */
    uintptr_t frames[MAX_DEPTH]; /* from the inside, as a LOG_SAMPLE has them */
};

/* The address of the instruction that was interrupted. */
uintptr_t walk_interrupted_code(const ucontext_t *context);

/* Fills in the program's frames within `call`, which may be zeroed, and returns their number. */
size_t walk_interrupted_stack(struct walker *walker, const ucontext_t *context,
                              const struct open_call *call);

#endif
