/* How a job's processes ended, in words and as JSON. */
#ifndef VIEWS_MEMORY_DIAGNOSIS_H
#define VIEWS_MEMORY_DIAGNOSIS_H

#include "base/json_writer.h"
#include "store/store.h"
#include "views/memory/exits.h"

/* Appends one sentence per line; nothing if all processes ended normally. */
void diagnosis_append(struct store *store, bool utf8, struct bytes *out);

/* The same for one process, however it ended, with its RSS and at most `buffers` live buffers, if
 * not 0. */
void diagnosis_append_process(const struct model *model, process_id process, size_t buffers,
                              bool utf8, struct bytes *out);

/* "main › solve › MPI_Wait (solve.c:40)" */
void diagnosis_append_location(const struct model *model, struct code_location seen, bool utf8,
                               struct bytes *out);

/* Appends a line that names at most `most` of them, and frees the list. */
void diagnosis_append_buffers(const struct model *model, live_buffer_list *list, size_t most,
                              struct bytes *out);

/* Writes the names of a stack as an array under `key`, the outermost first. */
void diagnosis_put_stack(const struct model *model, context_id context, const char *key,
                         struct json_writer *json);

/* Writes an array under `key`, with an object for each process that ended abnormally. */
void diagnosis_put_json(struct store *store, const char *key, struct json_writer *json);

#endif
