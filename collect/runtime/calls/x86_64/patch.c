/* Writes the code that patch.h shows. It is done once for a module, before its code runs. */
#include "collect/runtime/calls/x86_64/patch.h"

#ifdef __x86_64__

#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/vec.h"
#include "collect/runtime/calls/machine.h"
#include "collect/runtime/calls/schedule.h"
#include "collect/runtime/calls/x86_64/frames.h"
#include "collect/runtime/calls/x86_64/sections.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/system.h"

#define END_BRANCH "\xf3\x0f\x1e\xfa"
#define DECREMENT "\x64\xff\x0c\x25"
#define JUMP "\xe9"
#define JUMP_IF_NEGATIVE "\x0f\x88"
#define JUMP_UNLESS_NEGATIVE "\x0f\x89"
#define CALL_THROUGH "\xff\x15"

enum {
    JUMP_SIZE = 5,
    DECREMENT_SIZE = 8,
    INLINE_SIZE = DECREMENT_SIZE + 6,
    STUB_SIZE = 48,
    MOST_NOPS = 64,
    PAGE = 4096,
    SEARCH_STEP = 1 << 20,
    SEARCH_REACH = 1 << 30
};

struct patcher {
    char *stubs; /* the first holds the address of the trampoline */
    char *next_stub;
    size_t too_short;
    size_t without_table;
};

static char *put_instruction(char *out, const char *opcode, int32_t operand)
{
    return mempcpy(mempcpy(out, opcode, strlen(opcode)), &operand, sizeof operand);
}

static char *put_branch(char *out, const char *opcode, const char *target)
{
    const uintptr_t end = (uintptr_t)out + strlen(opcode) + sizeof(int32_t);
    return put_instruction(out, opcode, (int32_t)((uintptr_t)target - end));
}

/* The TLS offset is the same in every thread. */
static char *put_decrement(char *out)
{
    uintptr_t thread_pointer;
    __asm__("mov %%fs:0, %0" : "=r"(thread_pointer));
    return put_instruction(out, DECREMENT, (int32_t)((uintptr_t)&calls_to_skip - thread_pointer));
}

static char *entry_of(uintptr_t function)
{
    char *code = memory_at(function);
    return strncmp(code, END_BRANCH, strlen(END_BRANCH)) == 0 ? code + strlen(END_BRANCH) : code;
}

bool patch_is_at(uintptr_t function)
{
    if (!function)
        return false;
    const char *code = entry_of(function);
    if (code[0] == JUMP[0]) {
        int32_t distance;
        memcpy(&distance, code + 1, sizeof distance);
        code += JUMP_SIZE + distance;
    }
    char decrement[DECREMENT_SIZE];
    put_decrement(decrement);
    return memcmp(code, decrement, sizeof decrement) == 0;
}

/* The length of the instruction if it is a NOP, or else 0. gcc writes 0x90, clang long NOPs. */
static size_t nop_size(const char *code)
{
    static const struct {
        const char *start;
        size_t size;
    } nops[] = {{"\x90", 1},         {"\x0f\x1f\x40", 4}, {"\x0f\x1f\x44", 5},
                {"\x0f\x1f\x80", 7}, {"\x0f\x1f\x84", 8}, {"\x0f\x1f", 3}};
    const size_t prefixes = strspn(code, "\x66\x2e");
    for (size_t at = 0; at < COUNT_OF(nops); at++) {
        const size_t length = MIN(nops[at].size, 3);
        if (memcmp(code + prefixes, nops[at].start, length) == 0)
            return prefixes + nops[at].size;
    }
    return 0;
}

static char *after_nops(char *code)
{
    char *end = code;
    for (size_t size; end - code < MOST_NOPS && (size = nop_size(end));)
        end += size;
    return end;
}

/* With -fpatchable-function-entry=N,M the area starts before its function. */
static uintptr_t function_of_area(uintptr_t area)
{
    uintptr_t function = frame_function_of(area);
    for (size_t at = 0; !function && at < MOST_NOPS && nop_size(memory_at(area + at)) == 1; at++)
        function = frame_function_of(area + at + 1);
    return function;
}

/* Fills the rest of the area with long NOPs, which are faster than gcc's one-byte ones. */
static void put_nops(char *out, const char *end)
{
    static const char *const nops[] = {
        "\x90",
        "\x66\x90",
        "\x0f\x1f\x00",
        "\x0f\x1f\x40\x00",
        "\x0f\x1f\x44\x00\x00",
        "\x66\x0f\x1f\x44\x00\x00",
        "\x0f\x1f\x80\x00\x00\x00\x00",
        "\x0f\x1f\x84\x00\x00\x00\x00\x00",
    };
    while (out < end) {
        const size_t size = MIN((size_t)(end - out), COUNT_OF(nops));
        out = mempcpy(out, nops[size - 1], size);
    }
}

static void patch_function(struct patcher *patcher, uintptr_t function)
{
    char *entry = entry_of(function);
    char *body = after_nops(entry);
    if (body - entry < JUMP_SIZE) {
        patcher->too_short++;
        return;
    }
    char *stub = patcher->next_stub;
    patcher->next_stub += STUB_SIZE;
    char *seen = put_branch(put_decrement(stub), JUMP_UNLESS_NEGATIVE, body);
    char *end = put_branch(put_branch(seen, CALL_THROUGH, patcher->stubs), JUMP, body);
    memcpy(end, &function, sizeof function);

    put_nops(body - entry < INLINE_SIZE ? put_branch(entry, JUMP, stub)
                                        : put_branch(put_decrement(entry), JUMP_IF_NEGATIVE, seen),
             body);
}

static char *map_at(uintptr_t address, size_t size)
{
    const long got = syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    if (got != -1 && (uintptr_t)got != address)
        pages_release(memory_at((uintptr_t)got), size);
    return (uintptr_t)got == address ? memory_at(address) : NULL;
}

/* A rel32 jump reaches 2 GiB. The heap grows just above the program, so that is tried last. */
static char *map_near(struct address_range code, size_t size)
{
    const uintptr_t start = code.start / PAGE * PAGE;
    char *pages = NULL;
    for (uintptr_t gap = size; !pages && gap < SEARCH_REACH && gap < start; gap += SEARCH_STEP)
        pages = map_at(start - gap, size);
    for (uintptr_t gap = SEARCH_REACH; !pages && start + gap > code.end; gap -= SEARCH_STEP)
        pages = map_at(start + gap, size);
    return pages;
}

static void patch_areas(struct patcher *patcher, struct patch_areas areas,
                        struct address_range code)
{
    for (size_t at = 0; at < areas.count; at++) {
        /* The linker keeps the entries of functions that it has discarded. */
        const uintptr_t area = patch_area_at(areas, at);
        if (!range_holds(code, area))
            continue;
        const uintptr_t function = function_of_area(area);
        if (!function)
            patcher->without_table++;
        else if (!patch_is_at(function))
            patch_function(patcher, function);
    }
}

static void warn_of_unpatched(const struct patcher *patcher, const char *name)
{
    if (patcher->too_short)
        runtime_warn(true,
                     "%zu functions of %s are not counted, since they have too little room to be "
                     "patched; build them with -fpatchable-function-entry=%d",
                     patcher->too_short, name, INLINE_SIZE);
    if (patcher->without_table)
        runtime_warn(true,
                     "%zu functions of %s are not counted, since they have no unwind tables; build "
                     "them with -fasynchronous-unwind-tables",
                     patcher->without_table, name);
}

static void patch_module(const struct dl_phdr_info *module)
{
    const struct patch_areas areas = patch_areas_of(module);
    if (areas.count == 0)
        return;
    const char *name = *module->dlpi_name ? module->dlpi_name : "the program";
    const struct address_range code = modules_span(module, PF_X);
    const size_t size = ((areas.count + 1) * STUB_SIZE + PAGE - 1) / PAGE * PAGE;
    char *stubs = map_near(code, size);
    struct patcher patcher = {.stubs = stubs};
    if (stubs && mprotect(stubs, size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0 &&
        modules_unlock_code(module, true)) {
        const uintptr_t trampoline = (uintptr_t)patch_trampoline;
        memcpy(stubs, &trampoline, sizeof trampoline);
        patcher.next_stub = stubs + STUB_SIZE;
        patch_areas(&patcher, areas, code);
        mprotect(stubs, size, PROT_READ | PROT_EXEC);
        warn_of_unpatched(&patcher, name);
    } else {
        runtime_warn(true, "cannot patch %s: %m; build it with -finstrument-functions", name);
    }
    modules_unlock_code(module, false);
    if (!patcher.next_stub || patcher.next_stub == stubs + STUB_SIZE)
        pages_release(stubs, size);
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *state)
{
    (void)size;
    static bool program_is_patched;
    const uintptr_t code = *(const uintptr_t *)state;
    if (*module->dlpi_name) {
        if (range_holds(modules_span(module, PF_X), code))
            patch_module(module);
    } else if (!program_is_patched) {
        program_is_patched = true;
        patch_module(module);
    }
    return 0;
}

void machine_patch(uintptr_t code)
{
    dl_iterate_phdr(visit_module, &code);
}

#endif
