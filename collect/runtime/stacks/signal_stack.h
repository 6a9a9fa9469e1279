/*
 * The alternate stack memory on which a thread takes signals. A sample must not write to the
 * thread's own, which may be nearly full. So the runtime gives it one wherever the program has
 * none that is safe to use at any time. sigaltstack() shows the program only its own.
 */
#ifndef COLLECT_RUNTIME_STACKS_SIGNAL_STACK_H
#define COLLECT_RUNTIME_STACKS_SIGNAL_STACK_H

#include "collect/runtime/runtime.h"

enum {
    /* The program's handlers with SA_ONSTACK may come to run there too. */
    SIGNAL_STACK_SIZE = 256 * 1024
};

/* Gives the calling thread that much `memory`, or takes it back with NULL. False on failure. */
bool signal_stack_provide(char *memory);

/* Whether an address is in the program's, which may be an array within the thread's own. */
bool signal_stack_holds(uintptr_t address);

#endif
