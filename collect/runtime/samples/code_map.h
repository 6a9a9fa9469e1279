/* Where the modules' code and unwind tables are. A signal handler cannot ask the loader that. */
#ifndef COLLECT_RUNTIME_SAMPLES_CODE_MAP_H
#define COLLECT_RUNTIME_SAMPLES_CODE_MAP_H

#include "collect/runtime/stacks/modules.h"

/* For a signal handler */

/* Changes with the map, and as a library is closed. */
unsigned code_map_version(void);

/* The .eh_frame_hdr for some code, or 0. If the map may be outdated, it asks for an update. */
uintptr_t code_map_unwind_index(uintptr_t code);

/* Whether an address is code at all, and whether it is that of an OpenMP runtime. */
bool code_map_has(uintptr_t code);
bool code_map_is_openmp(uintptr_t code);

/* Whether the 8 bytes at an address can be read. */
bool memory_is_readable(uintptr_t address);

/* For one thread at a time. These may take the loader's lock. */

void code_map_update(void);

/* As modules_locate(), but quick. */
struct code_place code_map_locate(uintptr_t code);

/* In the child of a fork, whose log has no modules yet. */
void code_map_forget(void);

#endif
