/*
 * Which copy of GNU's OpenMP runtime a call goes on to. Python's packages each bring their own, and
 * code that began a region in one and asked another for its share would compute nonsense.
 */
#ifndef COLLECT_RUNTIME_OPENMP_GNU_LIBRARY_H
#define COLLECT_RUNTIME_OPENMP_GNU_LIBRARY_H

#include "collect/runtime/next.h"

/* clang-format off */

/* Each list has functions that are wrapped alike. These run a whole region. */
#define GNU_REGIONS(X) \
    X(GOMP_parallel) X(GOMP_parallel_reductions) X(GOMP_parallel_sections) \
    X(GOMP_parallel_loop_static) X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided) \
    X(GOMP_parallel_loop_runtime) X(GOMP_parallel_loop_nonmonotonic_dynamic) \
    X(GOMP_parallel_loop_nonmonotonic_guided) X(GOMP_parallel_loop_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

/* Before gcc 4.9, one of these began a region, and GOMP_parallel_end() ended it. */
#define GNU_REGION_STARTS(X) \
    X(GOMP_parallel_start) X(GOMP_parallel_sections_start) X(GOMP_parallel_loop_static_start) \
    X(GOMP_parallel_loop_dynamic_start) X(GOMP_parallel_loop_guided_start) \
    X(GOMP_parallel_loop_runtime_start)

/* X(name, whether it is implicit, whether it may be cancelled) */
#define GNU_BARRIERS(X) \
    X(GOMP_barrier, false, false) X(GOMP_barrier_cancel, false, true) \
    X(GOMP_loop_end, true, false) X(GOMP_loop_end_cancel, true, true) \
    X(GOMP_sections_end, true, false) X(GOMP_sections_end_cancel, true, true) \
    X(GOMP_workshare_task_reduction_unregister, true, true)

#define GNU_TASK_WAITS(X) X(GOMP_taskwait) X(GOMP_taskwait_depend) X(GOMP_taskgroup_end)

#define GNU_ORDERED_LOOPS(X, prefix) \
    X(prefix##_static_next, GOMP_ordered_start) X(prefix##_dynamic_next, GOMP_ordered_start) \
    X(prefix##_guided_next, GOMP_ordered_start) X(prefix##_runtime_next, GOMP_ordered_start)

/* X(name, its name in the log). Most of their calls do not wait. */
#define GNU_LOCKS(X) \
    X(GOMP_critical_start, GOMP_critical_start) X(GOMP_critical_name_start, GOMP_critical_start) \
    X(GOMP_atomic_start, GOMP_atomic_start) X(GOMP_ordered_start, GOMP_ordered_start) \
    GNU_ORDERED_LOOPS(X, GOMP_loop_ordered) GNU_ORDERED_LOOPS(X, GOMP_loop_ull_ordered) \
    X(GOMP_doacross_wait, GOMP_doacross_wait) X(GOMP_doacross_ull_wait, GOMP_doacross_wait) \
    X(omp_set_lock, omp_set_lock) X(omp_set_lock_, omp_set_lock)

#define GNU_FUNCTIONS(X, WITH_MORE, VERSIONED) \
    GNU_REGIONS(X) GNU_REGION_STARTS(X) GNU_TASK_WAITS(X) GNU_BARRIERS(WITH_MORE) \
    GNU_LOCKS(WITH_MORE) X(GOMP_parallel_end) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull) \
    X(GOMP_single_copy_start) X(GOMP_single_copy_end) X(omp_get_cancellation) \
    VERSIONED(omp_set_nest_lock) VERSIONED(omp_set_nest_lock_)

/* clang-format on */

/* Nestable locks had another layout before this version. Calls of the older ones bypass us. */
#define GNU_LOCK_VERSION "@OMP_3.0"

#define GNU_ENUMERATOR(name) GNU_##name,
#define GNU_ENUMERATOR_OF_FIRST(name, ...) GNU_##name,

enum gnu_function {
    GNU_FUNCTIONS(GNU_ENUMERATOR, GNU_ENUMERATOR_OF_FIRST, GNU_ENUMERATOR) GNU_FUNCTION_COUNT
};

struct gnu_library {
    struct binding binding;
    any_function functions[GNU_FUNCTION_COUNT];
};

/* That of the region which the calling thread is in, or NULL. It spares a team the loader. */
extern THREAD_LOCAL const struct gnu_library *gnu_library_of_region;

/* The library that has the function for `code`. It is valid until the thread's next call. */
const struct gnu_library *gnu_library_for(enum gnu_function function, uintptr_t code);

/* Arguments and results are passed on as words. The "..." suits GOMP_doacross_wait(). */
typedef uintptr_t (*gnu_entry)(uintptr_t first, ...);

/* Like NEXT(), for a call from `code`. */
#define GNU_NEXT(name, code) \
    ((gnu_entry)gnu_library_for(GNU_##name, (uintptr_t)(code))->functions[GNU_##name])

/* The head of a wrapper's definition. */
#define GNU_WRAPPER(name)                     \
    EXPORTED uintptr_t name(WORD_PARAMETERS); \
    uintptr_t name(WORD_PARAMETERS)

#define CALLER __builtin_return_address(0)

#endif
