/*
 * The last writer and last reader of each part of a block. A history is shadow memory for single
 * accesses, and a list of spans for runs and for sources without addresses. Past the memory budget,
 * either form becomes coarser than the accesses.
 */
#ifndef IMPORT_ANALYSIS_DATAFLOW_HISTORY_H
#define IMPORT_ANALYSIS_DATAFLOW_HISTORY_H

#include "import/analysis/access/extent.h"

/* Sequence numbers count memory events. 0 means that there was no such access. */
struct history_cell {
    context_id writer;
    context_id reader; /* since the last write */
    uint64_t write_sequence;
    uint64_t read_sequence;
};

struct history_piece {
    struct history_cell *cell;
    struct extent extent;
    bool approximate; /* the cell stands for more than this piece */
};

/* Embed it as a first member. `take` may change the cell, but must not visit any history. */
struct history_visitor {
    void (*take)(struct history_visitor *visitor, const struct history_piece *piece);
};

struct history;

/* All histories of an import. Set `budget`, in bytes, and leave the rest zeroed. */
struct histories {
    size_t budget;
    size_t used;
    unsigned finest_shift; /* no cell of shadow memory is smaller than 2 to this power */
    struct history *first;
};

/*
 * Passes each piece of `extent` to the visitor. `*history` belongs to one block of `size` bytes,
 * and starts as NULL.
 */
void history_visit(struct histories *histories, struct history **history, uint64_t size,
                   const struct extent *extent, struct history_visitor *visitor);

/*
 * The same for an extent that is only presumed. To keep such visits quick, cells with the same
 * contexts may be merged, and so get later sequence numbers.
 */
void history_visit_loosely(struct histories *histories, struct history **history, uint64_t size,
                           const struct extent *extent, struct history_visitor *visitor);

/* The same for the bounds of accesses. Once such visits have cost much, they become loose. */
void history_visit_bounds(struct histories *histories, struct history **history, uint64_t size,
                          const struct extent *extent, struct history_visitor *visitor);

/* Takes NULL. */
void history_free(struct histories *histories, struct history *history);

static inline bool history_same_contexts(const struct history_cell *a, const struct history_cell *b)
{
    return a->writer == b->writer && a->reader == b->reader &&
           !a->write_sequence == !b->write_sequence && !a->read_sequence == !b->read_sequence;
}

/* Merges two cells: the later write and the later read. */
static inline struct history_cell history_latest_of(struct history_cell a, struct history_cell b)
{
    const struct history_cell *write = a.write_sequence > b.write_sequence ? &a : &b;
    const struct history_cell *read = a.read_sequence > b.read_sequence ? &a : &b;
    return (struct history_cell){write->writer, read->reader, write->write_sequence,
                                 read->read_sequence};
}

#endif
