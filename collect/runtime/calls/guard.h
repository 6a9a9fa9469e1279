/*
 * Calls are counted at any point of a program, even in a signal handler that has interrupted the
 * counting. So the fast path only reads and adds, and anything that changes a data structure or
 * calls the C library runs under this guard.
 */
#ifndef COLLECT_RUNTIME_CALLS_GUARD_H
#define COLLECT_RUNTIME_CALLS_GUARD_H

#include <stdbool.h>

/*
 * Runs `task` with signals blocked, and preserves errno and the vector registers. It runs nothing
 * if the thread is under the guard already, as when a task calls the program's own malloc().
 */
void guarded(void (*task)(void *state), void *state);

/* Around a fork. A task may hold the loader's lock, which would stay locked in the child. */
void guard_close(void);
void guard_reopen(bool in_child);

#endif
