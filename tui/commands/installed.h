/* Finds the helper programs and libraries installed with catscope, relative to its executable. */
#ifndef TUI_COMMANDS_INSTALLED_H
#define TUI_COMMANDS_INSTALLED_H

#include "base/bytes.h"

/*
 * The absolute path of `name`, which the caller frees. Public programs are beside catscope, and the
 * rest in lib/catscope/ of the build or prefix. If it is missing, the result is NULL and the error
 * says that building it requires `needs`, such as "LLVM (llvm-dev)".
 */
char *installed_find(const char *name, const char *needs, struct error *error);

/* Appends a space and a name for each one that is installed. */
void installed_append_names(struct bytes *out);

#endif
