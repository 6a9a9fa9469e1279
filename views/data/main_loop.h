/*
 * Finds a program's main loop. No trace marks where an iteration begins, so the loop is known by
 * its anchor: a scope that is visited once in each iteration.
 */
#ifndef VIEWS_DATA_MAIN_LOOP_H
#define VIEWS_DATA_MAIN_LOOP_H

#include "store/sums.h"
#include "views/data/query.h"
#include "views/data/scan.h"

/* Of a loop with more, the later ones are not told apart. */
enum {
    MOST_STEPS = 1 << 20
};

struct main_loop {
    context_id anchor; /* 0 if there is no loop */
    bool is_annotated; /* the anchor is a whole step, such as ProfilerStep */
    bool is_estimate;  /* the anchor is known only from samples */

    /* Where the anchor is given by name: all its contexts. */
    struct context_set named;

    /* Otherwise its visits on one thread, and the contexts with as many, earliest first. */
    uint64_t visits;
    VEC(context_id) peers;
    uint64_t lead_in; /* if the anchor ends a step: how long the first step runs before it */
};

/* `sites` may name the anchor, by id, or be NULL. Free the result. */
struct main_loop main_loop_find(struct store *store, const bool *sites);
void main_loop_free(struct main_loop *loop);

/* How well a context of some track serves as its anchor; 0 for not at all. */
uint64_t main_loop_fit(const struct main_loop *loop, const struct model *model,
                       const struct sum *sum);

/* The scope that holds all iterations, as seen from an anchor; may be 0. */
context_id main_loop_holder(const struct model *model, context_id anchor);

/* The least time that samples can be believed to tell; UNKNOWN without any. */
uint64_t shortest_sampled_visit(const struct model *model);

/* Adds all the spans of a track. */
void sum_spans(struct store *store, track_id track, struct sums *sums);

#endif
