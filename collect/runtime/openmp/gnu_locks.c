/* The locks of GNU's OpenMP runtime. A call is logged if it took long enough to have waited. */
#include "collect/runtime/openmp/gnu_library.h"
#include "collect/runtime/openmp/openmp.h"

#define DEFINE_LOCK_AS(wrapper, name, shown)                                         \
    GNU_WRAPPER(wrapper)                                                             \
    {                                                                                \
        static const struct call_type type = {#shown, LOG_CALL_SYNC, HOLDS_NOTHING}; \
        const gnu_entry real = GNU_NEXT(name, CALLER);                               \
        const uint64_t start = runtime_now();                                        \
        const uintptr_t result = real(WORD_ARGUMENTS);                               \
        if (!openmp_has_ompt)                                                        \
            call_note_if_slow(&type, STACK_MARK, start, SHORTEST_LOCK_WAIT_NS);      \
        return result;                                                               \
    }

#define DEFINE_LOCK(name, shown) DEFINE_LOCK_AS(name, name, shown)

GNU_LOCKS(DEFINE_LOCK)

DEFINE_LOCK_AS(versioned_nest_lock, omp_set_nest_lock, omp_set_nest_lock)
DEFINE_LOCK_AS(versioned_fortran_nest_lock, omp_set_nest_lock_, omp_set_nest_lock)
STANDS_IN_FOR(versioned_nest_lock, "omp_set_nest_lock" GNU_LOCK_VERSION);
STANDS_IN_FOR(versioned_fortran_nest_lock, "omp_set_nest_lock_" GNU_LOCK_VERSION);
