/*
 * What the modes `calls` and `burst` add to a log, and the settings of bursting. A thread's tree is
 * written incrementally as it grows, in the process's stream. Its nodes are numbered from 1, and a
 * record's text is a list of varints.
 */
#ifndef COLLECT_FORMATS_CALL_TREES_H
#define COLLECT_FORMATS_CALL_TREES_H

#include "collect/formats/log.h"

#define BURST_SETTINGS_VARIABLE "CATSCOPE_BURST"

enum call_tree_kind {
    /*
     * The thread's stream. For each new node: the distance back to its parent, and its function's
     * module and address. The parent of the outermost functions is node 0.
     */
    LOG_TREE_NODES = LOG_FIRST_OF_CALLS,
    /*
     * The thread's stream. For each changed node: its number as a delta from the previous one, or
     * from 0; the calls counted so far; and the estimate's excess over that count. Node 0 counts
     * the calls that did not fit in the tree.
     */
    LOG_TREE_COUNTS
};

struct burst_settings {
    uint64_t interval; /* from one sample to the next, on average; after a warm-up, at most */
    bool is_timed;     /* the interval is in nanoseconds, and not in calls */
    uint64_t length;   /* of a burst, in calls */
    uint64_t signature_depth;
    uint64_t history_size;
    uint64_t reenabled_percent;
    bool compensates;
    uint64_t warm_up; /* a thread's first calls, which are all counted */
    uint64_t most_nodes;
    uint64_t seed; /* 0 for a different seed in each process */
};

extern const struct burst_settings default_burst_settings;

/* Applies a list such as "interval=1ms,length=32". It allocates nothing, as the runtime needs. */
bool burst_settings_parse(const char *list, struct burst_settings *settings,
                          char problem[ERROR_MESSAGE_SIZE]);

#endif
