/* What went wrong with a job's processes: kills, crashes and allocations that failed. */
#ifndef VIEWS_MEMORY_ENDINGS_H
#define VIEWS_MEMORY_ENDINGS_H

#include "base/number.h"
#include "store/store.h"

typedef VEC(process_id) process_list;

/* The name in reports, which is never changed; "" where the source does not tell. */
const char *ending_name(enum ending ending);

/* A few words for a row: "unclean", "exit 1"; nothing for a process that did well. */
struct label ending_label(const struct exit_info *exit_info);

/* Whether it ended uncleanly, or failed after an allocation had. */
bool ending_is_bad(const struct exit_info *exit_info);

/* Those processes, the likeliest cause first. Free the result. */
process_list endings_troubled(struct store *store);

/* What the buffers of one name and place hold together. */
struct holding {
    buffer_id buffer; /* the first of them */
    uint64_t bytes;
};

typedef VEC(struct holding) holding_list;

/* What was live when a process ended, the largest first. Free the result. */
holding_list endings_holdings(const struct model *model, process_id process);

#endif
