/*
 * The runtime's handlers of signals. The program cannot see them: sigaction() and signal() give
 * back what it has set itself.
 */
#ifndef COLLECT_RUNTIME_SIGNALS_H
#define COLLECT_RUNTIME_SIGNALS_H

#include <signal.h>
#include <stdint.h>

/* A handler of either kind can be called with three arguments. */
typedef void (*signal_handler)(int number, siginfo_t *info, void *context);

/*
 * pthread_sigmask() with a bit for each signal from 1 on, which also blocks glibc's cancellation
 * signal. Returns the mask before.
 */
uint64_t signals_mask(int how, uint64_t mask);

/* Wherever a fatal signal has its default action, logs it before that action ends the process. */
void signals_catch_fatal(void);

/* From now on, `around` is called in place of each of the program's handlers, and calls it. */
void signals_wrap_handlers(void (*around)(signal_handler handler, int number, siginfo_t *info,
                                          void *context));

#endif
