/*
 * Unwinding takes about 16 KiB of stack memory, which a coroutine, a signal handler or a small
 * thread may not have. There it runs on stack memory of the runtime's own.
 */
#ifndef COLLECT_RUNTIME_STACKS_SIDE_STACK_H
#define COLLECT_RUNTIME_STACKS_SIDE_STACK_H

#include "collect/runtime/runtime.h"

/* Whether a frame is near the end of its stack memory, or in some whose end is not known. */
bool side_stack_is_needed(const struct thread *thread, uintptr_t frame_address);

/* Calls `work` there, with signals blocked; or not at all without memory, or on other processors.
 */
void side_stack_run(void (*work)(void *state), void *state);

/* In the child of a fork. */
void side_stack_forget(void);

#endif
