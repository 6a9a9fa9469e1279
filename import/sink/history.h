/*
 * Who last wrote and who last read each part of a block. With addresses this is shadow memory,
 * whose cells are as coarse as the accesses allow; past a budget they grow coarser than that.
 * Without addresses it is a short list of ranges.
 */
#ifndef IMPORT_SINK_HISTORY_H
#define IMPORT_SINK_HISTORY_H

#include "store/model.h"

/* Sequence numbers count memory events. 0 means that there was no such access. */
struct history_cell {
    context_id writer;
    context_id reader; /* since the last write */
    uint64_t write_sequence;
    uint64_t read_sequence;
};

/* A part of a block: bytes, or with `stated`, elements as a static source counts them. */
struct extent {
    uint64_t start;
    uint64_t end;
    bool stated;
};

struct history_piece {
    struct history_cell *cell;
    uint64_t start;
    uint64_t length;
    bool approximate; /* the cell stands for more than this piece */
};

struct history;

/* All histories of an import. Set `budget`, in bytes, and leave the rest zeroed. */
struct histories {
    size_t budget;
    size_t used;
    unsigned finest_shift; /* no cell is smaller than 2 to this power */
    struct history *first;
    VEC(struct history_piece) pieces;
};

/*
 * Fills `histories->pieces` with the cells of `extent`, for the caller to read and update until
 * the next call. `*history` starts as NULL and belongs to one block.
 */
void history_find(struct histories *histories, struct history **history, struct extent extent);

/* Takes NULL. */
void history_free(struct histories *histories, struct history *history);

#endif
