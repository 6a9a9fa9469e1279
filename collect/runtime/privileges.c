/* Changes of namespace and capabilities, which a second thread would make fail. */
#include <errno.h>
#include <sched.h>

#include "collect/runtime/log/writer.h"
#include "collect/runtime/next.h"

/* If it gives true, follow it with resume(). */
static bool pause_writer(void)
{
    struct thread *thread = runtime_enter();
    if (!thread)
        return false;
    const bool stopped = writer_stop();
    runtime_leave(thread);
    return stopped;
}

static int resume(int result)
{
    struct thread *thread = runtime_enter();
    if (thread) {
        writer_start();
        runtime_leave(thread);
    }
    return result;
}

/* The kernel keeps some namespaces for processes with a single thread. */
static bool needs_single_thread(int result)
{
    return result != 0 && (errno == EINVAL || errno == EUSERS) && pause_writer();
}

EXPORTED int unshare(int flags)
{
    const int result = NEXT(unshare)(flags);
    return needs_single_thread(result) ? resume(NEXT(unshare)(flags)) : result;
}

EXPORTED int setns(int descriptor, int type)
{
    const int result = NEXT(setns)(descriptor, type);
    return needs_single_thread(result) ? resume(NEXT(setns)(descriptor, type)) : result;
}

/* The C library has no header for it. */
EXPORTED int capset(void *header, const void *capabilities);

/*
 * Each thread has capabilities of its own, and setuid() aborts unless it has one outcome on all.
 * A new writer thread inherits those of the caller.
 */
int capset(void *header, const void *capabilities)
{
    const int result = NEXT(capset)(header, capabilities);
    return result == 0 && pause_writer() ? resume(result) : result;
}
