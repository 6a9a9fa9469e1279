/* Chrome Trace Event JSON, shared by chrome.c, which writes the tracks, and memory.c. */
#ifndef VIEWS_EXPORT_CHROME_CHROME_H
#define VIEWS_EXPORT_CHROME_CHROME_H

#include "base/json_writer.h"
#include "views/export/export.h"

/* A pid is a process's id in the store, and a tid a track's. */
struct chrome_writer {
    struct export_job *job;
    const struct model *model;
    struct json_writer *json;
    uint64_t last_id; /* of a flow or an async span */
    struct bytes name;
};

/* Writes an event up to its name. The caller adds any other members, and ends the object. */
void chrome_begin_event(struct chrome_writer *writer, char phase, track_id track, position at,
                        const char *name);

/* memory.c: writes the blocks of every chosen process, and a counter for each of its spaces. */
void chrome_write_memory(struct chrome_writer *writer);

#endif
