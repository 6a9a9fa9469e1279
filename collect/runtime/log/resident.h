/* Samples of the process's resident set size (RSS), without the runtime's own memory. */
#ifndef COLLECT_RUNTIME_LOG_RESIDENT_H
#define COLLECT_RUNTIME_LOG_RESIDENT_H

#include "collect/runtime/log/checkpoint.h"

struct resident_sample {
    bool has_grown;        /* past its highest sample, by enough to matter to the OOM killer */
    bool only_writer_left; /* the program's threads have all left through pthread_exit() */
};

/* Reads the RSS, and logs it if it has changed, if a second has passed, or `always`. */
struct resident_sample resident_sample(bool always);

void resident_checkpoint(enum checkpoint kind);

/* In the child of a fork. */
void resident_forget(void);

#endif
