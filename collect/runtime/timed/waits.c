/* Where threads wait for one another. A lock that is free at once is no wait, and is not logged. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

#include "collect/runtime/next.h"
#include "collect/runtime/timed/calls.h"

/* The body of a wrapper that times its call. */
#define TIMED_WAIT(function, ...)                                                   \
    static const struct call_type type = {#function, LOG_CALL_SYNC, HOLDS_NOTHING}; \
    const bool logged = call_begin(&type, STACK_MARK);                              \
    const int result = NEXT(function)(__VA_ARGS__);                                 \
    if (logged)                                                                     \
        call_end(STACK_MARK);                                                       \
    return result

EXPORTED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    const int attempt = pthread_mutex_trylock(mutex);
    if (attempt != EBUSY)
        return attempt;
    TIMED_WAIT(pthread_mutex_lock, mutex);
}

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    const int attempt = pthread_mutex_trylock(mutex);
    if (attempt != EBUSY)
        return attempt;
    TIMED_WAIT(pthread_mutex_timedlock, mutex, deadline);
}

EXPORTED int pthread_spin_lock(pthread_spinlock_t *spin)
{
    if (pthread_spin_trylock(spin) == 0)
        return 0;
    TIMED_WAIT(pthread_spin_lock, spin);
}

EXPORTED int pthread_rwlock_rdlock(pthread_rwlock_t *shared)
{
    if (pthread_rwlock_tryrdlock(shared) == 0)
        return 0;
    TIMED_WAIT(pthread_rwlock_rdlock, shared);
}

EXPORTED int pthread_rwlock_wrlock(pthread_rwlock_t *shared)
{
    if (pthread_rwlock_trywrlock(shared) == 0)
        return 0;
    TIMED_WAIT(pthread_rwlock_wrlock, shared);
}

EXPORTED int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    TIMED_WAIT(pthread_cond_wait, condition, mutex);
}

EXPORTED int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    const struct timespec *deadline)
{
    TIMED_WAIT(pthread_cond_timedwait, condition, mutex, deadline);
}

#if __GLIBC_PREREQ(2, 30)
EXPORTED int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    clockid_t clock, const struct timespec *deadline)
{
    TIMED_WAIT(pthread_cond_clockwait, condition, mutex, clock, deadline);
}
#endif

EXPORTED int pthread_join(pthread_t thread, void **returned)
{
    TIMED_WAIT(pthread_join, thread, returned);
}

EXPORTED int sem_wait(sem_t *semaphore)
{
    TIMED_WAIT(sem_wait, semaphore);
}

EXPORTED int sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
    TIMED_WAIT(sem_timedwait, semaphore, deadline);
}

EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    static const struct call_type type = {"pthread_barrier_wait", LOG_CALL_SYNC, HOLDS_NOTHING};
    const bool logged = call_begin_barrier(&type, STACK_MARK, (uintptr_t)barrier);
    const int result = NEXT(pthread_barrier_wait)(barrier);
    if (logged)
        call_end(STACK_MARK);
    return result;
}
