#include "base/signal_name.h"

#include <inttypes.h>
#include <signal.h>

#include "base/alloc.h"

#define NAME(signal) [signal] = #signal

/* sigabbrev_np() needs glibc 2.32. */
static const char *const names[] = {
    NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),  NAME(SIGTRAP),   NAME(SIGABRT),
    NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1), NAME(SIGSEGV),   NAME(SIGUSR2),
    NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM), NAME(SIGXCPU), NAME(SIGVTALRM), NAME(SIGXFSZ),
    NAME(SIGPROF), NAME(SIGIO),   NAME(SIGPWR),  NAME(SIGSYS),
};

struct label signal_name(uint64_t number)
{
    return number < COUNT_OF(names) && names[number] ? label_printf("%s", names[number])
                                                     : label_printf("signal %" PRIu64, number);
}

bool signal_is_request(uint64_t number)
{
    return number == SIGTERM || number == SIGKILL || number == SIGINT || number == SIGHUP ||
           number == SIGQUIT || number == SIGUSR1 || number == SIGUSR2;
}
