#include "collect/runtime/samples/sampler.h"

#include <errno.h>

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/vec.h"
#include "collect/runtime/log/budget.h"
#include "collect/runtime/mode.h"
#include "collect/runtime/samples/sample_log.h"
#include "collect/runtime/samples/system_calls.h"
#include "collect/runtime/samples/walk.h"
#include "collect/runtime/signals.h"
#include "collect/runtime/stacks/modules.h"
#include "collect/runtime/stacks/python.h"
#include "collect/runtime/stacks/signal_stack.h"
#include "collect/runtime/timed/io.h"

enum {
    SAMPLE_SIGNAL = 33, /* SIGSETXID */
    SECOND_NS = 1000 * 1000 * 1000,
    STEPS_TO_THE_CLOCK = 3, /* from the caller of clock_gettime() into the vDSO */
    FEW_SAMPLES = 4
};

/* What one thread samples with. It passes to a later thread, and is never freed. */
struct sampler {
    struct sample_ring ring;
    struct walker walker;
    char *signal_stack;
    int timer;
    uint64_t period;
    uint64_t processor_time; /* at the last signal, as is the next */
    long sleeps;
    uint64_t taken;
};

/* As the kernel has it. glibc's sigaction() refuses the signal. */
struct kernel_action {
    signal_handler handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static THREAD_LOCAL struct sampler *own;
static signal_handler glibc_handler;
static uint64_t first_period;
static struct address_range vdso;

void sampler_mask_signal(sigset_t *mask, bool blocked)
{
    const uint64_t bit = UINT64_C(1) << (SAMPLE_SIGNAL - 1);
    uint64_t first;
    memcpy(&first, mask, sizeof first);
    first = blocked ? first | bit : first & ~bit;
    memcpy(mask, &first, sizeof first);
}

static struct timespec timespec_of(uint64_t time)
{
    return (struct timespec){(time_t)(time / SECOND_NS), (long)(time % SECOND_NS)};
}

/* The first signal comes at a random time, so that threads with short lives get their share. */
static void set_period(struct sampler *sampler)
{
    const uint64_t period = first_period
                            << (budget_sample_halvings() + sample_ring_halvings(&sampler->ring));
    if (period == sampler->period)
        return;
    const uint64_t first = sampler->period ? period : hash_word(0, runtime_now()) % period + 1;
    sampler->period = period;
    syscall(SYS_timer_settime, sampler->timer, 0,
            &(struct itimerspec){timespec_of(period), timespec_of(first)}, NULL);
}

/* Begins a sample with what the thread has used since the last. */
static struct sample measure(struct sampler *sampler)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    const uint64_t time = (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND_NS +
                          (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
    const struct sample sample = {.time = runtime_now(),
                                  .processor_time = time - sampler->processor_time,
                                  .flags =
                                      usage.ru_nvcsw != sampler->sleeps ? LOG_SAMPLE_SLEPT : 0};
    sampler->processor_time = time;
    sampler->sleeps = usage.ru_nvcsw;
    return sample;
}

/* Between two polls, the thread runs the code that makes them. */
static const struct open_call *innermost_call(const struct thread *thread)
{
    static const struct open_call none = {.content = HOLDS_PROGRAM_CODE};
    const size_t count = thread ? thread->call_count : 0;
    const size_t paused = count && thread->polled_until;
    return count > paused ? &thread->calls[count - paused - 1] : &none;
}

/* False in the recorder's own work. What it passes on, as to the allocator, is the program's. */
static bool take_stack(struct sampler *sampler, const ucontext_t *context,
                       const struct open_call *call, struct sample *sample)
{
    const uintptr_t code = walk_interrupted_code(context);
    if (range_holds(modules_own_range(), code) || (runtime_thread && runtime_thread->unwinding))
        return false;
    const size_t depth = walk_interrupted_stack(&sampler->walker, context, call);
    if (range_holds(vdso, code) && sampler->walker.first_own_step <= STEPS_TO_THE_CLOCK)
        return false;
    sample->depth = (uint8_t)python_splice(sampler->walker.frames,
                                           io_name_formatting(sampler->walker.frames, depth));
    return true;
}

static void take_sample(struct sampler *sampler, const ucontext_t *context)
{
    struct sample sample = measure(sampler);
    const struct open_call *call = innermost_call(runtime_thread);
    set_period(sampler);
    /* A worker that spins between regions does no work. */
    if (runtime_thread && call->content == HOLDS_PROGRAM_CODE &&
        (call->frame || runtime_thread->role == LOG_THREAD_OWN))
        runtime_thread->working += sample.processor_time;
    if (call->content != HOLDS_PROGRAM_CODE || !budget_left(BUDGET_SAMPLES))
        return;
    if (runtime_mode->own_stacks)
        call = innermost_call(NULL);
    sample.within = call->frame;
    if (!take_stack(sampler, context, call, &sample))
        sample.flags |= LOG_SAMPLE_IN_RUNTIME;
    else if (runtime_mode->present_scope)
        sample.within = runtime_mode->present_scope();
    sample_ring_add(&sampler->ring, sample, sampler->walker.frames);
    sampler->taken++;
}

static void handle_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER) {
        glibc_handler(number, info, context);
        return;
    }
    const int program_errno = errno;
    system_call_repair(context);
    if (own)
        take_sample(own, context);
    errno = program_errno;
}

/* glibc installs its handler once, at the latest as it starts its first thread. */
static bool take_over_signal(void)
{
    struct kernel_action action = {0};
    syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, NULL, &action, sizeof action.mask);
    if (action.handler == handle_signal || !(action.flags & SA_SIGINFO))
        return action.handler == handle_signal;
    glibc_handler = action.handler;
    action.handler = handle_signal;
    action.flags |= SA_ONSTACK | SA_RESTART;
    action.mask = UINT64_MAX;
    return syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, &action, NULL, sizeof action.mask) == 0;
}

static void start_timer(struct sampler *sampler)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer) != 0)
        sampler->timer = -1;
    sampler->period = sampler->taken = 0;
    measure(sampler);
    own = sampler;
    set_period(sampler);
}

/* Looks up all that a signal handler cannot. False if no samples are wanted. */
static bool prepare(void)
{
    static lock preparing;
    if (first_period)
        return true;
    const char *setting = getenv(LOG_SAMPLE_RATE_VARIABLE);
    const uint64_t rate = setting ? strtoull(setting, NULL, 10) : LOG_DEFAULT_SAMPLE_RATE;
    if (!rate || runtime_mode->totals_only)
        return false;
    vdso = modules_range_of(getauxval(AT_SYSINFO_EHDR));
    modules_own_range();
    sample_log_collect();
    lock_take(&preparing);
    if (take_over_signal())
        first_period = MAX(SECOND_NS / rate, 1);
    lock_release(&preparing);
    return first_period != 0;
}

void sampler_begin_thread(const struct thread *thread)
{
    if (own) {
        own->ring.stream = thread->stream;
        return;
    }
    if (thread->role == LOG_THREAD_HELPER || !prepare())
        return;
    struct sampler *sampler = (struct sampler *)sample_ring_take(thread->stream, sizeof *sampler);
    if (sampler && !sampler->signal_stack)
        sampler->signal_stack = pages_reserve(SIGNAL_STACK_SIZE);
    if (sampler && sampler->signal_stack && signal_stack_provide(sampler->signal_stack))
        start_timer(sampler);
}

void sampler_end_thread(void)
{
    struct sampler *sampler = own;
    if (!sampler)
        return;
    syscall(SYS_timer_delete, sampler->timer);
    own = NULL;
    if (signal_stack_provide(NULL))
        sampler->ring.is_taken = false;
}

void sampler_restart(void)
{
    sample_log_forget(own ? &own->ring : NULL);
    budget_set_limit(budget_limit);
    if (own)
        start_timer(own);
}

bool sampler_has_samples(void)
{
    return own && own->taken > FEW_SAMPLES;
}
