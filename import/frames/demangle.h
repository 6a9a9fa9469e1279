/* Linker names turned back into the names in the source. */
#ifndef IMPORT_FRAMES_DEMANGLE_H
#define IMPORT_FRAMES_DEMANGLE_H

#include "base/bytes.h"

/*
 * Replaces the content of `out` by the readable form of a C++ name, or by Fortran's
 * module::procedure. A truncated C++ name gives what can be read of it, followed by "...". Any
 * other name is copied.
 */
void demangle(struct slice name, struct bytes *out);

/* The same for a name in an ELF file, without its version. Returns the content of `out`. */
struct slice demangle_symbol(const char *linker_name, struct bytes *out);

/*
 * Whether a symbol is the function `name`, or a compiler's clone of it. The name may leave out
 * namespaces, classes, modules and template arguments.
 */
bool demangle_is_function(const char *linker_name, const char *name);

#endif
