/* Where a thread waits for time, a descriptor, a signal or a child. It gives no samples there. */
#include "collect/runtime/next.h"
#include "collect/runtime/timed/calls.h"

/* No function here has more arguments than these, and all are integers or pointers. */
#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f

typedef uintptr_t (*sleep_function)(PARAMETERS);

/* `shown` is the name in the log, which a fortified variant shares. */
#define SLEEP_AS(shown, symbol)                                                           \
    EXPORTED uintptr_t wrap_##symbol(PARAMETERS) __asm__(#symbol);                        \
    uintptr_t wrap_##symbol(PARAMETERS)                                                   \
    {                                                                                     \
        static const struct call_type type = {#shown, LOG_CALL_IO, HOLDS_NOTHING};        \
        const bool logged = call_begin(&type, STACK_MARK);                                \
        const uintptr_t result = ((sleep_function)NEXT_NAMED(#symbol))(a, b, c, d, e, f); \
        if (logged)                                                                       \
            call_end(STACK_MARK);                                                         \
        return result;                                                                    \
    }
#define SLEEP(symbol) SLEEP_AS(symbol, symbol)

SLEEP(sleep)
SLEEP(usleep)
SLEEP(nanosleep)
SLEEP(clock_nanosleep)
SLEEP(poll)
SLEEP_AS(poll, __poll_chk)
SLEEP(ppoll)
SLEEP_AS(ppoll, __ppoll_chk)
SLEEP(select)
SLEEP(pselect)
SLEEP(epoll_wait)
SLEEP(epoll_pwait)
SLEEP(pause)
SLEEP(sigsuspend)
SLEEP(sigwait)
SLEEP(sigwaitinfo)
SLEEP(sigtimedwait)
SLEEP_AS(waitpid, wait)
SLEEP(waitpid)
SLEEP(wait4)
