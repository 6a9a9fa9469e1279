/* A call graph with costs, as Callgrind has it, and the stacks that stand for it in a store. */
#ifndef IMPORT_FORMATS_CALLGRIND_CALL_GRAPH_H
#define IMPORT_FORMATS_CALLGRIND_CALL_GRAPH_H

#include "import/sink/sink.h"

/* The calls from one line of a function to another function, or the line's own cost. */
struct arc {
    uint32_t caller;
    uint32_t callee; /* 0 for the line's own cost */
    site_id line;    /* 0 if it is not known */
    uint64_t calls;
};

struct call_graph {
    VEC(string_id) events;
    VEC(site_id) functions; /* from 1 */
    VEC(struct arc) arcs;
    VEC(uint64_t) costs; /* of each arc, for each event; those of a call are inclusive */
};

/* Reports the costs and the calls as samples on `track`. Returns false if cycles may have made some
 * inclusive cost too low by over 1% of the whole. */
bool call_graph_report(const struct call_graph *graph, struct sink *sink, track_id track);

#endif
