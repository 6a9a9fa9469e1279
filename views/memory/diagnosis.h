/* How a job's processes ended, in words and as JSON. */
#ifndef VIEWS_MEMORY_DIAGNOSIS_H
#define VIEWS_MEMORY_DIAGNOSIS_H

#include "store/store.h"

/* Appends a sentence a line; or nothing, if all went well. */
void diagnosis_append(struct store *store, bool utf8, struct bytes *out);

/* Appends the same of one process, whatever its ending, with at most `buffers` of its buffers. */
void diagnosis_append_process(const struct model *model, process_id process, size_t buffers,
                              bool utf8, struct bytes *out);

/* Appends a JSON array with an object for each troubled process. */
void diagnosis_append_json(struct store *store, struct bytes *out);

#endif
