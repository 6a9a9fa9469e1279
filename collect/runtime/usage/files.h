/*
 * Totals by file. Once the log has little room for more paths, a new file counts under a pattern:
 * "/run/step*.dat", then its whole folder, and last "(other files)". So the sums stay exact.
 *
 * Call all of this inside the runtime. A file is NULL if there is no memory, and may be passed on.
 */
#ifndef COLLECT_RUNTIME_USAGE_FILES_H
#define COLLECT_RUNTIME_USAGE_FILES_H

#include "collect/runtime/usage/usage.h"

struct file;

/*
 * The file at a path, which may be relative to the descriptor `folder` or to AT_FDCWD. One that
 * `is_opened` keeps its own path for longer than one that is only looked up.
 */
struct file *files_at(int folder, const char *path, bool is_opened);

/* What a descriptor was last seen to be, or NULL. */
struct file *files_known_as(int descriptor);

/* The same, but it asks the kernel if need be. */
struct file *files_of_descriptor(int descriptor);

void files_set_descriptor(int descriptor, struct file *file);

/* These two may be called outside the runtime too. */
void files_close_descriptors(unsigned first, unsigned last);
bool files_are_counted(void);

/* A library's handle for a file: a Fortran unit or an MPI_File. Another may take its place. */
void files_set_handle(uintptr_t handle, struct file *file);
struct file *files_of_handle(uintptr_t handle);

void files_add(struct file *file, enum log_file_field total, uint64_t amount);

/* Notes when the file was in use, and under which of the thread's frames if that is not 0. */
void files_note_call(struct file *file, const struct thread *thread, frame_id frame, uint64_t start,
                     uint64_t end);

/* For usage.c */
void files_report(enum checkpoint kind);
void files_forget(void);

#endif
