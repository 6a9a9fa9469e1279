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

#endif
