/* Records one entry of a loop, so that a sequence number can later be mapped to its iteration. */
#ifndef IMPORT_ANALYSIS_DATAFLOW_VISITS_H
#define IMPORT_ANALYSIS_DATAFLOW_VISITS_H

#include "import/analysis/access/access.h"
#include "import/analysis/open_loops.h"

struct visit {
    context_id context; /* 0 if there is none */
    struct interval sequences;
    uint64_t iterations;
    bool recorded_once;
    bool in_nest;
    bool has_aggregated; /* its later iterations are aggregated */
    bool too_irregular;  /* to record, so visit_distance() must not be called */
    VEC(struct even_iterations) beginnings;
    VEC(struct placed_run) runs; /* uses that cover several iterations */
};

/*
 * A dependence distance: by how many iterations one access is ahead of another to the same bytes.
 */
struct distance {
    int64_t least;
    int64_t most;
    bool presumed; /* one access is aggregated, and a distance of 0 is assumed */
};

/* Starts anew, and keeps the storage. */
void visit_begin(struct visit *visit, const struct open_loop *loop, uint64_t sequence);
void visit_iterate(struct visit *visit, uint64_t sequence);

/* Call this for each use that is in a nest or bounds-only. `depth` is that of the visit's loop. */
void visit_note_use(struct visit *visit, const loop_stack *loops, size_t depth,
                    const struct block_use *use, uint64_t sequence);

/* The iterations of an open visit in which a use touches `piece`. */
struct placement visit_placement(const struct visit *visit, const loop_stack *loops, size_t depth,
                                 const struct block_use *use, const struct extent *piece);

/* The distance from the access numbered `sequence` to one at `other`. Both touch `piece`. */
struct distance visit_distance(const struct visit *visit, uint64_t sequence,
                               const struct placement *other, const struct extent *piece);

void visit_free(struct visit *visit);

#endif
