/*
 * What a module would see of MPI and OpenMP without the runtime. The loader binds a weak reference
 * to our wrapper even if nothing else defines the function, and the program would then call it.
 */
#ifndef COLLECT_RUNTIME_LINKING_VISIBILITY_H
#define COLLECT_RUNTIME_LINKING_VISIBILITY_H

#include <stdbool.h>
#include <stdint.h>

/* Clears such references in the modules that are new. Call it before their constructors run. */
void visibility_settle_new_modules(void);

/* Call it after dlclose(). */
void visibility_note_unload(void);

/* Whether some code sees `name` because of the library that it was opened with. */
bool visibility_has_privately(uintptr_t code, const char *name);

/* Whether some code is the program's, or that of a library which is preloaded before ours. */
bool visibility_is_before_runtime(uintptr_t code);

#endif
