/* The first records of a log: pid, host, job, rank, command line and memory limit. */
#ifndef COLLECT_RUNTIME_LOG_IDENTITY_H
#define COLLECT_RUNTIME_LOG_IDENTITY_H

#include <stdbool.h>

/* Creates the log in `folder`, and writes host, command, rank and memory limit to it. */
bool identity_open_log(const char *folder, bool forked);

#endif
