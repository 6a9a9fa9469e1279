#include "collect/runtime/thread_start.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/vec.h"
#include "collect/runtime/next.h"
#include "collect/runtime/system.h"

#define LARGEST_ASSUMED_STACK (UINT64_C(1) << 36) /* for `ulimit -s unlimited` */

struct thread_start {
    void *(*routine)(void *argument);
    void *argument;
    enum log_thread_role role;
    uint32_t number;
    size_t stack_size;
};

/*
 * What threads that have not yet begun are to do. Memory mapped for this would put the next
 * thread's stack at an address that depends on who runs first.
 */
enum {
    MOST_STARTING = 256
};
static struct thread_start starts[MOST_STARTING];
static atomic_bool is_starting[MOST_STARTING];

static THREAD_LOCAL enum log_thread_role own_role;
static THREAD_LOCAL enum log_thread_role role_of_next;

static THREAD_LOCAL size_t own_stack_size;
static THREAD_LOCAL uint32_t own_number;
static atomic_uint last_number;

uint32_t threads_own_number(void)
{
    /* The C library starts some threads, as for timers, without our pthread_create(). */
    if (!own_number && own_role != LOG_THREAD_HELPER && syscall(SYS_gettid) != getpid())
        own_number = ++last_number;
    return own_number;
}

/*
 * pthread_getattr_np() would allocate. glibc keeps a thread's descriptor at the top of its stack
 * memory, and the kernel puts the program's name at the top of the first thread's.
 */
struct address_range threads_own_stack(void)
{
    uintptr_t top = (uintptr_t)pthread_self();
    size_t size = own_stack_size;
    struct rlimit limit;
    if (!size && syscall(SYS_gettid) == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
        top = getauxval(AT_EXECFN);
        size = MIN(limit.rlim_cur, LARGEST_ASSUMED_STACK);
    }
    return (struct address_range){top - MIN(top, size), top};
}

void threads_restart_numbers(void)
{
    own_number = 0;
    last_number = 0;
    for (size_t slot = 0; slot < MOST_STARTING; slot++)
        is_starting[slot] = false;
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
    is_starting[(struct thread_start *)state - starts] = false;
    own_role = start.role;
    own_number = start.number;
    own_stack_size = start.stack_size;
    if (start.role == LOG_THREAD_HELPER)
        role_of_next = LOG_THREAD_HELPER;
    /* This logs its start. A library's thread appears only with its first event. */
    struct thread *thread = start.role == LOG_THREAD_OWN ? runtime_enter() : NULL;
    if (thread)
        runtime_leave(thread);
    return start.routine(start.argument);
}

/* Empty attributes give the default. */
static size_t stack_size_of(const pthread_attr_t *attributes)
{
    pthread_attr_t empty;
    pthread_attr_init(&empty);
    size_t size = 0;
    pthread_attr_getstacksize(attributes ? attributes : &empty, &size);
    return size;
}

EXPORTED int pthread_create(pthread_t *restrict handle, const pthread_attr_t *restrict attributes,
                            void *(*routine)(void *argument), void *restrict argument)
{
    if (runtime_is_inside())
        return NEXT(pthread_create)(handle, attributes, routine, argument);
    size_t slot = 0;
    while (atomic_exchange(&is_starting[slot], true))
        if ((slot = (slot + 1) % MOST_STARTING) == 0)
            syscall(SYS_sched_yield);
    starts[slot] = (struct thread_start){routine, argument, role_of_next,
                                         role_of_next == LOG_THREAD_HELPER ? 0 : ++last_number,
                                         stack_size_of(attributes)};
    const int failure = NEXT(pthread_create)(handle, attributes, run_thread, &starts[slot]);
    if (failure)
        is_starting[slot] = false;
    return failure;
}
