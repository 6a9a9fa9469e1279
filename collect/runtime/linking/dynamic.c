#include "collect/runtime/linking/dynamic.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/system.h"

enum {
    GNU_HASH_SEED = 5381,
    GNU_HASH_FACTOR = 33
};

/* Empty if the module has no such segment. */
static struct address_range segment_of(const struct dl_phdr_info *module, unsigned type)
{
    for (size_t at = 0; at < module->dlpi_phnum; at++) {
        const uintptr_t start = module->dlpi_addr + module->dlpi_phdr[at].p_vaddr;
        if (module->dlpi_phdr[at].p_type == type)
            return (struct address_range){start, start + module->dlpi_phdr[at].p_memsz};
    }
    return (struct address_range){0};
}

struct dynamic dynamic_read(const struct dl_phdr_info *module)
{
    struct dynamic dynamic = {.module = *module};
    const ElfW(Dyn) *entry = (const void *)memory_at(segment_of(module, PT_DYNAMIC).start);
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader adds the bias only where the section is writable. */
        const uintptr_t value = entry->d_un.d_ptr;
        const void *table =
            memory_at(value < module->dlpi_addr ? module->dlpi_addr + value : value);
        if (entry->d_tag == DT_SYMTAB)
            dynamic.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            dynamic.names = table;
        else if (entry->d_tag == DT_GNU_HASH)
            dynamic.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            dynamic.old_hash = table;
        else if (entry->d_tag == DT_RELA)
            dynamic.of_data.items = table;
        else if (entry->d_tag == DT_RELASZ)
            dynamic.of_data.count = value / sizeof(ElfW(Rela));
        else if (entry->d_tag == DT_JMPREL)
            dynamic.of_calls.items = table;
        else if (entry->d_tag == DT_PLTRELSZ)
            dynamic.of_calls.count = value / sizeof(ElfW(Rela));
    }
    return dynamic;
}

struct dynamic_search {
    uintptr_t address;
    struct dynamic found;
};

static int check_module(struct dl_phdr_info *module, size_t size, void *state)
{
    (void)size;
    struct dynamic_search *search = state;
    if (!range_holds(modules_span(module, 0), search->address))
        return 0;
    search->found = dynamic_read(module);
    return 1;
}

struct dynamic dynamic_at(uintptr_t address)
{
    struct dynamic_search search = {.address = address};
    dl_iterate_phdr(check_module, &search);
    return search.found;
}

static uintptr_t address_if_named(const struct dynamic *dynamic, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &dynamic->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && strcmp(dynamic->names + symbol->st_name, name) == 0
               ? dynamic->module.dlpi_addr + symbol->st_value
               : 0;
}

/* The table has four counts, a Bloom filter, the buckets, and a hash for each symbol in them. */
static uintptr_t find_by_hash(const struct dynamic *dynamic, const char *name)
{
    const uint32_t bucket_count = dynamic->gnu_hash[0];
    const uint32_t first_symbol = dynamic->gnu_hash[1];
    const uint32_t *buckets =
        dynamic->gnu_hash + 4 + dynamic->gnu_hash[2] * (sizeof(uintptr_t) / sizeof(uint32_t));
    uint32_t hash = GNU_HASH_SEED;
    for (const char *letter = name; *letter; letter++)
        hash = hash * GNU_HASH_FACTOR + (uint8_t)*letter;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        const uint32_t stored = buckets[bucket_count + index - first_symbol];
        const uintptr_t found =
            (stored | 1) == (hash | 1) ? address_if_named(dynamic, index, name) : 0;
        if (found || (stored & 1))
            return found;
    }
    return 0;
}

uintptr_t dynamic_find(const struct dynamic *dynamic, const char *name)
{
    if (!dynamic->symbols || !dynamic->names)
        return 0;
    if (dynamic->gnu_hash)
        return find_by_hash(dynamic, name);
    uintptr_t found = 0;
    for (uint32_t index = 1; !found && dynamic->old_hash && index < dynamic->old_hash[1]; index++)
        found = address_if_named(dynamic, index, name);
    return found;
}

struct import dynamic_import(const struct dynamic *dynamic, const ElfW(Rela) * relocation)
{
    const size_t index = ELF64_R_SYM(relocation->r_info);
    const ElfW(Sym) *symbol = &dynamic->symbols[index];
    const uintptr_t place = dynamic->module.dlpi_addr + relocation->r_offset;
    if (!index || symbol->st_shndx != SHN_UNDEF || place % sizeof place ||
        !range_holds(modules_span(&dynamic->module, PF_W), place))
        return (struct import){0};
    return (struct import){(void *)memory_at(place), dynamic->names + symbol->st_name,
                           ELF64_ST_BIND(symbol->st_info) == STB_WEAK};
}

/* The system call is made directly, since the wrapper of mprotect() may not be ready. */
void dynamic_rebind(const struct dynamic *dynamic, uintptr_t *slot, uintptr_t target)
{
    const uintptr_t size = (uintptr_t)getpagesize();
    const uintptr_t page = (uintptr_t)slot / size * size;
    const struct address_range relro = segment_of(&dynamic->module, PT_GNU_RELRO);
    const bool is_protected = page + size > relro.start && page + size <= relro.end;
    if (is_protected && syscall(SYS_mprotect, page, size, PROT_READ | PROT_WRITE) != 0)
        return;
    *slot = target;
    if (is_protected)
        syscall(SYS_mprotect, page, size, PROT_READ);
}
