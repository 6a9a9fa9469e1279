/* The program and its libraries. Code is logged as a module and an address within its file. */
#ifndef COLLECT_RUNTIME_STACKS_MODULES_H
#define COLLECT_RUNTIME_STACKS_MODULES_H

#include <link.h>

#include "collect/runtime/runtime.h"

/* Finds the module of some code, and logs that module if it is new. It is slow: keep the result. */
struct code_place modules_locate(uintptr_t address);

/* Logs a Python function as a module, and returns its id. `text` is its name, then its file. */
uint32_t modules_log_function(struct slice text, size_t name_length);

/* Where the module that holds `address` is loaded; empty if there is none. */
struct address_range modules_range_of(uintptr_t address);

/* The same for the runtime itself, which is quick. */
struct address_range modules_own_range(void);

/* From the first to the last of a module's segments that have all of `flags`, such as PF_X. */
struct address_range modules_span(const struct dl_phdr_info *module, unsigned flags);

/* Lets a module's code be written, or no longer. It stays executable, since it may be running. */
bool modules_unlock_code(const struct dl_phdr_info *module, bool writable);

/* Changes when a library is closed, after which an address may be other code. */
extern atomic_uint modules_unload_count;

static inline unsigned modules_unloads(void)
{
    return atomic_load_explicit(&modules_unload_count, memory_order_relaxed);
}

/* In the child of a fork, whose log has none of them yet. */
void modules_forget(void);

#endif
