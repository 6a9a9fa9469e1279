/* The start of the program's threads. */
#ifndef COLLECT_RUNTIME_THREADS_H
#define COLLECT_RUNTIME_THREADS_H

#include "collect/log/log.h"

/* What the calling thread was started for. */
enum log_thread_role threads_own_role(void);

/* Sets the role of the threads that the calling one starts from now on, and returns the last. */
enum log_thread_role threads_start_as(enum log_thread_role role);

#endif
