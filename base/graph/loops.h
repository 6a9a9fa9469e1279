/* Natural loops and their nest. Back edges that share a header make one loop. */
#ifndef BASE_GRAPH_LOOPS_H
#define BASE_GRAPH_LOOPS_H

#include "base/graph/dominators.h"

struct flow_loop {
    uint32_t header;
    uint32_t parent;          /* the loop around it, or FLOW_NONE */
    uint32_t depth;           /* 1 for an outermost loop */
    VEC(uint32_t) nodes;      /* in reverse postorder, with those of inner loops */
    VEC(uint32_t) entries;    /* the edges from outside to the header */
    VEC(uint32_t) back_edges; /* the edges from inside to the header */
    VEC(uint32_t) exits;      /* the edges that leave it */
};

struct flow_nest {
    VEC(struct flow_loop) loops; /* by the order of their headers, so outer before inner */
    uint32_t *loop_of;           /* by node: the innermost loop that holds it, or FLOW_NONE */
    bool irreducible;            /* some cycle has several ways in, and is no loop here */
};

struct flow_nest flow_nest_of(const struct flow_graph *graph,
                              const struct flow_dominators *dominators);

/* Whether `inner` is `outer` or lies in it. FLOW_NONE stands for the whole graph. */
bool flow_loop_encloses(const struct flow_nest *nest, uint32_t outer, uint32_t inner);

/* Whether `node` lies in `loop`, at any depth. */
bool flow_loop_holds(const struct flow_nest *nest, uint32_t loop, uint32_t node);

/* The loop that `node` is the header of, or FLOW_NONE. */
uint32_t flow_loop_headed_by(const struct flow_nest *nest, uint32_t node);

/* Whether `node` is passed in every iteration of `loop` that reaches a back edge. */
bool flow_in_every_iteration(const struct flow_graph *graph,
                             const struct flow_dominators *dominators, const struct flow_loop *loop,
                             uint32_t node);

void flow_nest_free(struct flow_nest *nest);

#endif
