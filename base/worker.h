/*
 * A worker takes one task at a time off its owner. All workers share a few threads, and an owner
 * that waits does tasks too, so any number of stages spread over the processors that there are.
 * Every function here takes a NULL worker, whose tasks its owner does at once, so that callers have
 * one path whatever their number is.
 */
#ifndef BASE_WORKER_H
#define BASE_WORKER_H

struct worker;

typedef void (*worker_task)(void *subject);

/* The processors that this process may run on. */
unsigned workers_processor_count(void);

/* Ends the threads, and sets how many may be started, from 0. Call it while there is no worker. */
void workers_allow(unsigned threads);

/* NULL unless threads are allowed. Signals never go to those. */
struct worker *worker_hire(void);

/* Waits for the last task, and queues this one. `subject` is the worker's until the next wait. */
void worker_give(struct worker *worker, worker_task task, void *subject);

void worker_wait(struct worker *worker);

/* Waits, and releases the worker. */
void worker_dismiss(struct worker *worker);

#endif
