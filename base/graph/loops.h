/* Natural loops and their nest. Back edges that share a header make one loop. */
#ifndef BASE_GRAPH_LOOPS_H
#define BASE_GRAPH_LOOPS_H

#include "base/graph/dominators.h"

struct cfg_loop {
    uint32_t header;
    uint32_t parent;          /* the loop around it, or CFG_NONE */
    uint32_t depth;           /* 1 for an outermost loop */
    VEC(uint32_t) nodes;      /* in reverse postorder, with those of inner loops */
    VEC(uint32_t) entries;    /* the edges from outside to the header */
    VEC(uint32_t) back_edges; /* the edges from inside to the header */
    VEC(uint32_t) exits;      /* the edges that leave it */
};

struct cfg_nest {
    VEC(struct cfg_loop) loops; /* by the order of their headers, so outer before inner */
    uint32_t *loop_of;          /* by node: the innermost loop that holds it, or CFG_NONE */
    bool irreducible;           /* some cycle has several entries, so is not listed */
};

struct cfg_nest cfg_nest_of(const struct cfg *graph, const struct cfg_dominators *dominators);

/* Whether `inner` is `outer` or lies in it. CFG_NONE stands for the whole graph. */
bool cfg_loop_encloses(const struct cfg_nest *nest, uint32_t outer, uint32_t inner);

/* Whether `node` lies in `loop`, at any depth. */
bool cfg_loop_holds(const struct cfg_nest *nest, uint32_t loop, uint32_t node);

/* The loop that `node` is the header of, or CFG_NONE. */
uint32_t cfg_loop_headed_by(const struct cfg_nest *nest, uint32_t node);

/* Whether `node` executes in every iteration of `loop` that reaches a back edge. */
bool cfg_in_every_iteration(const struct cfg *graph, const struct cfg_dominators *dominators,
                            const struct cfg_loop *loop, uint32_t node);

void cfg_nest_free(struct cfg_nest *nest);

#endif
