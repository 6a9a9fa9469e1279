#include "collect/runtime/calls/x86_64/sections.h"

#ifdef __x86_64__

#include <fcntl.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/system.h"

#define SECTION_NAME "__patchable_function_entries"

static bool read_at(int file, void *data, size_t size, uint64_t offset)
{
    return syscall(SYS_pread64, file, data, size, offset) == (long)size;
}

static bool read_section(int file, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *section)
{
    return read_at(file, section, sizeof *section, header->e_shoff + index * sizeof *section);
}

static bool find_section(int file, Elf64_Shdr *section)
{
    Elf64_Ehdr header;
    Elf64_Shdr names;
    if (!read_at(file, &header, sizeof header, 0) ||
        !read_section(file, &header, header.e_shstrndx, &names))
        return false;
    for (size_t at = 0; at < header.e_shnum && read_section(file, &header, at, section); at++) {
        char name[sizeof SECTION_NAME];
        if (section->sh_type == SHT_PROGBITS && (section->sh_flags & SHF_ALLOC) &&
            read_at(file, name, sizeof name, names.sh_offset + section->sh_name) &&
            memcmp(name, SECTION_NAME, sizeof name) == 0)
            return true;
    }
    return false;
}

/* The file may have been replaced since it was loaded. */
static bool is_loaded(const struct dl_phdr_info *module, const Elf64_Shdr *section)
{
    for (size_t at = 0; at < module->dlpi_phnum; at++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[at];
        const uint64_t offset = section->sh_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset <= segment->p_memsz &&
            section->sh_size <= segment->p_memsz - offset)
            return true;
    }
    return false;
}

struct patch_areas patch_areas_of(const struct dl_phdr_info *module)
{
    const char *path = *module->dlpi_name ? module->dlpi_name : "/proc/thread-self/exe";
    const int file = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (struct patch_areas){0};
    Elf64_Shdr section;
    const bool found = find_section(file, &section) && is_loaded(module, &section);
    syscall(SYS_close, file);
    if (!found)
        return (struct patch_areas){0};
    const char *addresses = memory_at(module->dlpi_addr + section.sh_addr);
    return (struct patch_areas){addresses, section.sh_size / sizeof(uintptr_t)};
}

#endif
