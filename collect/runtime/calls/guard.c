#include "collect/runtime/calls/guard.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/calls/machine.h"
#include "collect/runtime/runtime.h"

enum {
    /* Each side may hold a lock that the other needs, so both waits time out. */
    LONGEST_WAIT_NS = 100 * 1000 * 1000
};

struct job {
    void (*task)(void *state);
    void *state;
};

static atomic_int tasks;
static atomic_int forks;
static THREAD_LOCAL bool is_under_guard;
static THREAD_LOCAL bool is_forking;

static void await_none(const atomic_int *count)
{
    const uint64_t deadline = *count ? runtime_now() + LONGEST_WAIT_NS : 0;
    while (*count && runtime_now() < deadline)
        sched_yield();
}

/* pthread_sigmask() would not block glibc's cancellation signal. */
static void set_signal_mask(int how, const sigset_t *mask, sigset_t *before)
{
    syscall(SYS_rt_sigprocmask, how, mask, before, _NSIG / 8);
}

static void run(void *state)
{
    const struct job *job = state;
    const int program_errno = errno;
    sigset_t held;
    sigset_t before;
    memset(&held, 0xff, sizeof held);
    /* A stack that overflows here must still reach the program's handler. */
    sigdelset(&held, SIGSEGV);
    sigdelset(&held, SIGSYS);
    set_signal_mask(SIG_BLOCK, &held, &before);
    is_under_guard = true;

    if (!is_forking)
        await_none(&forks);
    tasks++;
    job->task(job->state);
    tasks--;

    is_under_guard = false;
    set_signal_mask(SIG_SETMASK, &before, NULL);
    errno = program_errno;
}

void guarded(void (*task)(void *state), void *state)
{
    if (!is_under_guard)
        machine_preserve(run, &(struct job){task, state});
}

void guard_close(void)
{
    is_forking = true;
    forks++;
    await_none(&tasks);
}

void guard_reopen(bool in_child)
{
    is_forking = false;
    if (in_child)
        tasks = forks = 0;
    else
        forks--;
}
