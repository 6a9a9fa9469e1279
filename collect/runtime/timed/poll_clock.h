/*
 * The time for polls, which take less than two calls of clock_gettime(). Between real readings a
 * few microseconds apart, it extrapolates from the processor's cycle counter. So a counter that
 * drifts, or differs between cores, can be wrong by no more than that.
 */
#ifndef COLLECT_RUNTIME_TIMED_POLL_CLOCK_H
#define COLLECT_RUNTIME_TIMED_POLL_CLOCK_H

#include "collect/runtime/runtime.h"

/* Like thread_time(). */
uint64_t poll_clock_time(struct thread *thread);

#endif
