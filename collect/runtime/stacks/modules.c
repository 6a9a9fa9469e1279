#include "collect/runtime/stacks/modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "base/hash.h"
#include "base/vec.h"
#include "collect/runtime/linking/visibility.h"
#include "collect/runtime/log/queue.h"
#include "collect/runtime/next.h"
#include "collect/runtime/samples/sample_log.h"
#include "collect/runtime/stacks/python.h"

enum {
    MAX_MODULES = 4096,
    LONGEST_BUILD_ID = 64
};

struct module_search {
    uintptr_t address;
    struct dl_phdr_info found;
    struct address_range range;
};

static struct {
    lock held;
    uint32_t count;
    uint64_t keys[MAX_MODULES]; /* of path and bias */
    uint32_t ids[MAX_MODULES];
    uint32_t last_id;
    char text[LONGEST_BUILD_ID + PATH_MAX];
    char content[1 << 16];
} known;

atomic_uint modules_unload_count;

EXPORTED int dlclose(void *library)
{
    /* The library's samples need its place in memory. */
    struct thread *thread = runtime_enter();
    if (thread) {
        sample_log_collect();
        runtime_leave(thread);
    }
    const int result = NEXT(dlclose)(library);
    visibility_note_unload();
    modules_unload_count++;
    return result;
}

struct address_range modules_span(const struct dl_phdr_info *module, unsigned flags)
{
    /* Other libraries get mapped between the loader's code and data, 2 MiB apart on RHEL 8. */
    if (!flags && module->dlpi_addr && module->dlpi_addr == getauxval(AT_BASE))
        flags = PF_X;
    struct address_range range = {UINTPTR_MAX, 0};
    for (size_t at = 0; at < module->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[at];
        const uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags)
            range = (struct address_range){MIN(range.start, start),
                                           MAX(range.end, start + segment->p_memsz)};
    }
    return range;
}

bool modules_unlock_code(const struct dl_phdr_info *module, bool writable)
{
    bool done = true;
    for (size_t at = 0; at < module->dlpi_phnum; at++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[at];
        const uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        const size_t in_page = start % (size_t)getpagesize();
        const int writing = writable || (segment->p_flags & PF_W) ? PROT_WRITE : 0;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            mprotect(memory_at(start - in_page), in_page + segment->p_memsz,
                     PROT_READ | PROT_EXEC | writing) != 0)
            done = false;
    }
    return done;
}

static int check_module(struct dl_phdr_info *module, size_t size, void *state)
{
    (void)size;
    struct module_search *search = state;
    const struct address_range range = modules_span(module, 0);
    if (!range_holds(range, search->address))
        return 0;
    search->found = *module;
    search->range = range;
    return 1;
}

struct address_range modules_range_of(uintptr_t address)
{
    struct module_search search = {.address = address};
    dl_iterate_phdr(check_module, &search);
    return search.range;
}

struct address_range modules_own_range(void)
{
    static _Atomic uintptr_t start;
    static _Atomic uintptr_t end;
    if (!end) {
        const struct address_range found = modules_range_of((uintptr_t)modules_own_range);
        start = found.start;
        end = found.end;
    }
    return (struct address_range){start, end};
}

static size_t padded(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

static struct slice build_id_in(struct slice notes)
{
    while (notes.length >= sizeof(ElfW(Nhdr))) {
        ElfW(Nhdr) note;
        memcpy(&note, notes.data, sizeof note);
        const size_t content = sizeof note + padded(note.n_namesz);
        if (content + padded(note.n_descsz) > notes.length)
            break;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU")
            return (struct slice){notes.data + content, MIN(note.n_descsz, LONGEST_BUILD_ID)};
        notes = slice_after(notes, content + padded(note.n_descsz));
    }
    return slice_of("");
}

static struct slice build_id_of(const struct dl_phdr_info *module)
{
    struct slice id = slice_of("");
    for (size_t at = 0; at < module->dlpi_phnum && !id.length; at++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[at];
        const char *start = memory_at(module->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_NOTE)
            id = build_id_in((struct slice){start, segment->p_memsz});
    }
    return id;
}

/* The log is read elsewhere, so the path must not depend on the working folder. */
static size_t write_path(const char *name, char path[PATH_MAX])
{
    if (!*name) {
        /* qemu-user emulates only the first link, which is gone once the main thread has exited. */
        ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);
        if (length <= 0)
            length = readlink("/proc/thread-self/exe", path, PATH_MAX);
        return length > 0 ? (size_t)length : 0;
    }
    if (!realpath(name, path))
        snprintf(path, PATH_MAX, "%s", name);
    return strlen(path);
}

static void log_module(uint32_t id, const struct dl_phdr_info *module)
{
    const struct slice build_id = build_id_of(module);
    char *path = mempcpy(known.text, build_id.data, build_id.length);
    const size_t length = build_id.length + write_path(module->dlpi_name, path);
    const char *file = *module->dlpi_name ? path : "/proc/thread-self/exe";
    const uint64_t fingerprint =
        build_id.length ? 0 : fingerprint_of_file(file, known.content, sizeof known.content);
    process_log(
        (struct log_record){.kind = LOG_MODULE,
                            LOG_FIELDS(id, !*module->dlpi_name, build_id.length, fingerprint),
                            .text = {known.text, length}});
}

uint32_t modules_log_function(struct slice text, size_t name_length)
{
    lock_take(&known.held);
    const uint32_t id = ++known.last_id;
    process_log((struct log_record){
        .kind = LOG_MODULE, LOG_FIELDS(id, LOG_MODULE_PYTHON, name_length, 0), .text = text});
    lock_release(&known.held);
    return id;
}

struct code_place modules_locate(uintptr_t address)
{
    struct code_place line;
    if (python_locate(address, &line))
        return line;
    struct module_search search = {.address = address};
    if (!dl_iterate_phdr(check_module, &search))
        return (struct code_place){0, address};
    uint64_t key = search.found.dlpi_addr;
    for (const char *letter = search.found.dlpi_name; *letter; letter++)
        key = hash_word(key, (uint8_t)*letter);

    lock_take(&known.held);
    uint32_t index = 0;
    while (index < known.count && known.keys[index] != key)
        index++;
    if (index == known.count && index < MAX_MODULES) {
        known.keys[known.count++] = key;
        known.ids[index] = ++known.last_id;
        log_module(known.last_id, &search.found);
    }
    lock_release(&known.held);
    return index < MAX_MODULES
               ? (struct code_place){known.ids[index], address - search.found.dlpi_addr}
               : (struct code_place){0, address};
}

void modules_forget(void)
{
    known.held = 0;
    known.count = known.last_id = 0;
    python_forget();
}
