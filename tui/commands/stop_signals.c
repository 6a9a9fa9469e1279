#include "tui/commands/stop_signals.h"

#include <signal.h>

#include "base/alloc.h"

static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction before[COUNT_OF(numbers)];

void stop_signals_catch(void (*handler)(int number))
{
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        sigaction(numbers[at], NULL, &before[at]);
        if (before[at].sa_handler != SIG_IGN)
            sigaction(numbers[at], &(struct sigaction){.sa_handler = handler}, NULL);
    }
}

void stop_signals_release(void)
{
    for (size_t at = 0; at < COUNT_OF(numbers); at++)
        sigaction(numbers[at], &before[at], NULL);
}
