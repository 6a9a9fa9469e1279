/* How a job's processes ended, in words and as JSON. */
#ifndef VIEWS_MEMORY_DIAGNOSIS_H
#define VIEWS_MEMORY_DIAGNOSIS_H

#include "base/json_writer.h"
#include "store/store.h"

/* Appends a sentence a line; or nothing, if all went well. */
void diagnosis_append(struct store *store, bool utf8, struct bytes *out);

/* Appends the same of one process, whatever its ending, with at most `buffers` of its buffers. */
void diagnosis_append_process(const struct model *model, process_id process, size_t buffers,
                              bool utf8, struct bytes *out);

/* Writes an array under `key`, with an object for each process that ended abnormally. */
void diagnosis_put_json(struct store *store, const char *key, struct json_writer *json);

#endif
