/*
 * Calls are counted at any point of a program, even in a signal handler that has interrupted the
 * counting. So the common path only reads and adds, and all that changes a structure, or needs the
 * C library, is done under this guard.
 */
#ifndef COLLECT_RUNTIME_CALLS_GUARD_H
#define COLLECT_RUNTIME_CALLS_GUARD_H

#include <stdbool.h>

/*
 * Runs `task` with signals held back, and keeps errno and the vector registers. It runs nothing if
 * the thread is under the guard already, as it is when a task reaches the program's own malloc().
 */
void guarded(void (*task)(void *state), void *state);

/* Around a fork. A task may hold the loader's lock, which the child would never get back. */
void guard_close(void);
void guard_reopen(bool in_child);

#endif
