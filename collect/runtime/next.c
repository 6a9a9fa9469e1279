#include "collect/runtime/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/linking/lookups.h"
#include "collect/runtime/linking/visibility.h"
#include "collect/runtime/memory/blocks.h"
#include "collect/runtime/stacks/modules.h"

enum {
    EXIT_NO_SYMBOL = 127,
    LONGEST_VERSIONED_NAME = 64
};

/* The linker marks the ends of the section that NEXT() fills. */
extern struct next_function first_wanted[] __asm__("__start_next_functions")
    __attribute__((visibility("hidden")));
extern struct next_function end_of_wanted[] __asm__("__stop_next_functions")
    __attribute__((visibility("hidden")));

/* The modules that the program started with. Until that is known, all are. */
static size_t linked_count = SIZE_MAX;

/* A module by its place in the order of loading, or by an address within it. */
struct module_search {
    size_t place;
    uintptr_t address;
    size_t passed;
    const char *path;
};

static int check_module(struct dl_phdr_info *module, size_t size, void *state)
{
    (void)size;
    struct module_search *search = state;
    if (search->passed == search->place || range_holds(modules_span(module, 0), search->address))
        search->path = module->dlpi_name;
    else
        search->passed++;
    return search->path != NULL;
}

/* If no module holds the address, it has no path and has passed all. */
static struct module_search module_of(uintptr_t address)
{
    struct module_search search = {.place = SIZE_MAX, .address = address};
    dl_iterate_phdr(check_module, &search);
    return search;
}

static const char *path_of_module(size_t place)
{
    struct module_search search = {.place = place};
    dl_iterate_phdr(check_module, &search);
    return search.path;
}

static void *open_loaded(const char *path)
{
    return path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* The address of `name` in a module or in what that needs, unless it is our wrapper; or else 0. */
static uintptr_t find_from(const char *path, const char *name)
{
    void *library = open_loaded(path);
    if (!library)
        return 0;
    const uintptr_t found = (uintptr_t)next_function_in(library, name);
    NEXT(dlclose)(library);
    return range_holds(modules_own_range(), found) ? 0 : found;
}

/* A library that was opened privately, as Python opens its modules, is hidden from RTLD_NEXT. */
static uintptr_t find_anywhere(const char *name)
{
    uintptr_t found = 0;
    const char *path;
    for (size_t place = 1; !found && (path = path_of_module(place)); place++)
        found = find_from(path, name);
    return found;
}

/* A module is bound to what was global as it was loaded, and otherwise to what it needs itself. */
static struct binding bind_late(const char *name, uintptr_t code, uintptr_t global)
{
    const struct module_search caller = module_of(code);
    const bool was_global = global && module_of(global).passed < caller.passed;
    uintptr_t found = was_global ? global : find_from(caller.path, name);
    if (!found)
        found = global ? global : find_anywhere(name);
    return (struct binding){open_loaded(module_of(found).path), modules_range_of(code),
                            modules_range_of(found)};
}

struct binding next_binding_for(const char *name, uintptr_t code)
{
    const uintptr_t global = (uintptr_t)next_function_in(RTLD_NEXT, name);
    if (global && module_of(global).passed < linked_count)
        return (struct binding){.library = RTLD_NEXT, .caller = {0, UINTPTR_MAX}};
    struct thread *thread = heap_enter_loader();
    const struct binding binding = bind_late(name, code, global);
    dlerror();
    heap_leave_loader(thread);
    return binding;
}

/* dlvsym() skips another preloaded library's wrapper that has no version, unlike the loader. */
static void *find_symbol(void *library, const char *name)
{
    size_t length = 0;
    char plain[LONGEST_VERSIONED_NAME];
    for (; name[length] && name[length] != '@' && length + 1 < sizeof plain; length++)
        plain[length] = name[length];
    if (name[length] != '@')
        return lookups_find(library, name);
    plain[length] = '\0';
    void *any = lookups_find(library, plain);
    void *exact = dlvsym(library, plain, name + length + 1);
    dlerror();
    return exact && module_of((uintptr_t)exact).passed == module_of((uintptr_t)any).passed ? exact
                                                                                           : any;
}

any_function next_function_in(void *library, const char *name)
{
    void *symbol = library ? find_symbol(library, name) : NULL;
    if (!symbol)
        dlerror();
    any_function function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

any_function next_function_named(const char *name)
{
    const any_function global = next_function_in(RTLD_NEXT, name);
    return global ? global : next_function_in(next_binding_for(name, 0).library, name);
}

any_function next_function_near(any_function known, const char *name)
{
    const any_function own = next_function_in(open_loaded(module_of((uintptr_t)known).path), name);
    return own ? own : next_function_in(RTLD_NEXT, name);
}

bool next_is_linked_to(uintptr_t code, const char *name)
{
    const struct module_search module = module_of(code);
    return module.passed > 0 && find_from(module.path, name);
}

void next_find_linked(void)
{
    linked_count = module_of(0).passed;
    visibility_settle_new_modules();
    /* A search that fails is slow, and MPI has hundreds of functions. */
    const bool has_mpi = next_function_in(RTLD_NEXT, "MPI_Init") != NULL;
    for (struct next_function *wanted = first_wanted; wanted < end_of_wanted; wanted++)
        if (wanted->name && !wanted->found && (has_mpi || !lookups_is_of_mpi(wanted->name)))
            wanted->found = next_function_in(RTLD_NEXT, wanted->name);
}

any_function next_function_of(struct next_function *wanted)
{
    any_function function = atomic_load_explicit(&wanted->found, memory_order_relaxed);
    if (function)
        return function;
    const int program_errno = errno;
    function = next_function_named(wanted->name);
    if (!function)
        next_give_up(wanted->name);
    atomic_store_explicit(&wanted->found, function, memory_order_relaxed);
    errno = program_errno;
    return function;
}

void next_give_up(const char *name)
{
    dprintf(STDERR_FILENO, "catscope: the program calls %s, which no library defines\n", name);
    syscall(SYS_exit_group, EXIT_NO_SYMBOL);
    __builtin_unreachable();
}
