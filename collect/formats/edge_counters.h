/*
 * The CFGs of one translation unit, with the placement of their counters. A unit is varints and
 * length-prefixed strings: a version, the number of functions, each function, and after a run the
 * value of each counter in turn.
 */
#ifndef COLLECT_FORMATS_EDGE_COUNTERS_H
#define COLLECT_FORMATS_EDGE_COUNTERS_H

#include "base/bytes.h"
#include "base/graph/graph.h"

struct counted_node {
    uint64_t instructions;
    uint64_t line; /* of its branch */
    uint64_t count;
};

enum branch_arm {
    ARM_NONE, /* the edge is not an arm of a branch */
    ARM_TRUE,
    ARM_FALSE,
    ARM_DEFAULT,
    ARM_CASE,
    ARM_COUNT
};

struct counted_edge {
    bool has_counter;
    enum branch_arm arm;
    int64_t label; /* of a case */
    uint64_t count;
};

/* The CFG is closed: the last node is the exit, and the last edge leads back to the entry. */
struct counted_function {
    struct slice name; /* borrowed, as is the file */
    struct slice file;
    uint64_t line;
    bool by_blocks; /* each basic block has a counter, and edge counts stay unknown */
    struct cfg graph;
    VEC(struct counted_node) nodes;
    VEC(struct counted_edge) edges;
};

/* A zeroed one is empty. */
struct counted_unit {
    VEC(struct counted_function) functions;
    uint64_t increments; /* the sum of its counters */
};

void counted_unit_describe(const struct counted_unit *unit, struct bytes *out);

/* Reads a description and its counters, and solves all counts. Free the unit even if this fails. */
bool counted_unit_read(struct counted_unit *unit, struct slice data);

void counted_unit_free(struct counted_unit *unit);

#endif
