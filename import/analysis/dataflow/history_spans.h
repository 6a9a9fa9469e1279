/*
 * A history as a list of spans. A span has one cell, or repeats a list of its own with some period,
 * so the interior of a grid or one field of many structs takes a few cells, whatever its size.
 */
#ifndef IMPORT_ANALYSIS_DATAFLOW_HISTORY_SPANS_H
#define IMPORT_ANALYSIS_DATAFLOW_HISTORY_SPANS_H

#include "import/analysis/dataflow/history.h"

typedef VEC(struct span) span_list;

/* It lasts until the next one starts. */
struct span {
    uint64_t start;
    uint64_t period; /* if not 0, the place x has what `inner` has at x % period */
    bool approximate;
    union {
        struct history_cell cell;
        span_list inner;
    };
};

/* A zeroed one is empty. */
struct spans {
    span_list list;
    size_t count; /* in all lists */
};

/* Past this many spans, strides are taken for solid stretches. */
enum {
    MOST_SPANS = 1 << 16
};

/* A strided extent ends below 2^62. */
void spans_visit(struct spans *spans, const struct extent *extent, struct history_visitor *visitor);

/* Adds a piece of one stretch that lies after all others. */
void spans_append(struct spans *spans, const struct history_piece *piece);

/* Joins neighbours in pairs, and gives up all periods. */
void spans_halve(struct spans *spans);

/* Leaves them empty. */
void spans_free(struct spans *spans);

#endif
