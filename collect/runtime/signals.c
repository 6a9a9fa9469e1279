#include "collect/runtime/signals.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/runtime/next.h"
#include "collect/runtime/samples/sampler.h"

static _Atomic(signal_handler) handlers[NSIG];
static void (*wrapper)(signal_handler handler, int number, siginfo_t *info, void *context);
static bool catches_fatal;

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

static bool is_caught(int number)
{
    static const bool ends_programs[NSIG] = {
        [SIGABRT] = true, [SIGTERM] = true, [SIGINT] = true,  [SIGHUP] = true,
        [SIGQUIT] = true, [SIGPIPE] = true, [SIGALRM] = true, [SIGUSR1] = true,
        [SIGUSR2] = true, [SIGXCPU] = true, [SIGXFSZ] = true};
    return catches_fatal && (is_fault(number) || ends_programs[number]);
}

/* A fault happens again when this returns, so that a core file shows its true place. */
static void end_by_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    const int program_errno = errno;
    if (runtime_end_by_signal(number, !is_fault(number) && number != SIGABRT)) {
        NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (!is_fault(number) || info->si_code <= 0)
            raise(number);
    }
    errno = program_errno;
}

static void run_handler(int number, siginfo_t *info, void *context)
{
    wrapper(handlers[number], number, info, context);
}

/* Puts our handler in place of the program's action, if we have one for it. */
static bool substitute(int number, struct sigaction *action)
{
    if (action->sa_handler == SIG_DFL && is_caught(number)) {
        *action = (struct sigaction){.sa_sigaction = end_by_signal,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
        sampler_mask_signal(&action->sa_mask, true);
        return true;
    }
    if (!wrapper || action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN ||
        action->sa_sigaction == run_handler || action->sa_sigaction == end_by_signal)
        return false;
    handlers[number] = action->sa_sigaction;
    action->sa_sigaction = run_handler;
    return true;
}

static bool is_watched(int number)
{
    return number > 0 && number < NSIG && (wrapper || is_caught(number));
}

EXPORTED int sigaction(int number, const struct sigaction *restrict wanted,
                       struct sigaction *restrict before)
{
    const signal_handler former = is_watched(number) ? handlers[number] : NULL;
    struct sigaction action;
    if (wanted) {
        action = *wanted;
        if (is_watched(number))
            substitute(number, &action);
        /* The program's signal stack may have no room for a second signal. */
        if (action.sa_flags & SA_ONSTACK)
            sampler_mask_signal(&action.sa_mask, true);
    }
    const int result = NEXT(sigaction)(number, wanted ? &action : NULL, before);
    if (result != 0 || !before)
        return result;
    sampler_mask_signal(&before->sa_mask, false);
    if (before->sa_sigaction == run_handler)
        before->sa_sigaction = former;
    else if (before->sa_sigaction == end_by_signal)
        *before = (struct sigaction){.sa_handler = SIG_DFL};
    return 0;
}

uint64_t signals_mask(int how, uint64_t mask)
{
    uint64_t before = 0;
    syscall(SYS_rt_sigprocmask, how, &mask, &before, sizeof mask);
    return before;
}

static void substitute_installed(int number)
{
    struct sigaction action;
    if (is_watched(number) && NEXT(sigaction)(number, NULL, &action) == 0 &&
        substitute(number, &action))
        NEXT(sigaction)(number, &action, NULL);
}

/* The C library's other ways to set a handler do not pass through the wrapper above. */
static sighandler_t install(sighandler_t (*installer)(int, sighandler_t), int number,
                            sighandler_t wanted)
{
    struct sigaction before;
    if (!is_watched(number) || sigaction(number, NULL, &before) != 0)
        return installer(number, wanted);
    sigset_t only;
    sigset_t mask;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_BLOCK, &only, &mask);
    const bool failed = installer(number, wanted) == SIG_ERR;
    substitute_installed(number);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return failed ? SIG_ERR : before.sa_handler;
}

EXPORTED sighandler_t signal(int number, sighandler_t wanted)
{
    return install(NEXT(signal), number, wanted);
}

/* This is signal() in a program that was compiled for strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t wanted) /* NOLINT */
{
    return install(NEXT(__sysv_signal), number, wanted);
}

static void substitute_all(void)
{
    for (int number = 1; number < NSIG; number++)
        substitute_installed(number);
}

void signals_catch_fatal(void)
{
    catches_fatal = true;
    substitute_all();
}

void signals_wrap_handlers(void (*around)(signal_handler handler, int number, siginfo_t *info,
                                          void *context))
{
    wrapper = around;
    substitute_all();
}
