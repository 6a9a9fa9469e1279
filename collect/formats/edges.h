/* What the mode `edges` adds to the log, and the runtime function that instrumented code calls. */
#ifndef COLLECT_FORMATS_EDGES_H
#define COLLECT_FORMATS_EDGES_H

#include "collect/formats/log.h"

/* In the process's stream. A unit's pieces concatenate to the format of edge_counters.h. */
enum edges_kind {
    LOG_EDGES_PIECE = LOG_FIRST_OF_EDGES, /* text */
    LOG_EDGES_UNIT_END                    /* */
};

#define EDGES_ENTRY_POINT "catscope_edges_counters_1"

/*
 * Zeroed counters for the calling thread and one compiled file, or NULL if none are wanted. They
 * last as long as the process. Programs refer to it weakly, so they also run without the runtime.
 */
uint64_t *catscope_edges_counters_1(const char *description, uint64_t length, uint64_t count);

#endif
