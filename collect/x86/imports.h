/* What is known about the functions of the system's libraries, by their names. Each takes NULL. */
#ifndef COLLECT_X86_IMPORTS_H
#define COLLECT_X86_IMPORTS_H

#include <stdbool.h>

bool import_never_returns(const char *name);

/* Whether its caller may go on to use what another thread has done. */
bool import_synchronises(const char *name);

/* Whether it may use memory that its arguments point to, in a way that nothing else shows. */
bool import_may_use_arguments(const char *name);

/* Like memset, and like memcpy. */
bool import_fills(const char *name);
bool import_copies(const char *name);

#endif
