#include "collect/runtime/log/cgroup.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Version 1 writes "no limit" as a number near 2^63. */
#define LARGEST_LIMIT (UINT64_C(1) << 60)

struct hierarchy {
    const char *controllers; /* as they stand in /proc/self/cgroup */
    const char *folder;
    const char *file;
};

/* Where both are mounted, the memory controller belongs to version 1. */
static const struct hierarchy version_1 = {":memory:", "/memory", "memory.limit_in_bytes"};
static const struct hierarchy version_2 = {"0::", "", "memory.max"};

static uint64_t read_limit(const char *root, const struct hierarchy *hierarchy, const char *group)
{
    char path[2048];
    snprintf(path, sizeof path, "%s%s%s/%s", root, hierarchy->folder, group, hierarchy->file);
    const long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    char text[32] = "";
    syscall(SYS_read, descriptor, text, sizeof text - 1);
    syscall(SYS_close, descriptor);
    const uint64_t bytes = strtoull(text, NULL, 10);
    return bytes < LARGEST_LIMIT ? bytes : 0;
}

void cgroup_find_limit(const char *membership, const char *root, struct memory_limit *limit)
{
    *limit = (struct memory_limit){0};
    const struct hierarchy *hierarchy =
        strstr(membership, version_1.controllers) ? &version_1 : &version_2;
    const char *entry = strstr(membership, hierarchy->controllers);
    if (!entry)
        return;
    entry += strlen(hierarchy->controllers);
    char group[sizeof limit->group];
    snprintf(group, sizeof group, "%.*s", (int)strcspn(entry, "\n"), entry);

    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        const uint64_t bytes = read_limit(root, hierarchy, group);
        /* Of equal limits the outer one binds, since more processes count against it. */
        if (bytes && (!limit->bytes || bytes <= limit->bytes)) {
            limit->bytes = bytes;
            memcpy(limit->group, group, sizeof group);
        }
    }
}
