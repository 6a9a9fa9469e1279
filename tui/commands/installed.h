/* The programs and libraries that come with catscope, found from where it stands itself. */
#ifndef TUI_COMMANDS_INSTALLED_H
#define TUI_COMMANDS_INSTALLED_H

#include "base/bytes.h"

/*
 * The absolute path of one, which the caller frees. Public programs stand beside catscope, and the
 * rest in lib/catscope/, of the build or of the prefix. If it is not there, the error says that it
 * is built only with `needs`, such as "LLVM (llvm-dev)", and the result is NULL.
 */
char *installed_find(const char *name, const char *needs, struct error *error);

/* Appends a space and a name for each one that is there. */
void installed_append_names(struct bytes *out);

#endif
