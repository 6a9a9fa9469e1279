/*
 * Logs the running totals of files and processors. Those that have changed go to the head while it
 * has room. Then they go to the tail, and the checkpoints repeat them.
 */
#ifndef COLLECT_RUNTIME_USAGE_USAGE_H
#define COLLECT_RUNTIME_USAGE_USAGE_H

#include "collect/formats/usage_log.h"
#include "collect/runtime/runtime.h"

/* For the writer. Logs what has changed, if that is due or `always`. */
void usage_sample(bool always);
void usage_checkpoint(enum checkpoint kind);

/* In the child of a fork. */
void usage_forget(void);

/* For files.c and processors.c */

/* How much of one set of totals is in the log. */
struct tally {
    uint64_t reported;
    bool is_only_in_tail;
};

/* Whether to call usage_put() for these totals now. `progress` grows with any of them. */
bool tally_is_due(struct tally *tally, uint64_t progress, enum checkpoint kind);

void usage_put(enum usage_log_kind kind, struct log_record record);

#endif
