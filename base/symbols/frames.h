/*
 * What the name and location of a stack frame say about its code. "Runtime" is all code that is not
 * the user's: system libraries and headers, the C++ standard library, start-up code and the kernel.
 */
#ifndef BASE_SYMBOLS_FRAMES_H
#define BASE_SYMBOLS_FRAMES_H

#include "base/slice.h"

/* Judges by the name alone, mangled or not. It finds runtime code that is linked into a program. */
bool function_is_runtime(struct slice name);

/* Judges by the path of a program or shared object, or by a label such as "[vdso]". */
bool module_is_runtime(struct slice module);

/* Judges by all three. Pass an empty slice for whatever is unknown. */
bool frame_is_runtime(struct slice function, struct slice file, struct slice module);

/* If `name` is that of an outlined OpenMP region, the suffix that the compiler added; else NULL. */
const char *function_outlined_suffix(const char *name);

#endif
