/* What the mode `edges` adds to the log, and what its code asks of the runtime. */
#ifndef COLLECT_FORMATS_EDGES_H
#define COLLECT_FORMATS_EDGES_H

#include "collect/formats/log.h"

/* In the process's stream. The pieces of a unit join to what collect/formats/edge_counters.h
 * describes. */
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
