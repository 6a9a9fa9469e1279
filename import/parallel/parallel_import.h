/*
 * An import that several processes share. Each member reads some of the traces, or of an archive's
 * locations, into a store of its own: a part. The first member, the leader, then merges the parts.
 * All must be given the same request, and see the same files.
 */
#ifndef IMPORT_PARALLEL_PARALLEL_IMPORT_H
#define IMPORT_PARALLEL_PARALLEL_IMPORT_H

#include "base/bytes.h"
#include "import/import.h"

enum {
    IMPORT_LEADER = 0
};

/* Members talk only to the leader. Both calls may wait, and fail if the other end is lost. */
struct import_group {
    unsigned member; /* this one */
    unsigned size;
    bool (*send)(const struct import_group *group, unsigned to, struct slice message);
    bool (*receive)(const struct import_group *group, unsigned from, struct bytes *message);
};

/*
 * import_traces(), as one member. If any member fails, all do, with the first one's message, and
 * nothing is left behind.
 */
bool parallel_import(const struct import_group *group, const struct import_request *request,
                     const char *store_path, bool replace, struct error *error);

/* The same with `size` processes forked on this machine, or fewer if a fork fails. */
bool parallel_import_local(unsigned size, const struct import_request *request,
                           const char *store_path, bool replace, struct error *error);

/* Whether every trace can be read from any process, and more than once, which a pipe cannot. */
bool parallel_import_can_read(const struct import_request *request);

#endif
