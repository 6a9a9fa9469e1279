/* The most that a store holds. catscope-formats(7) states them. */
#ifndef IMPORT_SINK_LIMITS_H
#define IMPORT_SINK_LIMITS_H

#include "import/sink/sink.h"

enum sink_limit {
    LIMIT_NAME_BYTES = 512 * 1024, /* a page of strings must fit one frame */
    LIMIT_DEPTH = 100 * 1000,
    LIMIT_LANES = 50 * 1000, /* of one track; the time to place a scope grows with their number */
    LIMIT_TRACKS = 1000 * 1000,
    LIMIT_CONTEXTS = 5 * 1000 * 1000,
    LIMIT_COARSE_CONTEXTS = 4 * LIMIT_CONTEXTS /* with the "(further scopes)" past that */
};

/* Fails the import if `count` is past the limit. `what` reads well after a number. */
void sink_check_limit(struct sink *sink, size_t count, enum sink_limit limit, const char *what);

#endif
