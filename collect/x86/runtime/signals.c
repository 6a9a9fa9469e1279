/* Wraps each of the program's signal handlers, to give it a stream of its own. */
#include "collect/x86/runtime/signals.h"

#include <signal.h>

#include "collect/runtime/mode.h"
#include "collect/runtime/next.h"
#include "collect/x86/runtime/streams.h"

/* A handler of either kind can be called with three arguments. */
typedef void (*handler)(int number, siginfo_t *info, void *context);

static _Atomic(handler) handlers[NSIG];
static bool wrapping;

static void run_handler(int number, siginfo_t *info, void *context)
{
    struct stream *interrupted = streams_enter_handler();
    handlers[number](number, info, context);
    streams_leave_handler(interrupted);
}

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
           action->sa_sigaction != run_handler;
}

EXPORTED int sigaction(int number, const struct sigaction *restrict wanted,
                       struct sigaction *restrict before)
{
    if (!wrapping || number <= 0 || number >= NSIG)
        return NEXT(sigaction)(number, wanted, before);
    const handler former = handlers[number];
    struct sigaction wrapped;
    if (wanted && is_function(wanted)) {
        handlers[number] = wanted->sa_sigaction;
        wrapped = *wanted;
        wrapped.sa_sigaction = run_handler;
        wanted = &wrapped;
    }
    const int result = NEXT(sigaction)(number, wanted, before);
    if (result == 0 && before && before->sa_sigaction == run_handler)
        before->sa_sigaction = former;
    return result;
}

static void wrap_installed(int number)
{
    struct sigaction action;
    if (NEXT(sigaction)(number, NULL, &action) == 0 && is_function(&action))
        sigaction(number, &action, NULL);
}

/* The C library's other ways to set a handler do not pass through the wrapper above. */
static sighandler_t install(sighandler_t (*installer)(int, sighandler_t), int number,
                            sighandler_t wanted)
{
    struct sigaction before;
    if (!wrapping || sigaction(number, NULL, &before) != 0)
        return installer(number, wanted);
    sigset_t only;
    sigset_t mask;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_BLOCK, &only, &mask);
    const bool failed = installer(number, wanted) == SIG_ERR;
    wrap_installed(number);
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

void signals_wrap_handlers(void)
{
    wrapping = true;
    for (int number = 1; number < NSIG; number++)
        wrap_installed(number);
}
