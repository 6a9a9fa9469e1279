/* The last allocation that a device refused a process, and what its memory held then. */
#ifndef VIEWS_MEMORY_OUT_OF_MEMORY_H
#define VIEWS_MEMORY_OUT_OF_MEMORY_H

#include "base/json_writer.h"
#include "store/store.h"

/* Any number may be UNKNOWN. */
struct refusal {
    space_id space; /* 0 if there was none */
    uint64_t size;
    track_id track;
    position at;
    struct code_location where;
    uint64_t allocated;
    uint64_t reserved;
    uint64_t capacity;
};

/* The first process that had one, or 0. */
process_id refusal_first_process(struct store *store);

struct refusal refusal_of(struct store *store, process_id process);

/* Appends one sentence per line, on the first process with a refusal, if there is one. */
void refusal_append(struct store *store, bool utf8, struct bytes *out);

/* Writes an array under `key`, with an object for each process that had one. */
void refusal_put_json(struct store *store, const char *key, struct json_writer *json);

#endif
