/* The processor-specific functions. x86_64/ implements them; elsewhere.c has portable stubs. */
#ifndef COLLECT_RUNTIME_CALLS_MACHINE_H
#define COLLECT_RUNTIME_CALLS_MACHINE_H

#include <setjmp.h>
#include <stdint.h>

/* Runs `task`, and then restores the vector registers. */
void machine_preserve(void (*task)(void *state), void *state);

/*
 * Makes the functions that were built with -fpatchable-function-entry count their calls: those of
 * the library that holds `code`, if any, and the first time those of the program too. Call it
 * inside the runtime, before another thread can run them.
 */
void machine_patch(uintptr_t code);

/* The stack pointer that a longjmp() to `buffer` restores, or 0 if that is unknown. */
uintptr_t machine_jump_target(const struct __jmp_buf_tag *buffer);

#endif
