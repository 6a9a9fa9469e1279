/*
 * Runs a loop in one step. At the loop's header, each register is written as value + stride * i,
 * where i counts iterations, and the body is run once on these linear forms. If the registers come
 * back one stride further, the forms hold by induction until a branch turns or a narrow value
 * wraps; solving for that gives the trip count.
 */
#ifndef IMPORT_RECORDED_REPLAY_LINEAR_H
#define IMPORT_RECORDED_REPLAY_LINEAR_H

#include "collect/formats/skeleton.h"

struct linear_access {
    const struct operation *operation;
    uint64_t address; /* in the first iteration */
    int64_t stride;
};

struct linear_step {
    const struct skeleton_block *block;
    uint32_t accesses; /* how many of the run's are this block's */
};

/* `trips` iterations of an innermost loop that all take one path from its header to a latch. */
struct linear_run {
    uint64_t trips;
    uint64_t instructions; /* in one iteration */
    VEC(struct linear_step) path;
    VEC(struct linear_access) accesses;
};

/* What is remembered of a loop from one attempt to the next. It starts zeroed. */
struct linear_memory {
    uint64_t strides[MACHINE_REGISTERS];
    uint32_t pause; /* iterations to let pass before the next attempt */
    uint32_t failures;
};

/*
 * Tries to make a run from `header` on. If it can, `registers` become those before the branch that
 * ends the run's last block. Else they stay as they are.
 */
bool linear_solve(const struct skeleton *skeleton, const struct skeleton_block *header,
                  struct linear_memory *memory, uint64_t registers[REGISTER_COUNT],
                  struct linear_run *run);

void linear_run_free(struct linear_run *run);

#endif
