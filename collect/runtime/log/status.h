/* Writes the process's status; see collect/formats/status_log.h. */
#ifndef COLLECT_RUNTIME_LOG_STATUS_H
#define COLLECT_RUNTIME_LOG_STATUS_H

#include "collect/formats/status_log.h"

/* Remembers a record of the process's stream, if the status repeats that kind. */
void status_keep(const struct log_record *record);

/* For the writer. A new status, as a sealed chunk; or nothing, unless it is due or `always`. */
struct slice status_take(bool always);

/* In the child of a fork. */
void status_forget(void);

#endif
