/*
 * Keeps a sample from changing how a system call ends. Before Linux 5.9, a sample may come as the
 * thread enters a call, and make it fail with EINTR. On any kernel, it may come just ahead of one
 * of the program's signals, and restart the call that this signal is to interrupt.
 */
#ifndef COLLECT_RUNTIME_SAMPLES_SYSTEM_CALLS_H
#define COLLECT_RUNTIME_SAMPLES_SYSTEM_CALLS_H

#include <ucontext.h>

/* For the handler, with all signals blocked. Only x86-64 leaves it the arguments of the call. */
void system_call_repair(ucontext_t *context);

#endif
