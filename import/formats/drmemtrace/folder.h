/* The files of a recording: one for each thread, and the logs that name modules and functions. */
#ifndef IMPORT_FORMATS_DRMEMTRACE_FOLDER_H
#define IMPORT_FORMATS_DRMEMTRACE_FOLDER_H

#include "base/bytes.h"
#include "base/vec.h"
#include "import/instructions/code.h"

enum {
    /* Linux loads nothing below this but programs that are not position-independent. */
    FIXED_PROGRAM_END = 0x10000000
};

typedef VEC(char *) thread_files;

void thread_files_free(thread_files *files);

/* The format's `find_in_folder`, for a folder of thread files or the one above it. */
char *drmemtrace_find_in_folder(const char *folder);

/* The files of the other threads in the folder of `path`. The caller frees them. */
thread_files drmemtrace_other_threads(const char *path);

/* Replaces the content of `out` by the log `name` that belongs to a trace. False if none does. */
bool drmemtrace_read_log(const char *trace_path, const char *name, struct bytes *out);

/* Adds the modules that the text of modules.log lists. Returns whether the program is one. */
bool drmemtrace_add_modules(struct code *code, struct slice log);

#endif
