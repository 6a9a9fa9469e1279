/* An affine loop nest: nests.c buffers it, and nest_counts.c and nest_dataflow.c analyse it. */
#ifndef IMPORT_ANALYSIS_ACCESS_NEST_H
#define IMPORT_ANALYSIS_ACCESS_NEST_H

#include "import/analysis/access/access.h"

/* Keeps offsets and counts far from overflow. */
#define LARGEST_VALUE (INT64_C(1) << 60)

/* One record of a nest: a loop (followed by its body), a run, a range or an access. */
struct nest_step {
    struct record record;
    size_t end;                   /* the index after it and its body */
    uint64_t iterations;          /* 0 unless it is a loop */
    unsigned affine_depth;        /* the affine loops around it, and itself if it is one */
    const struct nest_step *loop; /* the innermost one around it, once the nest is complete */

    /* The rest is unused for loops, and covers all iterations of the nest. */
    struct sink_access access;
    uint64_t length; /* of each access or range */
    struct block_use use;
    struct interval unseen; /* addresses that could not be resolved to one block */
    uint64_t visits;
    pattern_id pattern;
};

struct nest {
    VEC(struct nest_step) steps;
    VEC(size_t) open_loops; /* while records still arrive */
    size_t ignored_loops;
};

/* A byte range within each access of a run: all of it, unless nest_dataflow.c has cut it. */
struct nest_part {
    struct nest_step *step;
    uint64_t skipped;
    uint64_t length;
    int64_t slab;
};

typedef VEC(struct nest_part) nest_parts;

struct nests {
    VEC(struct nest) of_track;
    nest_parts parts; /* of the current nest, by buffer and block */
    uint64_t single_iterations;
};

/* How far a run moves in each iteration of a loop around it. */
static inline int64_t nest_stride(const struct nest_step *run, const struct nest_step *loop)
{
    const unsigned slot = run->affine_depth - loop->affine_depth;
    const bool moves = run->record.kind == RECORD_RUN && loop->iterations > 1 &&
                       (loop->record.scope.flags & SCOPE_AFFINE) && slot < SINK_RUN_DEPTH;
    return moves ? run->record.run.strides[slot] : 0;
}

/*
 * Analyses the loop `top` of a complete nest. It began at `start` and ends at the current record.
 */
void nest_analyse(struct memory *memory, struct nest *nest, struct nest_step *top, position start);

/*
 * Finds the dependences among the `count` parts that `loop` has in one block, given in body order.
 * The loop must be the innermost open one of its track.
 */
void nest_dataflow(struct memory *memory, const struct nest *nest, const struct nest_step *loop,
                   const struct nest_part *parts, size_t count);

#endif
