#include "collect/runtime/openmp/gnu_library.h"

#include <errno.h>

#include "collect/runtime/stacks/modules.h"

#define NAME(name) #name,
#define NAME_OF_FIRST(name, ...) #name,
#define VERSIONED_NAME(name) (#name GNU_LOCK_VERSION),

static const char *const names[GNU_FUNCTION_COUNT] = {
    GNU_FUNCTIONS(NAME, NAME_OF_FIRST, VERSIONED_NAME)};

THREAD_LOCAL const struct gnu_library *gnu_library_of_region;

static THREAD_LOCAL struct gnu_library latest;
static THREAD_LOCAL unsigned latest_unloads;

static bool serves(const struct gnu_library *library, enum gnu_function function, uintptr_t code)
{
    return library->functions[function] && (range_holds(library->binding.caller, code) ||
                                            range_holds(library->binding.callee, code));
}

const struct gnu_library *gnu_library_for(enum gnu_function function, uintptr_t code)
{
    const struct gnu_library *of_region = gnu_library_of_region;
    /* A region's body that ends with a call seems to make it from our own code. */
    if (of_region && range_holds(modules_own_range(), code))
        code = of_region->binding.caller.start;
    if (of_region && serves(of_region, function, code))
        return of_region;
    if (latest_unloads == modules_unloads() && serves(&latest, function, code))
        return &latest;

    const int program_errno = errno;
    struct thread *thread = runtime_enter();
    latest_unloads = modules_unloads();
    latest.binding = next_binding_for(names[function], code);
    for (size_t at = 0; at < GNU_FUNCTION_COUNT; at++)
        latest.functions[at] = next_function_in(latest.binding.library, names[at]);
    if (thread)
        runtime_leave(thread);
    if (!latest.functions[function])
        next_give_up(names[function]);
    errno = program_errno;
    return &latest;
}
