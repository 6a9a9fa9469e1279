/* Abnormal exits of a job's processes: kills (such as OOM), crashes and failed allocations. */
#ifndef VIEWS_MEMORY_EXITS_H
#define VIEWS_MEMORY_EXITS_H

#include "base/number.h"
#include "store/store.h"

typedef VEC(process_id) process_list;

/* The name in reports, which never changes; "" if the source does not record it. */
const char *ending_name(enum ending ending);

/* A few words for a row: "unclean", "exit 1"; empty after a normal exit. */
struct label ending_label(const struct exit_info *exit_info);

/* Whether it was killed or crashed, or exited with an error after a failed allocation. */
bool exit_is_abnormal(const struct process *process);

/* Whether it died without a word, as of SIGKILL. */
bool exit_is_silent(const struct exit_info *exit_info);

/* The status of its exit or the code of its abort; or UNKNOWN. */
uint64_t exit_status_of(const struct exit_info *exit_info);

/*
 * By process, the time from the end of its log to its death, or UNKNOWN twice. An idle process logs
 * once a second, so one that was killed is taken to have lived as long as the others that were
 * killed about then. Free the result.
 */
struct interval *exits_find_ends(struct store *store);

/* How long all ranks had been stuck in MPI calls at their ends, in ns; 0 unless that is long. */
uint64_t exits_time_in_deadlock(const struct model *model);

/*
 * The processes that exited abnormally, the likeliest cause first. With them is a rank that exited
 * with an error before they were killed. Free the result.
 */
process_list exits_list_abnormal(struct store *store);

/* The live bytes of all buffers with one name and place. */
struct live_buffer {
    buffer_id buffer; /* the first of them */
    uint64_t bytes;
};

typedef VEC(struct live_buffer) live_buffer_list;

/* What was live when a process ended, the largest first. Free the result. */
live_buffer_list exits_live_buffers(const struct model *model, process_id process);

/* The same for a space at a time. */
live_buffer_list exits_buffers_at(struct store *store, space_id space, position at);

#endif
