/* The runtime's one thread. It logs the resident size and flushes the other threads' buffers. */
#ifndef COLLECT_RUNTIME_LOG_WRITER_H
#define COLLECT_RUNTIME_LOG_WRITER_H

#include <stdbool.h>

/* If no thread can be started, it logs a warning. */
void writer_start(void);

/* Ends the thread, and waits until the kernel no longer counts it. False if there was none. */
bool writer_stop(void);

/* Logs the resident size now. */
void sampler_measure(void);

/*
 * Whether a thread may flush ahead of the next tick. A large block may be what the job is killed
 * for, so it should not wait; but a loop of them must not become a loop of writes.
 */
bool sampler_allows_early_flush(void);

/* In the child of a fork, which has no such thread. */
void sampler_forget(void);

#endif
