/*
 * Tells apart the runs that share a folder: steps, requeues, the elements of an array, and reruns.
 * A run is the tasks of one launch. Scripts and launchers that were recorded around it go with it.
 */
#ifndef IMPORT_RECORDED_LOG_RUNS_H
#define IMPORT_RECORDED_LOG_RUNS_H

#include "import/recorded/log/folder.h"

struct log_run {
    VEC(struct log_file *) files;
    uint64_t started;
    size_t task_count;
    uint64_t number; /* from 1, by their starts; 0 if it only launches other runs */
    bool is_shown;
    bool has_the_ranks; /* of the runs that are shown, one has */
};

struct log_runs {
    VEC(struct log_run) all; /* by their starts */
    uint64_t count;          /* of those with a number */
};

/* Groups `files`, and marks the run with the number `wanted` as shown; or for 0 the latest. */
struct log_runs log_runs_find(log_files *files, uint64_t wanted);

void log_runs_free(struct log_runs *runs);

uint64_t log_runs_count(const char *folder);

#endif
