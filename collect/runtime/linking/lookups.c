#include "collect/runtime/linking/lookups.h"

#include <dlfcn.h>

#include "collect/runtime/linking/visibility.h"
#include "collect/runtime/memory/blocks.h"
#include "collect/runtime/next.h"
#include "collect/runtime/stacks/modules.h"

typedef void *(*lookup_function)(void *library, const char *name);

/* Sanitizers call dlsym() as they start, when the string functions that they replace still fail. */
static bool has_prefix(const char *name, const char *prefix)
{
    while (*prefix && *name == *prefix)
        name++, prefix++;
    return !*prefix;
}

bool lookups_is_of_mpi(const char *name)
{
    return has_prefix(name, "MPI_") || has_prefix(name, "PMPI_");
}

bool lookups_is_optional(const char *name)
{
    return lookups_is_of_mpi(name) || has_prefix(name, "GOMP_") || has_prefix(name, "omp_");
}

static bool is_own(const void *address)
{
    return range_holds(modules_own_range(), (uintptr_t)address);
}

/*
 * dlsym() tells the meaning of RTLD_NEXT and RTLD_DEFAULT from its return address. So its wrapper
 * asks lookups_choose() which function is to answer, and jumps to that.
 */
#if defined __x86_64__
#define FIRST_GLIBC "GLIBC_2.2.5"
#define CHOOSE_AND_JUMP            \
    "endbr64\n"                    \
    "mov (%rsp), %rdx\n"           \
    "sub $24, %rsp\n"              \
    ".cfi_adjust_cfa_offset 24\n"  \
    "mov %rdi, (%rsp)\n"           \
    "mov %rsi, 8(%rsp)\n"          \
    "call lookups_choose\n"        \
    "mov (%rsp), %rdi\n"           \
    "mov 8(%rsp), %rsi\n"          \
    "add $24, %rsp\n"              \
    ".cfi_adjust_cfa_offset -24\n" \
    "jmp *%rax\n"
#elif defined __aarch64__
#define FIRST_GLIBC "GLIBC_2.17"
#define CHOOSE_AND_JUMP            \
    "hint 34\n" /* bti c */        \
    "mov x2, x30\n"                \
    "stp x29, x30, [sp, -32]!\n"   \
    ".cfi_adjust_cfa_offset 32\n"  \
    ".cfi_rel_offset x30, 8\n"     \
    "stp x0, x1, [sp, 16]\n"       \
    "bl lookups_choose\n"          \
    "mov x16, x0\n"                \
    "ldp x0, x1, [sp, 16]\n"       \
    "ldp x29, x30, [sp], 32\n"     \
    ".cfi_adjust_cfa_offset -32\n" \
    ".cfi_restore x30\n"           \
    "br x16\n"
#endif

#ifdef CHOOSE_AND_JUMP

__asm__(".pushsection .text\n.p2align 4\n.globl dlsym\n.type dlsym, %function\n"
        "dlsym:\n.cfi_startproc\n" CHOOSE_AND_JUMP ".cfi_endproc\n"
        ".size dlsym, . - dlsym\n.popsection");

static lookup_function glibc_dlsym(void)
{
    static _Atomic(lookup_function) found;
    if (!found)
        found = __extension__(lookup_function) dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
    return found;
}

void *lookups_find(void *library, const char *name)
{
    /* Volatile, so that this is no tail call and the caller is always the runtime. */
    void *volatile found = glibc_dlsym()(library, name);
    return found;
}

/* The name is not global but for our wrapper, so this fails and sets dlerror(). */
static void *find_nothing(void *library, const char *name)
{
    (void)library;
    return lookups_find(RTLD_NEXT, name);
}

static void *find_wrapper(void *library, const char *name)
{
    (void)library;
    return lookups_find(RTLD_DEFAULT, name);
}

/* NULL if the C library's answer is right. */
static lookup_function correction(void *library, const char *name, uintptr_t caller)
{
    const bool is_global = lookups_find(RTLD_NEXT, name) != NULL;
    if (library == RTLD_NEXT)
        return !is_global && visibility_is_before_runtime(caller) ? find_nothing : NULL;
    if (!is_own(lookups_find(RTLD_DEFAULT, name)))
        return NULL;
    if (library == RTLD_DEFAULT)
        return is_global || visibility_has_privately(caller, name) ? NULL : find_nothing;
    const void *found = lookups_find(library, name);
    if (is_own(found))
        return is_global ? NULL : find_nothing;
    /* A second MPI in the process is left alone, since the wrapper leads to the first. */
    const bool is_wrapped = found && lookups_is_of_mpi(name) &&
                            (uintptr_t)next_function_named(name) == (uintptr_t)found;
    return is_wrapped ? find_wrapper : NULL;
}

__attribute__((used)) lookup_function lookups_choose(void *library, const char *name,
                                                     uintptr_t caller);

lookup_function lookups_choose(void *library, const char *name, uintptr_t caller)
{
    lookup_function chosen = NULL;
    if (lookups_is_optional(name)) {
        struct thread *thread = heap_enter_loader();
        chosen = correction(library, name, caller);
        heap_leave_loader(thread);
    }
    return chosen ? chosen : NEXT(dlsym);
}

#else

void *lookups_find(void *library, const char *name)
{
    void *volatile found = dlsym(library, name);
    return found;
}

#endif

/* The function that a wrapper hides, if `address` is a wrapper's; or else `address`. */
static const void *unwrapped(const void *address)
{
    Dl_info place;
    if (!is_own(address) || runtime_is_inside() || !NEXT(dladdr)(address, &place) ||
        place.dli_saddr != address)
        return address;
    const any_function hidden = next_function_named(place.dli_sname);
    return hidden ? memory_at((uintptr_t)hidden) : address;
}

EXPORTED int dladdr(const void *address, Dl_info *place)
{
    return NEXT(dladdr)(unwrapped(address), place);
}

EXPORTED int dladdr1(const void *address, Dl_info *place, void **more, int wanted)
{
    return NEXT(dladdr1)(unwrapped(address), place, more, wanted);
}
