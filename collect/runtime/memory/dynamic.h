/* A loaded module's dynamic section. Unlike dlsym(), reading it changes nothing in the loader. */
#ifndef COLLECT_RUNTIME_MEMORY_DYNAMIC_H
#define COLLECT_RUNTIME_MEMORY_DYNAMIC_H

#include <link.h>

#include "collect/runtime/runtime.h"

struct relocations {
    const ElfW(Rela) * items;
    size_t count;
};

/* A zeroed one has no symbols. */
struct dynamic {
    struct dl_phdr_info module;
    const ElfW(Sym) * symbols;
    const char *names;
    const uint32_t *gnu_hash;
    const uint32_t *old_hash;
    struct relocations of_data;
    struct relocations of_calls; /* these may be bound lazily */
};

struct dynamic dynamic_read(const struct dl_phdr_info *module);

/* That of the module that holds an address. */
struct dynamic dynamic_at(uintptr_t address);

/* The address of a symbol that the module itself defines, or 0. */
uintptr_t dynamic_find(const struct dynamic *dynamic, const char *name);

/* Overwrites a relocated word, even one that the loader has made read-only. */
void dynamic_rebind(const struct dynamic *dynamic, uintptr_t *slot, uintptr_t target);

#endif
