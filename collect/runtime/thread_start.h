/* The start of the program's threads. */
#ifndef COLLECT_RUNTIME_THREAD_START_H
#define COLLECT_RUNTIME_THREAD_START_H

#include "collect/runtime/runtime.h"

/* What the calling thread was started for. */
enum log_thread_role threads_own_role(void);

/* For a thread of the runtime's own, before its first record. */
void threads_become_helper(void);

/* The calling thread's number. The first is 0, and helpers have none. */
uint32_t threads_own_number(void);

/* The calling thread's stack memory, give or take a few pages; empty if it is not known. */
struct address_range threads_own_stack(void);

/* In the child of a fork, whose one thread is its first. */
void threads_restart_numbers(void);

/* Sets the role of the threads that the calling one starts from now on, and returns the last. */
enum log_thread_role threads_start_as(enum log_thread_role role);

#endif
