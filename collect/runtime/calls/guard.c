#include "collect/runtime/calls/guard.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>

#include "collect/runtime/calls/machine.h"
#include "collect/runtime/runtime.h"
#include "collect/runtime/signals.h"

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

static void run(void *state)
{
    const struct job *job = state;
    const int program_errno = errno;
    /* A stack that overflows here must still reach the program's handler. */
    const uint64_t open = UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGSYS - 1);
    const uint64_t before = signals_mask(SIG_BLOCK, ~open);
    is_under_guard = true;

    if (!is_forking)
        await_none(&forks);
    tasks++;
    job->task(job->state);
    tasks--;

    is_under_guard = false;
    signals_mask(SIG_SETMASK, before);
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
