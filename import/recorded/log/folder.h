/* The logs in a folder. */
#ifndef IMPORT_RECORDED_LOG_FOLDER_H
#define IMPORT_RECORDED_LOG_FOLDER_H

#include "store/model.h"

/* A log, and what its first records say. */
struct log_file {
    char *path;
    char *host;            /* NULL if it does not begin as a log does */
    uint64_t clock_offset; /* as LOG_PROCESS has it */
    uint64_t started;      /* on the wall clock */
    uint64_t job;          /* a hash of its name; 0 if it has none */
    uint64_t rank;         /* as its launcher says; may be UNKNOWN */
};

typedef VEC(struct log_file) log_files;

/* The path of any one log, which the caller frees; or NULL. */
char *log_folder_any(const char *folder);

/*
 * The logs by rank. A job script that is run again writes to the same folder, so those of all jobs
 * but the latest are left out, and counted in `*earlier`.
 */
log_files log_folder_list(const char *folder, size_t *earlier);

void log_files_free(log_files *files);

#endif
