/*
 * The part of the log's limit that is for a mode's own records. As it goes, they give way in turn:
 *
 *   detail      single events, and a stream for each thread that comes and goes
 *   repetition  totals that are logged during the run, and not only at its end
 *   structure   new contexts, which may also take what the messages have left of their budget
 *
 * Whatever must be logged by the end is paid for as it arises.
 */
#ifndef COLLECT_RUNTIME_MODE_BUDGET_H
#define COLLECT_RUNTIME_MODE_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

void mode_budget_spend(uint64_t bytes);

/* Once either is false, it stays so. */
bool mode_budget_has_detail(void);
bool mode_budget_has_structure(void);

/* How long to wait before repeating totals of that size, after `elapsed`; UINT64_MAX / 2 for ever.
 */
uint64_t mode_budget_interval(uint64_t size, uint64_t elapsed);

/* For a mode's `merges_threads`. */
bool mode_budget_merges_threads(void);

/* In the child of a fork. */
void mode_budget_forget(void);

/* What a thread's stream takes beside the mode's records: its start, its end and chunk headers. */
enum {
    MODE_BUDGET_STREAM = 128
};

#endif
