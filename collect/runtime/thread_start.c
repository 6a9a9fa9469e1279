#include "collect/runtime/thread_start.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/next.h"
#include "collect/runtime/stacks/stack.h"
#include "collect/runtime/system.h"

enum {
    SMALL_STACK = 256 * 1024
};

struct thread_start {
    void *(*routine)(void *argument);
    void *argument;
    enum log_thread_role role;
    uint32_t number;
    bool has_small_stack;
};

static THREAD_LOCAL enum log_thread_role own_role;
static THREAD_LOCAL enum log_thread_role role_of_next;

static THREAD_LOCAL uint32_t own_number;
static atomic_uint last_number;

uint32_t threads_own_number(void)
{
    /* The C library starts some threads, as for timers, without our pthread_create(). */
    if (!own_number && own_role != LOG_THREAD_HELPER && syscall(SYS_gettid) != getpid())
        own_number = ++last_number;
    return own_number;
}

void threads_restart_numbers(void)
{
    own_number = 0;
    last_number = 0;
}

enum log_thread_role threads_own_role(void)
{
    return own_role;
}

void threads_become_helper(void)
{
    own_role = LOG_THREAD_HELPER;
}

enum log_thread_role threads_start_as(enum log_thread_role role)
{
    const enum log_thread_role last = role_of_next;
    role_of_next = role;
    return last;
}

static void *run_thread(void *state)
{
    const struct thread_start start = *(struct thread_start *)state;
    pages_release(state, sizeof start);
    own_role = start.role;
    own_number = start.number;
    if (start.role == LOG_THREAD_HELPER)
        role_of_next = LOG_THREAD_HELPER;
    /* This dates its start. A library's thread shows only once it has something to log. */
    struct thread *thread = start.role == LOG_THREAD_OWN ? runtime_enter() : NULL;
    if (thread && start.has_small_stack)
        stack_note_own_end();
    if (thread)
        runtime_leave(thread);
    return start.routine(start.argument);
}

static bool asks_for_small_stack(const pthread_attr_t *attributes)
{
    size_t size;
    return attributes && pthread_attr_getstacksize(attributes, &size) == 0 && size <= SMALL_STACK;
}

EXPORTED int pthread_create(pthread_t *restrict handle, const pthread_attr_t *restrict attributes,
                            void *(*routine)(void *argument), void *restrict argument)
{
    struct thread_start *start = runtime_is_inside() ? NULL : pages_take(sizeof *start);
    if (!start)
        return NEXT(pthread_create)(handle, attributes, routine, argument);
    *start = (struct thread_start){routine, argument, role_of_next,
                                   role_of_next == LOG_THREAD_HELPER ? 0 : ++last_number,
                                   asks_for_small_stack(attributes)};
    const int failure = NEXT(pthread_create)(handle, attributes, run_thread, start);
    if (failure)
        pages_release(start, sizeof *start);
    return failure;
}
