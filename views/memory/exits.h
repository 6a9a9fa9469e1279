/* What went wrong with a job's processes: kills, crashes and allocations that failed. */
#ifndef VIEWS_MEMORY_EXITS_H
#define VIEWS_MEMORY_EXITS_H

#include "base/number.h"
#include "store/store.h"

typedef VEC(process_id) process_list;

/* The name in reports, which is never changed; "" where the source does not tell. */
const char *ending_name(enum ending ending);

/* A few words for a row: "unclean", "exit 1"; nothing for a process that did well. */
struct label ending_label(const struct exit_info *exit_info);

/* Whether it ended uncleanly, or failed after an allocation had. */
bool exit_is_abnormal(const struct exit_info *exit_info);

/* Those processes, the likeliest cause first. Free the result. */
process_list exits_list_abnormal(struct store *store);

/* What the buffers of one name and place hold together. */
struct live_buffer {
    buffer_id buffer; /* the first of them */
    uint64_t bytes;
};

typedef VEC(struct live_buffer) live_buffer_list;

/* What was live when a process ended, the largest first. Free the result. */
live_buffer_list exits_live_buffers(const struct model *model, process_id process);

#endif
