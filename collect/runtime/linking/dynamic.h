/* A loaded module's dynamic section. Unlike dlsym(), reading it changes nothing in the loader. */
#ifndef COLLECT_RUNTIME_LINKING_DYNAMIC_H
#define COLLECT_RUNTIME_LINKING_DYNAMIC_H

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

/* A word that the loader fills with the address of another module's symbol. */
struct import {
    uintptr_t *slot; /* NULL if the relocation is of another kind */
    const char *name;
    bool is_weak;
};

struct import dynamic_import(const struct dynamic *dynamic, const ElfW(Rela) * relocation);

/* Overwrites a relocated word, even one that the loader has made read-only. */
void dynamic_rebind(const struct dynamic *dynamic, uintptr_t *slot, uintptr_t target);

#endif
