/*
 * The tasks of GNU's OpenMP runtime. A thread that waits for tasks also runs them, so the start and
 * end of each must be seen. The library reads and writes a task's data, which leaves no room for
 * a word of ours. So each body is given a function of its own, which calls it.
 */
#include "base/alloc.h"
#include "base/hash.h"
#include "collect/runtime/openmp/gnu_library.h"
#include "collect/runtime/openmp/openmp.h"

typedef void (*task_body)(void *data);

/* Applies X to the octal numbers from 0000 to 0777. */
/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) \
    EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) \
    EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_SLOT(X) \
    SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) \
    SIXTY_FOUR(X, 04) SIXTY_FOUR(X, 05) SIXTY_FOUR(X, 06) SIXTY_FOUR(X, 07)
/* clang-format on */

static atomic_uintptr_t bodies[01000];

__attribute__((noinline)) static void run_task(void *data, size_t slot)
{
    const bool was_waiting = openmp_await_tasks(false);
    ((task_body)bodies[slot])(data); /* NOLINT(performance-no-int-to-ptr) */
    openmp_await_tasks(was_waiting);
}

#define DEFINE_RUNNER(slot)            \
    static void run_##slot(void *data) \
    {                                  \
        run_task(data, slot);          \
    }
#define RUNNER(slot) run_##slot,

EACH_SLOT(DEFINE_RUNNER)

static const task_body runners[COUNT_OF(bodies)] = {EACH_SLOT(RUNNER)};

/* The function to run in place of a body. */
static uintptr_t runner_of(uintptr_t body)
{
    if (!openmp_has_tasks)
        openmp_has_tasks = true;
    if (openmp_has_ompt || openmp_misses_tasks)
        return body;
    const size_t first = hash_word(0, body) % COUNT_OF(bodies);
    for (size_t tries = 0; tries < COUNT_OF(bodies); tries++) {
        const size_t slot = (first + tries) % COUNT_OF(bodies);
        uintptr_t held = bodies[slot];
        if (!held && atomic_compare_exchange_strong(&bodies[slot], &held, body))
            held = body;
        if (held == body)
            return (uintptr_t)runners[slot];
    }
    struct thread *thread = atomic_exchange(&openmp_misses_tasks, true) ? NULL : runtime_enter();
    if (thread) {
        runtime_warn(
            false,
            "the program has more than %zu task constructs, so later waits for tasks count as work",
            COUNT_OF(bodies));
        runtime_leave(thread);
    }
    return body;
}

static uintptr_t await_tasks(gnu_entry real, WORD_PARAMETERS)
{
    const bool was_waiting = openmp_await_tasks(!openmp_has_ompt);
    const uintptr_t result = real(WORD_ARGUMENTS);
    openmp_await_tasks(was_waiting);
    return result;
}

#define DEFINE_TASK_WAIT(name)                                      \
    GNU_WRAPPER(name)                                               \
    {                                                               \
        return await_tasks(GNU_NEXT(name, CALLER), WORD_ARGUMENTS); \
    }

GNU_TASK_WAITS(DEFINE_TASK_WAIT)

/* In these, the first word is the body. */

GNU_WRAPPER(GOMP_task)
{
    const gnu_entry real = GNU_NEXT(GOMP_task, a);
    a = runner_of(a);
    return real(WORD_ARGUMENTS);
}

#define DEFINE_TASK_LOOP(name)                    \
    GNU_WRAPPER(name)                             \
    {                                             \
        const gnu_entry real = GNU_NEXT(name, a); \
        a = runner_of(a);                         \
        return await_tasks(real, WORD_ARGUMENTS); \
    }

DEFINE_TASK_LOOP(GOMP_taskloop)
DEFINE_TASK_LOOP(GOMP_taskloop_ull)
