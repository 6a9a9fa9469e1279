/* The functions that the runtime's wrappers hide, and to which they pass their calls on. */
#ifndef COLLECT_RUNTIME_NEXT_H
#define COLLECT_RUNTIME_NEXT_H

#include "collect/runtime/runtime.h"

/* A function of any type, to be cast to its own. */
typedef void (*any_function)(void);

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
        next_function_of(&next_wanted);                                      \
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

/* The library to which the loader would have bound some code, of several that define a name. */
struct binding {
    void *library;               /* for next_function_in(); it stays loaded */
    struct address_range caller; /* other code for which the same holds */
    struct address_range callee; /* the library's own */
};

struct binding next_binding_for(const char *name, uintptr_t code);

/* NULL if the library has no such function. */
any_function next_function_in(void *library, const char *name);

/* Ends the process for want of a function, as the loader would have. */
_Noreturn void next_give_up(const char *name);

#endif
