/*
 * Samples the stacks of the program's threads. Each has a timer on its own processor clock, so one
 * that is blocked gets no signal. The signal is the one with which glibc carries setuid() to every
 * thread. glibc lets no program block it, wait for it or handle it, and debuggers pass it on.
 */
#ifndef COLLECT_RUNTIME_SAMPLES_SAMPLER_H
#define COLLECT_RUNTIME_SAMPLES_SAMPLER_H

#include <signal.h>

#include "collect/runtime/runtime.h"

/* For the calling thread. It has no effect before the process has started a second thread. */
void sampler_begin_thread(const struct thread *thread);
void sampler_end_thread(void);

/* In the child of a fork. Its samples wait in memory until it has a log. */
void sampler_restart(void);

/* Whether the calling thread has more than a few that are waiting. */
bool sampler_has_samples(void);

/* Adds the signal to a mask or removes it, which sigaddset() and sigdelset() refuse to do. */
void sampler_mask_signal(sigset_t *mask, bool blocked);

#endif
