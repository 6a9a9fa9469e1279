/*
 * The process's log file. It is written with pwrite() and not mapped, because a mapped file ends
 * the program with SIGBUS when the disk or the quota is full.
 */
#ifndef COLLECT_RUNTIME_LOG_FILE_H
#define COLLECT_RUNTIME_LOG_FILE_H

#include "collect/formats/log.h"
#include "collect/runtime/system.h"

/* Guards the file and the list of threads. */
extern lock file_lock;

/* Creates a log in `folder`, whose name starts with `stem`. On failure it says why, aloud. */
bool file_create(const char *folder, const char *stem);

/* Whether records still reach the disk. */
bool file_is_writing(void);

/* Appends a chunk, whose content the caller has put together. Hold the lock. */
void file_write_chunk(uint32_t stream, struct slice records);

/* Writes a record of the process's stream at once, with the present time. It takes the lock. */
void process_log(struct log_record record);

/* In the child of a fork: lets go of the parent's log. */
void file_forget(void);

#endif
