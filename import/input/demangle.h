/* Linker names turned back into the names in the source. */
#ifndef IMPORT_INPUT_DEMANGLE_H
#define IMPORT_INPUT_DEMANGLE_H

#include "base/bytes.h"

/*
 * Replaces the content of `out` by the readable form of a C++ name, or by Fortran's
 * module::procedure. A C++ name that was cut short gives what can be read of it, followed by "...".
 * Any other name is copied.
 */
void demangle(struct slice name, struct bytes *out);

/* Whether code in this source file or shared object belongs to the system, not to the user. */
bool path_is_system(struct slice path);

#endif
