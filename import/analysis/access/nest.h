/* A loop nest, which nests.c gathers, nest_take.c counts and nest_flow.c finds the dataflow of. */
#ifndef IMPORT_ANALYSIS_ACCESS_NEST_H
#define IMPORT_ANALYSIS_ACCESS_NEST_H

#include "import/analysis/memory.h"

/* Keeps offsets and counts far from overflow. */
#define LARGEST_FIGURE (INT64_C(1) << 60)

/* A loop, which its body follows, or a run, a range or an access. */
struct nest_step {
    struct record record;
    size_t end;                   /* the index after it and its body */
    uint64_t iterations;          /* 0 unless it is a loop */
    unsigned affine_depth;        /* the affine loops around it, and itself if it is one */
    const struct nest_step *loop; /* the innermost one around it, once the nest is complete */

    /* The rest is for what is no loop, and covers all iterations of the nest. */
    struct sink_access access;
    uint64_t length; /* of each access or range */
    struct use use;
    struct interval unseen; /* addresses at which it cannot be followed */
    uint64_t visits;
    pattern_id pattern;
};

struct nest {
    VEC(struct nest_step) steps;
    VEC(size_t) open_loops; /* while it is gathered */
    size_t ignored_loops;
};

/* A stretch of an access of a run. It is the whole, unless nest_flow.c has had to cut it. */
struct nest_part {
    struct nest_step *step;
    uint64_t skipped;
    uint64_t length;
    int64_t slab;
};

typedef VEC(struct nest_part) nest_parts;

struct nests {
    VEC(struct nest) of_track;
    nest_parts parts; /* of the nest in hand, by buffer and block */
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

/* Takes a loop of a complete nest, which began at `start` and ends at the current record. */
void nest_take(struct memory *memory, struct nest *nest, struct nest_step *top, position start);

/*
 * Takes the dataflow of the `count` parts that `loop` has in one block, given in body order. The
 * loop must be the innermost open one of its track.
 */
void nest_flow(struct memory *memory, const struct nest *nest, const struct nest_step *loop,
               const struct nest_part *parts, size_t count);

#endif
