/*
 * Replays a loop in closed form. At the header, each register is assumed to be an induction
 * variable, value + stride * i, and the body is evaluated once on these affine values. If each
 * register comes back one stride further, the assumption holds by induction until a branch changes
 * direction or a narrow value wraps. Solving for that gives the trip count.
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
struct loop_history {
    uint64_t strides[MACHINE_REGISTERS];
    uint32_t pause; /* iterations to skip before the next attempt */
    uint32_t failures;
};

/*
 * Tries to solve the loop at `header`. If it can, `registers` become those before the branch that
 * ends the run's last block. Else they stay as they are.
 */
bool linear_solve(const struct skeleton *skeleton, const struct skeleton_block *header,
                  struct loop_history *history, uint64_t registers[REGISTER_COUNT],
                  struct linear_run *run);

void linear_run_free(struct linear_run *run);

#endif
