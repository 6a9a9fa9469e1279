#include "collect/runtime/memory/bypasses.h"

#include <dlfcn.h>

#include "base/alloc.h"
#include "collect/runtime/linking/dynamic.h"
#include "collect/runtime/memory/blocks.h"
#include "collect/runtime/next.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/system.h"

/* The allocators' extensions. Any further arguments are sizes or flags, passed on as words. */

typedef void *(*extension)(uintptr_t first, uintptr_t second, uintptr_t third);

static void *allocate(extension real, uintptr_t size, uintptr_t second, uintptr_t third)
{
    struct thread *thread = runtime_enter();
    void *block = real(size, second, third);
    if (thread && block)
        blocks_log(thread, &(struct block_event){
                               .kind = LOG_ALLOCATE, .address = (uintptr_t)block, .size = size});
    if (thread)
        runtime_leave(thread);
    return block;
}

static void *resize(extension real, uintptr_t former, uintptr_t size, uintptr_t third)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return real(former, size, third);
    blocks_begin_resize(former);
    void *block = real(former, size, third);
    if (block)
        blocks_log(thread, &(struct block_event){LOG_RESIZE, LOG_SPACE_HEAP, (uintptr_t)block, size,
                                                 former});
    blocks_end_resize(former);
    runtime_leave(thread);
    return block;
}

static void *release(extension real, uintptr_t block, uintptr_t second, uintptr_t third)
{
    struct thread *thread = block ? runtime_enter() : NULL;
    if (thread)
        blocks_log(thread, &(struct block_event){.kind = LOG_FREE, .address = block});
    real(block, second, third);
    if (thread)
        runtime_leave(thread);
    return NULL;
}

/* Names such as tc_malloc and mi_free need no line, since they are aliases of the usual ones. */
#define EXTENSIONS(X)              \
    X(mallocx, allocate)           \
    X(rallocx, resize)             \
    X(dallocx, release)            \
    X(sdallocx, release)           \
    X(free_sized, release)         \
    X(free_aligned_sized, release) \
    X(tc_free_sized, release)      \
    X(mi_free_size, release)       \
    X(mi_free_aligned, release)    \
    X(mi_free_size_aligned, release)

#define DEFINE_WRAPPER(name, action)                                             \
    static void *wrap_##name(uintptr_t first, uintptr_t second, uintptr_t third) \
    {                                                                            \
        return action((extension)NEXT_NAMED(#name), first, second, third);       \
    }
EXTENSIONS(DEFINE_WRAPPER)

#define EXTENSION_ROW(name, action) {#name, .wrapper = wrap_##name},

static struct redirection {
    const char *name;
    extension wrapper; /* NULL if the runtime exports one by that name */
    uintptr_t from;    /* the function behind the wrapper, or 0 */
    uintptr_t to;
} redirections[] = {{.name = "malloc"},         {.name = "calloc"},   {.name = "realloc"},
                    {.name = "free"},           {.name = "memalign"}, {.name = "aligned_alloc"},
                    {.name = "posix_memalign"}, {.name = "valloc"},   {.name = "pvalloc"},
                    {.name = "mmap"},           {.name = "munmap"},   {.name = "mremap"},
                    {.name = "mprotect"},       {.name = "sbrk"},     {.name = "brk"},
                    {.name = "shmat"},          {.name = "shmdt"},    EXTENSIONS(EXTENSION_ROW)};

/* The loader runs one module's constructors at a time, so these need no lock. */
static struct dynamic allocator;
static struct dynamic c_library;

/* The modules that define a name, but for the runtime and for the loader's stand-ins. */
struct definitions {
    const char *name;
    size_t count;
    bool hides_wrapper;
    bool has_passed_runtime;
};

static int count_definition(struct dl_phdr_info *module, size_t size, void *state)
{
    (void)size;
    struct definitions *definitions = state;
    const struct dynamic dynamic = dynamic_read(module);
    const uintptr_t found = dynamic_find(&dynamic, definitions->name);
    if (range_holds(modules_own_range(), found)) {
        definitions->has_passed_runtime = true;
    } else if (found && module->dlpi_addr != _r_debug.r_ldbase) {
        definitions->count++;
        definitions->hides_wrapper |= !definitions->has_passed_runtime;
    }
    return 0;
}

static struct definitions definitions_of(const char *name)
{
    struct definitions definitions = {.name = name};
    dl_iterate_phdr(count_definition, &definitions);
    return definitions;
}

/* A wrapper may call malloc(), so none is used where that is the program's own. */
static void find_redirections(void)
{
    allocator = dynamic_at((uintptr_t)NEXT_NAMED("malloc"));
    c_library = dynamic_at((uintptr_t)NEXT_NAMED("mmap"));
    if (definitions_of("malloc").hides_wrapper)
        return;
    const struct dynamic runtime = dynamic_at(modules_own_range().start);
    for (struct redirection *row = redirections; row < redirections + COUNT_OF(redirections);
         row++) {
        row->from = row->wrapper ? dynamic_find(&allocator, row->name)
                                 : (uintptr_t)next_function_in(RTLD_NEXT, row->name);
        row->to = row->wrapper ? (uintptr_t)row->wrapper : dynamic_find(&runtime, row->name);
    }
}

/* The wrapper of a function, or 0. */
static uintptr_t wrapper_of(uintptr_t function)
{
    for (size_t at = 0; function && at < COUNT_OF(redirections); at++)
        if (redirections[at].from == function)
            return redirections[at].to;
    return 0;
}

/* The scope of a lazy binding cannot be seen, but it does not matter if there is no choice. */
static uintptr_t wrapper_of_unbound(const char *name)
{
    const uintptr_t in_allocator = dynamic_find(&allocator, name);
    const uintptr_t wrapper =
        wrapper_of(in_allocator ? in_allocator : dynamic_find(&c_library, name));
    return wrapper && definitions_of(name).count == 1 ? wrapper : 0;
}

static void redirect_all(const struct dynamic *dynamic, struct relocations relocations,
                         bool may_be_lazy)
{
    const struct address_range code = modules_span(&dynamic->module, PF_X);
    for (size_t at = 0; relocations.items && at < relocations.count; at++) {
        const struct import import = dynamic_import(dynamic, &relocations.items[at]);
        if (!import.slot)
            continue;
        const uintptr_t wrapper = may_be_lazy && range_holds(code, *import.slot)
                                      ? wrapper_of_unbound(import.name)
                                      : wrapper_of(*import.slot);
        if (wrapper)
            dynamic_rebind(dynamic, import.slot, wrapper);
    }
}

void bypasses_redirect(uintptr_t code)
{
    if (!allocator.symbols)
        find_redirections();
    const struct dynamic dynamic = dynamic_at(code);
    if (!dynamic.symbols || dynamic_find(&dynamic, "malloc"))
        return;
    redirect_all(&dynamic, dynamic.of_data, false);
    redirect_all(&dynamic, dynamic.of_calls, true);
}
