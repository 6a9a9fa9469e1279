/*
 * The kernel lets only a process with a single thread enter some namespaces, as container runtimes
 * do. So where it refuses, the sampler makes way for a second attempt.
 */
#include <errno.h>
#include <sched.h>

#include "collect/runtime/next.h"
#include "collect/runtime/sampler.h"

/* Whether a call that gave `result` is to be tried again, and then followed by resume(). */
static bool make_way(int result)
{
    const bool may_be_our_fault = result != 0 && (errno == EINVAL || errno == EUSERS);
    struct thread *thread = may_be_our_fault ? runtime_enter() : NULL;
    if (!thread)
        return false;
    const bool stopped = sampler_stop();
    runtime_leave(thread);
    return stopped;
}

static int resume(int result)
{
    struct thread *thread = runtime_enter();
    if (thread) {
        sampler_start();
        runtime_leave(thread);
    }
    return result;
}

EXPORTED int unshare(int flags)
{
    const int result = NEXT(unshare)(flags);
    return make_way(result) ? resume(NEXT(unshare)(flags)) : result;
}

EXPORTED int setns(int descriptor, int type)
{
    const int result = NEXT(setns)(descriptor, type);
    return make_way(result) ? resume(NEXT(setns)(descriptor, type)) : result;
}
