/*
 * Call stacks. A thread logs each distinct frame once, and from then on gives its number. Recursion
 * is folded: a return address that is on the stack already leads back to its first frame.
 */
#ifndef COLLECT_RUNTIME_STACKS_STACK_H
#define COLLECT_RUNTIME_STACKS_STACK_H

#include "collect/runtime/runtime.h"

enum {
    MAX_DEPTH = LOG_DEEPEST_SAMPLE /* A deeper stack keeps its inner frames. */
};

/* A function that the runtime times. Define each once, with static storage. */
struct call_type {
    const char *name;
    enum log_call_kind kind;
    enum call_content content;
};

/* Adds a caller. One that is there already ends a round of recursion, which is left out. */
static inline size_t stack_add_folded(uintptr_t *frames, size_t count, uintptr_t code)
{
    size_t at = 0;
    while (at < count && frames[at] != code)
        at++;
    frames[at] = code;
    return at + 1;
}

/* The innermost frame of the program's stack, which continues that of any open call. */
frame_id stack_capture(struct thread *thread);

/* The frame of a timed call under `parent`. `code` is the body of a parallel region, or 0. */
frame_id stack_name(struct thread *thread, frame_id parent, const struct call_type *type,
                    uintptr_t code);

/* For any thread: copies a frame and its callers, from the inside, and returns their number. */
size_t stack_copy_frames(const struct thread *thread, frame_id frame, struct frame *frames,
                         size_t capacity);

void stack_release(struct thread *thread);

/* Changes from the compiler's unwinder to libunwind, which is far faster, where there is one. */
void stack_load_unwinder(void);

/* While any caller has it suspended, stacks are empty, and nothing takes the loader's lock. */
void stack_suspend_unwinding(bool suspend);
bool stack_unwinding_is_suspended(void);

/* In the child of a fork. */
void stack_forget(void);

#endif
