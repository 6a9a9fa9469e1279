/* The logs in a folder, and what can be learned of each without importing it. */
#ifndef IMPORT_RECORDED_LOG_FOLDER_H
#define IMPORT_RECORDED_LOG_FOLDER_H

#include <time.h>

#include "collect/formats/log.h"
#include "store/model.h"

/* Times are on the wall clock. What a log does not say is 0 or NULL. */
struct log_file {
    char *path;
    struct timespec modified; /* when it was listed */
    struct timespec listed;   /* on the monotonic clock */
    bool has_stopped;

    char *host;            /* NULL if it does not begin as a log does */
    uint64_t clock_offset; /* this and the next three as LOG_PROCESS has them */
    uint64_t pid;
    uint64_t pid_space;
    uint64_t pid_start;
    uint64_t started;

    uint64_t task;
    uint64_t outer_task;
    uint64_t job;  /* a hash of the launcher's name for it */
    char *title;   /* the job's name for people */
    uint64_t rank; /* may be UNKNOWN */
    uint64_t size;
    char *chosen_ranks;
    bool only_launches; /* its task starts the run's ranks, so its own launcher's rank is void */

    /* As far as it has been read */
    uint64_t last;
    enum log_ending ending;
    uint64_t status;
};

typedef VEC(struct log_file) log_files;

/* The path of any one log, which the caller frees; or NULL. */
char *log_folder_any(const char *folder);

/* All the logs, empty ones too, with their first records read. */
log_files log_folder_list(const char *folder);

/* One such log. It takes over `path`. */
struct log_file log_file_describe(char *path);

enum log_extent {
    LOG_UNTIL_THREADS, /* the first records */
    LOG_UNTIL_SIZE,    /* on until MPI says the number of ranks, if ever */
    LOG_UNTIL_END
};

void log_file_read(struct log_file *file, enum log_extent extent);

/* From the state byte of a log's header. */
bool log_has_stopped(const char *header);

void log_file_free(struct log_file *file);
void log_files_free(log_files *files);

#endif
