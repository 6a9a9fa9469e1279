/* What is remembered of one entry of a loop, to tell later in which iteration an access fell. */
#ifndef IMPORT_ANALYSIS_DATAFLOW_VISITS_H
#define IMPORT_ANALYSIS_DATAFLOW_VISITS_H

#include "import/analysis/memory.h"

struct visit {
    context_id context; /* 0 if there is none */
    struct interval sequences;
    uint64_t iterations;
    bool recorded_once;
    bool in_nest;
    bool has_sums;      /* in place of its later iterations */
    bool too_irregular; /* to remember, so visit_lead() must not be asked */
    VEC(struct even_iterations) beginnings;
    VEC(struct placed_run) runs; /* in a nest, and the uses that are not of one iteration */
};

/* By how many iterations one access is ahead of another to the same bytes. */
struct lead {
    int64_t least;
    int64_t most;
    bool presumed; /* one of them is among sums, and nothing speaks against a lead of 0 */
};

/* Starts anew, and keeps the storage. */
void visit_begin(struct visit *visit, const struct open_loop *loop, uint64_t sequence);
void visit_iterate(struct visit *visit, uint64_t sequence);

/* Needs to hear of each use in a nest, and of each vague one. `depth` is that of its loop. */
void visit_note_use(struct visit *visit, const loop_stack *loops, size_t depth,
                    const struct use *use, uint64_t sequence);

/* Where in an open visit a use of `piece` stands. */
struct placement visit_placement(const struct visit *visit, const loop_stack *loops, size_t depth,
                                 const struct use *use, const struct extent *piece);

/* The lead of the access with the number `sequence` over one at `other`. Both touch `piece`. */
struct lead visit_lead(const struct visit *visit, uint64_t sequence, const struct placement *other,
                       const struct extent *piece);

void visit_free(struct visit *visit);

#endif
