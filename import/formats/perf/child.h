/* A run of the installed `perf`, started without a shell, whose output is read as an input. */
#ifndef IMPORT_FORMATS_PERF_CHILD_H
#define IMPORT_FORMATS_PERF_CHILD_H

#include <sys/types.h>

#include "import/formats/format.h"

struct perf_child {
    struct input output;
    struct bytes error_text; /* the start of its standard error, once it has finished */

    /* The rest is private. */
    pid_t pid;
    int error_text_file;
    struct error output_error;
};

/*
 * Runs `words`, which end in NULL, with `standard_input` if that is not -1. Failures go to the
 * error of `reading`. If this succeeds, call perf_child_finish().
 */
bool perf_child_start(struct perf_child *child, const struct reading *reading,
                      const char *const *words, int standard_input);

/*
 * Waits for perf, and kills it if its output is left unread. Fails with perf's message if perf
 * failed, and else with any error of `output`. The caller frees `error_text`.
 */
bool perf_child_finish(struct perf_child *child, const struct reading *reading);

#endif
