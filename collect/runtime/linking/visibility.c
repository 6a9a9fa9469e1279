#include "collect/runtime/linking/visibility.h"

#include <dlfcn.h>
#include <errno.h>

#include "base/alloc.h"
#include "base/vec.h"
#include "collect/runtime/linking/dynamic.h"
#include "collect/runtime/linking/lookups.h"
#include "collect/runtime/next.h"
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

bool visibility_has_privately(uintptr_t code, const char *name)
{
    return next_is_linked_to(walk_to(code).root, name) || next_is_linked_to(code, name);
}

bool visibility_is_before_runtime(uintptr_t code)
{
    return walk_to(code).passed < walk_to(modules_own_range().start).passed;
}

void visibility_note_unload(void)
{
    const size_t count = walk_to(0).passed;
    if (count < settled_count)
        settled_count = count;
}

/* Weak references */

static void settle(const struct dl_phdr_info *module, uintptr_t root)
{
    const struct dynamic dynamic = dynamic_read(module);
    for (size_t at = 0; at < dynamic.of_data.count; at++) {
        const struct import import = dynamic_import(&dynamic, &dynamic.of_data.items[at]);
        if (import.is_weak && range_holds(modules_own_range(), *import.slot) &&
            lookups_is_optional(import.name) && !next_function_in(RTLD_NEXT, import.name) &&
            !next_is_linked_to(root, import.name))
            dynamic_rebind(&dynamic, import.slot, 0);
    }
}

/* The loader holds its lock, and all new modules belong to one root, which is the first of them. */
void visibility_settle_new_modules(void)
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
