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
    TEAM_LEADER = 0
};

/* Members talk only to the leader. Both calls may wait, and fail if the other end is lost. */
struct team {
    unsigned member; /* this one */
    unsigned size;
    bool (*send)(const struct team *team, unsigned to, struct slice message);
    bool (*receive)(const struct team *team, unsigned from, struct bytes *message);
};

/*
 * import_traces(), as one member. If any member fails, all do, with the first one's message, and
 * nothing is left behind.
 */
bool team_import(const struct team *team, const struct import_request *request,
                 const char *store_path, bool replace, struct error *error);

/* The same by a team of `size` that it starts on this machine, or alone if it cannot. */
bool team_import_here(unsigned size, const struct import_request *request, const char *store_path,
                      bool replace, struct error *error);

/* Whether every trace can be read from any process, and more than once, which a pipe cannot. */
bool team_can_read(const struct import_request *request);

#endif
