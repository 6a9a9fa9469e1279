/* The functions that the runtime's wrappers hide, and to which they pass their calls on. */
#ifndef COLLECT_RUNTIME_NEXT_H
#define COLLECT_RUNTIME_NEXT_H

#include "collect/runtime/runtime.h"

/* A function of any type, to be cast to its own. */
typedef void (*any_function)(void);

/* For wrappers that pass arguments on unseen. A function never notices those beyond its own. */
#define WORD_PARAMETERS                                                                        \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m
#define WORD_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

/*
 * Where a library's versions of a function differ, each wrapper stands in for one: "name@VERSION".
 * Name the wrapper versioned_*, and list the version in versions.map.
 */
#define STANDS_IN_FOR(wrapper, symbol) __asm__(".symver " #wrapper "," symbol)

struct next_function {
    const char *name;
    _Atomic(any_function) found;
};

/* The function that a wrapper stands in for: NEXT(read)(descriptor, data, size). */
#define NEXT(name) ((__typeof__(&(name)))NEXT_NAMED(#name))

#define NEXT_NAMED(symbol)                                                   \
    __extension__({                                                          \
        static struct next_function next_wanted                              \
            __attribute__((section("next_functions"))) = {.name = (symbol)}; \
        const any_function next_found = next_wanted.found;                   \
        next_found ? next_found : next_function_of(&next_wanted);            \
    })

/*
 * Looks up all that the program is linked to, as it starts. Later, dlsym() would clear the
 * program's dlerror(), and wait for a loader whose constructors may be waiting for this thread.
 */
void next_find_linked(void);

/* Looks it up unless that is done. */
any_function next_function_of(struct next_function *wanted);

/* The definition of `name` that the runtime's own hides, or NULL. */
any_function next_function_named(const char *name);

/* The same for a function of the library that has `known`, or of what that is linked to. */
any_function next_function_near(any_function known, const char *name);

/* The library to which the loader would have bound some code, of several that define a name. */
struct binding {
    void *library;               /* for next_function_in(); it stays loaded */
    struct address_range caller; /* other code for which the same holds */
    struct address_range callee; /* the library's own */
};

struct binding next_binding_for(const char *name, uintptr_t code);

/* NULL if the library has no such function. The name may have a version, as in "name@VERSION". */
any_function next_function_in(void *library, const char *name);

/* Whether `name` is in the library that holds `code`, or in one that it needs. */
bool next_is_linked_to(uintptr_t code, const char *name);

/* Ends the process for want of a function, as the loader would have. */
_Noreturn void next_give_up(const char *name);

#endif
