/*
 * The Python functions on a thread's stack, read from the structures of CPython. A line of Python
 * gets an address that no code has, and so is a frame like any other. python_splice() may run in a
 * signal handler.
 */
#ifndef COLLECT_RUNTIME_STACKS_PYTHON_H
#define COLLECT_RUNTIME_STACKS_PYTHON_H

#include "collect/runtime/runtime.h"

/* Whether the program has an interpreter of a known version. */
extern atomic_bool python_is_present;

void python_prepare(void);

/* A hash of the lines that this thread is at. */
uintptr_t python_digest(void);

/*
 * Puts those lines in the place of the interpreter's frames, and returns the new count. `frames`
 * starts with the innermost, and has room for MAX_DEPTH.
 */
size_t python_splice(uintptr_t *frames, size_t count);

/* If `address` is a line or the one before it: its function's module, and the line's number. */
bool python_locate(uintptr_t address, struct code_place *place);

/* In the child of a fork, whose log has no modules yet. */
void python_forget(void);

#endif
