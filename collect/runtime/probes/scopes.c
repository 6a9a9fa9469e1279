#include "collect/runtime/probes/scopes.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/vec.h"
#include "collect/runtime/next.h"
#include "collect/runtime/probes/lookups.h"
#include "collect/runtime/stacks/modules.h"

/*
 * A root is the program, or a library that dlopen() was asked for. The modules that it needs follow
 * it in the loader's list, and see whatever it sees. These are the starts of the latest roots.
 */
static atomic_uintptr_t roots[1024];
static atomic_size_t root_count;

static atomic_size_t settled_count; /* the modules after these are new */

struct walk {
    size_t first; /* it stops at the module in this place, or at the one that holds `code` */
    uintptr_t code;
    size_t passed;
    uintptr_t root; /* of that module */
    struct dl_phdr_info module;
};

static bool is_root(uintptr_t start)
{
    for (size_t at = 0; at < MIN(root_count, COUNT_OF(roots)); at++)
        if (roots[at] == start)
            return true;
    return false;
}

static int visit(struct dl_phdr_info *module, size_t size, void *state)
{
    (void)size;
    struct walk *walk = state;
    if (walk->code && is_root(modules_span(module, 0).start))
        walk->root = modules_span(module, 0).start;
    walk->module = *module;
    if (walk->passed == walk->first ||
        (walk->code && range_holds(modules_span(module, 0), walk->code)))
        return 1;
    walk->passed++;
    return 0;
}

static struct walk walk_to(uintptr_t code)
{
    struct walk walk = {.first = SIZE_MAX, .code = code};
    dl_iterate_phdr(visit, &walk);
    return walk;
}

bool scopes_has_privately(uintptr_t code, const char *name)
{
    return next_is_linked_to(walk_to(code).root, name) || next_is_linked_to(code, name);
}

bool scopes_is_before_runtime(uintptr_t code)
{
    return walk_to(code).passed < walk_to(modules_own_range().start).passed;
}

void scopes_note_unload(void)
{
    const size_t count = walk_to(0).passed;
    if (count < settled_count)
        settled_count = count;
}

/* Weak references */

static const ElfW(Phdr) * segment_of(const struct dl_phdr_info *module, unsigned type)
{
    for (size_t at = 0; at < module->dlpi_phnum; at++)
        if (module->dlpi_phdr[at].p_type == type)
            return &module->dlpi_phdr[at];
    return NULL;
}

/* A value in the dynamic section, or 0. */
static uintptr_t dynamic_value(const struct dl_phdr_info *module, long tag)
{
    const ElfW(Phdr) *segment = segment_of(module, PT_DYNAMIC);
    const ElfW(Dyn) *entry =
        segment ? (void *)memory_at(module->dlpi_addr + segment->p_vaddr) : NULL;
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader has relocated these addresses, unless the section is read-only. */
static const void *dynamic_table(const struct dl_phdr_info *module, long tag)
{
    const uintptr_t address = dynamic_value(module, tag);
    return memory_at(address < module->dlpi_addr ? module->dlpi_addr + address : address);
}

/* The loader has made the whole pages of the RELRO segment read-only. */
static void clear_slot(const struct dl_phdr_info *module, uintptr_t slot)
{
    const uintptr_t page_size = (uintptr_t)getpagesize();
    const uintptr_t page = slot - slot % page_size;
    const ElfW(Phdr) *relro = segment_of(module, PT_GNU_RELRO);
    const uintptr_t start = relro ? module->dlpi_addr + relro->p_vaddr : 0;
    const bool is_protected = relro && slot >= start && page + page_size <= start + relro->p_memsz;
    if (is_protected && syscall(SYS_mprotect, page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    memset(memory_at(slot), 0, sizeof slot);
    if (is_protected)
        syscall(SYS_mprotect, page, page_size, PROT_READ);
}

static bool holds_wrapper(const struct dl_phdr_info *module, uintptr_t slot)
{
    uintptr_t target = 0;
    if (range_holds(modules_span(module, PF_W), slot))
        memcpy(&target, memory_at(slot), sizeof target);
    return range_holds(modules_own_range(), target);
}

static void settle(const struct dl_phdr_info *module, uintptr_t root)
{
    const ElfW(Rela) *relocations = dynamic_table(module, DT_RELA);
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    const size_t count = dynamic_value(module, DT_RELASZ) / sizeof *relocations;
    /* The first ones name no symbol. */
    for (size_t at = dynamic_value(module, DT_RELACOUNT); at < count; at++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[at].r_info)];
        const char *name = names + symbol->st_name;
        const uintptr_t slot = module->dlpi_addr + relocations[at].r_offset;
        if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF &&
            lookups_is_optional(name) && holds_wrapper(module, slot) &&
            !next_function_in(RTLD_NEXT, name) && !next_is_linked_to(root, name))
            clear_slot(module, slot);
    }
}

/* The loader holds its lock, and all new modules belong to one root, which is the first of them. */
void scopes_settle_new_modules(void)
{
    const int program_errno = errno;
    const size_t count = walk_to(0).passed;
    uintptr_t root = 0;
    for (size_t place = atomic_exchange(&settled_count, count); place < count; place++) {
        struct walk walk = {.first = place};
        dl_iterate_phdr(visit, &walk);
        if (!root)
            roots[root_count++ % COUNT_OF(roots)] = root = modules_span(&walk.module, 0).start;
        settle(&walk.module, root);
    }
    errno = program_errno;
}
