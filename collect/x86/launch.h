/* Runs the rewritten program, and copies its log out as it comes. */
#ifndef COLLECT_X86_LAUNCH_H
#define COLLECT_X86_LAUNCH_H

#include "collect/x86/samples.h"

struct launch_plan {
    const char *file;
    VEC(const char *) words; /* with NULL last */
    struct bytes preloads;   /* for LD_PRELOAD */
    struct bytes libraries;  /* for LD_LIBRARY_PATH */
    moved_modules moved;
    /* These are as in `struct channel`. */
    bool leave_original;
    bool is_narrowed;
    uint32_t counters;
    int64_t exact_work;
};

/* Gives the program's status, as waitpid() does. Failures go to the output's error. */
int launch_and_record(struct launch_plan *plan, struct output *output);

#endif
