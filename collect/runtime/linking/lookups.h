/*
 * Some programs use MPI or OpenMP only if dlsym() finds it, or tell from dladdr() where it is. They
 * must not be misled by our wrappers. Others call MPI through dlsym(), and must reach them.
 */
#ifndef COLLECT_RUNTIME_LINKING_LOOKUPS_H
#define COLLECT_RUNTIME_LINKING_LOOKUPS_H

#include <stdbool.h>

/* The C library's dlsym(), as if the runtime had no wrapper of it. */
void *lookups_find(void *library, const char *name);

bool lookups_is_of_mpi(const char *name);

/* Whether the name is MPI's or OpenMP's, and so may have a wrapper but no definition. */
bool lookups_is_optional(const char *name);

#endif
