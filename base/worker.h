/*
 * A thread that takes one task at a time off its owner. The program has a fixed number to give out.
 * Every function here takes a NULL worker, whose tasks its owner does at once, so that callers have
 * one path whatever that number is.
 */
#ifndef BASE_WORKER_H
#define BASE_WORKER_H

struct worker;

typedef void (*worker_task)(void *subject);

/* The processors that this process may run on. */
unsigned workers_processor_count(void);

/* Sets how many workers there may be at once, from 0. Call it while there are none. */
void workers_allow(unsigned count);

/* NULL if none is to be had. Signals never go to a worker. */
struct worker *worker_hire(void);

/* Waits for the last task, and starts this one. `subject` is the worker's until the next wait. */
void worker_give(struct worker *worker, worker_task task, void *subject);

void worker_wait(struct worker *worker);

/* Waits, and ends the thread. */
void worker_dismiss(struct worker *worker);

#endif
