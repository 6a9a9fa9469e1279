/*
 * What the modes `calls` and `burst` add to a log, and the settings of bursting. A thread's tree is
 * written piece by piece as it grows, in the process's stream. Its nodes are numbered from 1, and a
 * record's text is a list of varints.
 */
#ifndef COLLECT_FORMATS_CALL_TREES_H
#define COLLECT_FORMATS_CALL_TREES_H

#include "collect/formats/log.h"

#define BURST_SETTINGS_VARIABLE "CATSCOPE_BURST"

enum call_tree_kind {
    /*
     * The thread's stream. For each next node: how many nodes before it its parent is, and its
     * function's module and address. The parent of the outermost functions is node 0.
     */
    LOG_TREE_NODES = LOG_FIRST_OF_CALLS,
    /*
     * The thread's stream. For some nodes: the step from the number before, or from 0; the calls
     * that were seen so far; and by how much the estimate exceeds those. Node 0 has the calls that
     * found no room in the tree.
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
    uint64_t seed; /* 0 for another in each process */
};

extern const struct burst_settings default_burst_settings;

/* Applies a list such as "interval=1ms,length=32". It allocates nothing, as the runtime needs. */
bool burst_settings_parse(const char *list, struct burst_settings *settings,
                          char problem[ERROR_MESSAGE_SIZE]);

#endif
