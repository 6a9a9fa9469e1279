/* Makes a store from traces. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include <stddef.h>

#include "base/error.h"
#include "base/progress.h"
#include "store/writer.h"

/* Only `paths` and `path_count` must be set. */
struct import_request {
    const char *const *paths; /* files, archive folders, or "-" */
    size_t path_count;
    const char *format; /* a name, to override recognition */
    const char *executable;
    const char *title; /* of the store, instead of the first path */
    const char *io_map;
    const struct cache_request *caches; /* to simulate while replaying a skeleton */
    uint64_t run;                       /* of a folder of logs, from 1; 0 for the latest */
    bool align_start;
    bool only_status;  /* of logs, read only what each process is doing now */
    uint64_t jobs;     /* the most threads to use; 0 for the default */
    const char *stamp; /* kept in the overview */
    progress_function progress;
    void (*rank)(struct store_writer *writer); /* adds the rankings to a finished store */
};

/*
 * Imports the traces into a new store at `store_path`. Of several traces, one that cannot be read
 * is left out with a warning in the store. On failure nothing is left behind or changed.
 */
bool import_traces(const struct import_request *request, const char *store_path, bool replace,
                   struct error *error);

#endif
