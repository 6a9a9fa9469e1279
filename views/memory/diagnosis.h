/* How a job's processes ended, in words and as JSON. */
#ifndef VIEWS_MEMORY_DIAGNOSIS_H
#define VIEWS_MEMORY_DIAGNOSIS_H

#include "base/json_writer.h"
#include "store/store.h"

/* Appends one sentence per line; nothing if all processes ended normally. */
void diagnosis_append(struct store *store, bool utf8, struct bytes *out);

/* The same for one process, however it ended, with its RSS and at most `buffers` live buffers, if
 * not 0. */
void diagnosis_append_process(const struct model *model, process_id process, size_t buffers,
                              bool utf8, struct bytes *out);

/* Writes an array under `key`, with an object for each process that ended abnormally. */
void diagnosis_put_json(struct store *store, const char *key, struct json_writer *json);

#endif
