/* The runtime's one thread. It samples the RSS, takes checkpoints and writes the log. */
#ifndef COLLECT_RUNTIME_LOG_WRITER_H
#define COLLECT_RUNTIME_LOG_WRITER_H

#include <stdbool.h>

/* If no thread can be started, it logs a warning. */
void writer_start(void);

/* Ends the thread, and waits until the kernel no longer counts it. False if there was none. */
bool writer_stop(void);

/* A block this large may be what the job is killed for, so it is worth a hurried write. */
enum {
    LARGE_BLOCK = 1 << 20
};

/* Asks for a write now, since the process may soon be killed. It does not wait for that. */
void writer_hurry(void);

/* Asks for sample_log_collect(), likewise. A signal handler may call it. */
void writer_request_collection(void);

/*
 * Call it after adding to the main queue, with none of the runtime's locks but a thread's guard.
 * It waits only if a log without a limit outruns the file system, or there is no writer thread.
 */
void writer_note_backlog(void);

/* Takes a checkpoint and writes everything, on the calling thread. It is for the process's end. */
void writer_flush(void);

/* The same on the writer thread, for a signal handler. False if that has not finished in 2 s. */
bool writer_await_flush(void);

/* In the child of a fork, which has no such thread. */
void writer_forget(void);

#endif
