/* Where threads wait for one another. A lock that is free at once is no wait, and is not logged. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include "collect/runtime/next.h"
#include "collect/runtime/timed/calls.h"

/* The body of a wrapper that times its call. `version` is empty, or "@" and a symbol's version. */
#define TIMED_WAIT_OF(version, content, function, ...)                                        \
    static const struct call_type type = {#function, LOG_CALL_SYNC, content};                 \
    const bool logged = call_begin(&type, STACK_MARK);                                        \
    const int result = ((__typeof__(&(function)))NEXT_NAMED(#function version))(__VA_ARGS__); \
    if (logged)                                                                               \
        call_end(STACK_MARK);                                                                 \
    return result

#define TIMED_WAIT(function, ...) TIMED_WAIT_OF("", HOLDS_NOTHING, function, __VA_ARGS__)

#define TIMED_MUTEX(function, mutex, ...)             \
    const int attempt = pthread_mutex_trylock(mutex); \
    if (attempt != EBUSY)                             \
        return attempt;                               \
    TIMED_WAIT(function, __VA_ARGS__)

#define TIMED_LOCK(attempt, function, ...) \
    if ((attempt) == 0)                    \
        return 0;                          \
    TIMED_WAIT(function, __VA_ARGS__)

EXPORTED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    TIMED_MUTEX(pthread_mutex_lock, mutex, mutex);
}

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    TIMED_MUTEX(pthread_mutex_timedlock, mutex, mutex, deadline);
}

EXPORTED int pthread_spin_lock(pthread_spinlock_t *spin)
{
    TIMED_LOCK(pthread_spin_trylock(spin), pthread_spin_lock, spin);
}

EXPORTED int pthread_rwlock_rdlock(pthread_rwlock_t *shared)
{
    TIMED_LOCK(pthread_rwlock_tryrdlock(shared), pthread_rwlock_rdlock, shared);
}

EXPORTED int pthread_rwlock_wrlock(pthread_rwlock_t *shared)
{
    TIMED_LOCK(pthread_rwlock_trywrlock(shared), pthread_rwlock_wrlock, shared);
}

EXPORTED int pthread_rwlock_timedrdlock(pthread_rwlock_t *shared, const struct timespec *deadline)
{
    TIMED_LOCK(pthread_rwlock_tryrdlock(shared), pthread_rwlock_timedrdlock, shared, deadline);
}

EXPORTED int pthread_rwlock_timedwrlock(pthread_rwlock_t *shared, const struct timespec *deadline)
{
    TIMED_LOCK(pthread_rwlock_trywrlock(shared), pthread_rwlock_timedwrlock, shared, deadline);
}

#define DEFINE_CONDITION_WAITS(prefix, version, content)                                     \
    EXPORTED __typeof__(pthread_cond_wait) prefix##_wait;                                    \
    EXPORTED __typeof__(pthread_cond_timedwait) prefix##_timedwait;                          \
    int prefix##_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)                     \
    {                                                                                        \
        TIMED_WAIT_OF(version, content, pthread_cond_wait, condition, mutex);                \
    }                                                                                        \
    int prefix##_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,                \
                           const struct timespec *deadline)                                  \
    {                                                                                        \
        TIMED_WAIT_OF(version, content, pthread_cond_timedwait, condition, mutex, deadline); \
    }

/* On x86-64, glibc still has its first condition variables, which have another layout and allocate.
 */
#ifdef __x86_64__
DEFINE_CONDITION_WAITS(versioned_first, "@GLIBC_2.2.5", HOLDS_LIBRARY_CODE)
DEFINE_CONDITION_WAITS(versioned_current, "@GLIBC_2.3.2", HOLDS_NOTHING)
STANDS_IN_FOR(versioned_first_wait, "pthread_cond_wait@GLIBC_2.2.5");
STANDS_IN_FOR(versioned_first_timedwait, "pthread_cond_timedwait@GLIBC_2.2.5");
STANDS_IN_FOR(versioned_current_wait, "pthread_cond_wait@@GLIBC_2.3.2");
STANDS_IN_FOR(versioned_current_timedwait, "pthread_cond_timedwait@@GLIBC_2.3.2");
#else
DEFINE_CONDITION_WAITS(pthread_cond, "", HOLDS_NOTHING)
#endif

EXPORTED int pthread_join(pthread_t thread, void **returned)
{
    TIMED_WAIT(pthread_join, thread, returned);
}

EXPORTED int pthread_timedjoin_np(pthread_t thread, void **returned,
                                  const struct timespec *deadline)
{
    TIMED_WAIT(pthread_timedjoin_np, thread, returned, deadline);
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

/* With a choice of clock */

#if __GLIBC_PREREQ(2, 31)
EXPORTED int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                     const struct timespec *deadline)
{
    TIMED_MUTEX(pthread_mutex_clocklock, mutex, mutex, clock, deadline);
}

EXPORTED int pthread_rwlock_clockrdlock(pthread_rwlock_t *shared, clockid_t clock,
                                        const struct timespec *deadline)
{
    TIMED_LOCK(pthread_rwlock_tryrdlock(shared), pthread_rwlock_clockrdlock, shared, clock,
               deadline);
}

EXPORTED int pthread_rwlock_clockwrlock(pthread_rwlock_t *shared, clockid_t clock,
                                        const struct timespec *deadline)
{
    TIMED_LOCK(pthread_rwlock_trywrlock(shared), pthread_rwlock_clockwrlock, shared, clock,
               deadline);
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    clockid_t clock, const struct timespec *deadline)
{
    TIMED_WAIT(pthread_cond_clockwait, condition, mutex, clock, deadline);
}

EXPORTED int pthread_clockjoin_np(pthread_t thread, void **returned, clockid_t clock,
                                  const struct timespec *deadline)
{
    TIMED_WAIT(pthread_clockjoin_np, thread, returned, clock, deadline);
}

EXPORTED int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    TIMED_WAIT(sem_clockwait, semaphore, clock, deadline);
}
#endif

/* C11's, which do not pass through the above */

EXPORTED int mtx_lock(mtx_t *mutex)
{
    TIMED_LOCK(mtx_trylock(mutex), mtx_lock, mutex);
}

EXPORTED int mtx_timedlock(mtx_t *restrict mutex, const struct timespec *restrict deadline)
{
    TIMED_LOCK(mtx_trylock(mutex), mtx_timedlock, mutex, deadline);
}

EXPORTED int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    TIMED_WAIT(cnd_wait, condition, mutex);
}

EXPORTED int cnd_timedwait(cnd_t *restrict condition, mtx_t *restrict mutex,
                           const struct timespec *restrict deadline)
{
    TIMED_WAIT(cnd_timedwait, condition, mutex, deadline);
}

EXPORTED int thrd_join(thrd_t thread, int *returned)
{
    TIMED_WAIT(thrd_join, thread, returned);
}
