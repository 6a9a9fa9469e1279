/* The limit that a batch system puts on a job's memory. */
#ifndef COLLECT_RUNTIME_LOG_CGROUP_H
#define COLLECT_RUNTIME_LOG_CGROUP_H

#include <stdint.h>

struct memory_limit {
    uint64_t bytes;   /* 0 if there is none */
    char group[1024]; /* the cgroup that sets it, all of whose processes share it */
};

/*
 * Finds the lowest limit of a process's cgroup and its ancestors, in version 1 or 2. `membership`
 * is the text of /proc/self/cgroup, and `root` is where the hierarchies are mounted.
 */
void cgroup_find_limit(const char *membership, const char *root, struct memory_limit *limit);

#endif
