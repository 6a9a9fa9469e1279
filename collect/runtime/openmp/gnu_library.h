/*
 * Which copy of GNU's OpenMP runtime a call goes on to. Python's packages each bring their own, and
 * code that began a region in one and asked another for its share would compute nonsense.
 */
#ifndef COLLECT_RUNTIME_OPENMP_GNU_LIBRARY_H
#define COLLECT_RUNTIME_OPENMP_GNU_LIBRARY_H

#include "collect/runtime/next.h"

#define GNU_REGION_FUNCTIONS(X)                \
    X(GOMP_parallel)                           \
    X(GOMP_parallel_sections)                  \
    X(GOMP_parallel_loop_static)               \
    X(GOMP_parallel_loop_dynamic)              \
    X(GOMP_parallel_loop_guided)               \
    X(GOMP_parallel_loop_runtime)              \
    X(GOMP_parallel_loop_nonmonotonic_dynamic) \
    X(GOMP_parallel_loop_nonmonotonic_guided)  \
    X(GOMP_parallel_loop_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

#define GNU_TASK_FUNCTIONS(X) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull)

#define GNU_FUNCTIONS(X)        \
    GNU_REGION_FUNCTIONS(X)     \
    GNU_TASK_FUNCTIONS(X)       \
    X(GOMP_barrier)             \
    X(GOMP_loop_end)            \
    X(GOMP_sections_end)        \
    X(GOMP_critical_start)      \
    X(GOMP_critical_name_start) \
    X(GOMP_ordered_start)       \
    X(omp_set_lock)             \
    X(omp_set_lock_)            \
    X(omp_get_cancellation)

#define GNU_ENUMERATOR(name) GNU_##name,

enum gnu_function {
    GNU_FUNCTIONS(GNU_ENUMERATOR) GNU_FUNCTION_COUNT
};

struct gnu_library {
    struct binding binding;
    any_function functions[GNU_FUNCTION_COUNT];
};

/* That of the region which the calling thread is in, or NULL. It spares a team the loader. */
extern THREAD_LOCAL const struct gnu_library *gnu_library_of_region;

/* The library that has the function for `code`. It is valid until the thread's next call. */
const struct gnu_library *gnu_library_for(enum gnu_function function, uintptr_t code);

/* Like NEXT(), for a call from `code`. */
#define GNU_NEXT(name, code) \
    ((__typeof__(&(name)))gnu_library_for(GNU_##name, (uintptr_t)(code))->functions[GNU_##name])

#endif
