/*
 * Recognises a thread's frequent stacks without unwinding. From the same stack pointer, the same
 * return addresses in the same places of stack memory are the same stack, and that takes one load
 * and one comparison a frame.
 */
#ifndef COLLECT_RUNTIME_STACKS_STACK_CACHE_H
#define COLLECT_RUNTIME_STACKS_STACK_CACHE_H

#include "collect/runtime/runtime.h"

/*
 * The stack's frame, or 0. `here` is the caller's frame address. `setting` stands for what the
 * return addresses do not tell: the open call, and the lines of Python.
 */
frame_id stack_cache_find(const struct thread *thread, uintptr_t here, uintptr_t setting);

/* After a miss, before that function returns: the stack is `frame`. Now and then this enters it. */
void stack_cache_note(struct thread *thread, uintptr_t here, uintptr_t setting, frame_id frame);

void stack_cache_release(struct thread *thread);

#endif
