/* Properties of system library functions, by name. Each accepts NULL. */
#ifndef COLLECT_X86_IMPORTS_H
#define COLLECT_X86_IMPORTS_H

#include <stdbool.h>

bool import_never_returns(const char *name);

/* Whether its caller may afterwards read what another thread wrote. */
bool import_synchronises(const char *name);

/* Whether it only computes a number, as sqrt() does. */
bool import_calculates(const char *name);

/* Whether it may return from another stack, or from deeper in this one, as setjmp() does. */
bool import_returns_twice(const char *name);

/* Whether it may access memory through its arguments, unseen by the trace. */
bool import_may_use_arguments(const char *name);

/* Like memset, and like memcpy. */
bool import_fills(const char *name);
bool import_copies(const char *name);

#endif
