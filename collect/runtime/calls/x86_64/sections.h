/* The section __patchable_function_entries, which lists the NOP area of each function. */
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

/* Empty if the module has none. Section headers are not loaded, so this reads the file. */
struct patch_areas patch_areas_of(const struct dl_phdr_info *module);

static inline uintptr_t patch_area_at(struct patch_areas areas, size_t index)
{
    uintptr_t address;
    memcpy(&address, areas.addresses + index * sizeof address, sizeof address);
    return address;
}

#endif
