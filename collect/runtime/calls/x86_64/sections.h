/* The list in which the compiler notes where it has left room in each function. */
#ifndef COLLECT_RUNTIME_CALLS_X86_64_SECTIONS_H
#define COLLECT_RUNTIME_CALLS_X86_64_SECTIONS_H

#include <link.h>
#include <stdint.h>
#include <string.h>

/* Addresses, which the loader has relocated. Some compilers do not align them. */
struct patch_areas {
    const char *addresses;
    size_t count;
};

/* Empty if the module has none. Only its file has the names of sections, so that is read. */
struct patch_areas patch_areas_of(const struct dl_phdr_info *module);

static inline uintptr_t patch_area_at(struct patch_areas areas, size_t index)
{
    uintptr_t address;
    memcpy(&address, areas.addresses + index * sizeof address, sizeof address);
    return address;
}

#endif
