/*
 * The process's log file. It is written with pwrite() and not mapped, because a mapped file ends
 * the program with SIGBUS when the disk or the quota is full. One thread writes at a time.
 */
#ifndef COLLECT_RUNTIME_LOG_FILE_H
#define COLLECT_RUNTIME_LOG_FILE_H

#include <stdatomic.h>

#include "base/slice.h"

/*
 * Creates a log in `folder`, whose name starts with `stem`, and sets its budgets. The job's
 * `ranks` share the free space. On failure it prints why.
 */
bool file_create(const char *folder, const char *stem, uint64_t ranks);

extern atomic_bool *file_writing_flag;

/* Whether records still reach the disk. */
static inline bool file_is_writing(void)
{
    return atomic_load_explicit(file_writing_flag, memory_order_relaxed);
}

uint64_t file_size(void);
void file_append(struct slice chunks);

/* Adds to the tail's present slot. The first call adds the tail's area to the file. */
void file_append_to_tail(struct slice chunks);

/* The bytes in that slot. */
size_t file_tail_length(void);

/* Begins to overwrite the other slot, with what has happened since `time`. */
void file_switch_slots(uint64_t time);

/* Call it once, after the first chunk. */
void file_add_status_area(void);

/* Overwrites the older status. */
void file_write_status(struct slice chunk);

/* Ends the log for good, and prints a warning with that errno. Any thread may call it. */
void file_stop(int cause);

/* In the child of a fork: closes the parent's log. */
void file_forget(void);

#endif
