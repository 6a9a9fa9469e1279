/* What went wrong with a job's processes: kills, crashes and allocations that failed. */
#ifndef VIEWS_MEMORY_ENDINGS_H
#define VIEWS_MEMORY_ENDINGS_H

#include "base/bytes.h"
#include "base/number.h"
#include "store/store.h"

typedef VEC(process_id) process_list;

/* The name in reports, which is never changed; "" where the source does not tell. */
const char *ending_name(enum ending ending);

/* A few words for a row: "killed", "exit 1"; nothing for a process that did well. */
struct label ending_label(const struct fate *fate);

/* Whether it ended uncleanly, or failed after an allocation had. */
bool ending_is_bad(const struct fate *fate);

/* Those processes, the likeliest cause first. Free the result. */
process_list endings_troubled(struct store *store);

/* Appends the diagnosis, a sentence a line; or nothing, if all went well. */
void endings_append_diagnosis(struct store *store, bool utf8, struct bytes *out);

/* Appends the same of one process, whatever its ending, with at most `buffers` of its buffers. */
void endings_append_process(const struct model *model, process_id process, size_t buffers,
                            bool utf8, struct bytes *out);

/* Appends a JSON array with an object for each troubled process. */
void endings_append_json(struct store *store, struct bytes *out);

#endif
