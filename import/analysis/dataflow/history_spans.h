/*
 * A history as a list of spans. A span has one cell, or repeats a list of its own with some period,
 * so the interior of a grid or one field of many structs takes a few cells, whatever its size.
 */
#ifndef IMPORT_ANALYSIS_DATAFLOW_HISTORY_SPANS_H
#define IMPORT_ANALYSIS_DATAFLOW_HISTORY_SPANS_H

#include "import/analysis/dataflow/history.h"

/* A gap buffer, since one change mostly lies near the last. A zeroed one is empty. */
typedef struct {
    struct span *items;
    uint32_t count;
    uint32_t gap; /* the index before which the spare room lies */
    uint32_t spare;
} span_list;

/* A span extends to the start of the next one. */
struct span {
    uint64_t start;
    uint64_t period; /* if not 0, offset x has the cell of `inner` at x % period */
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

/* Past this many spans, strided extents are treated as contiguous. */
enum {
    MOST_SPANS = 1 << 16
};

/* A strided extent ends below 2^62. */
void spans_visit(struct spans *spans, const struct extent *extent, struct history_visitor *visitor);

/* Adds a contiguous piece that lies after all others. */
void spans_append(struct spans *spans, const struct history_piece *piece);

/* The same, but the last piece grows to hold it if that adjoins it and has the same contexts. */
void spans_append_loosely(struct spans *spans, const struct history_piece *piece);

/* Merges adjacent spans in pairs, and drops all periods. */
void spans_halve(struct spans *spans);

/* Leaves them empty. */
void spans_free(struct spans *spans);

#endif
