/* Each thread's time on a processor and in the queue for one, and the cores that it may use. */
#ifndef COLLECT_RUNTIME_USAGE_PROCESSORS_H
#define COLLECT_RUNTIME_USAGE_PROCESSORS_H

#include "collect/runtime/usage/usage.h"

/* On the thread itself, inside the runtime. */
void processors_begin_thread(struct thread *thread);
void processors_end_thread(void);

/* For usage.c */
void processors_report(enum checkpoint kind);
void processors_forget(void);

#endif
