/* The iterations of a program's main loop, over all its ranks. */
#ifndef VIEWS_DATA_STEPS_H
#define VIEWS_DATA_STEPS_H

#include "views/data/query.h"

struct main_step {
    uint64_t number; /* the program's own, or else from 1 */
    uint64_t count;  /* above 1 where steps are known only together, from `number` on */
    struct interval when;
    track_id last;     /* the thread that ends it */
    uint64_t duration; /* of several, the mean */
    bool is_estimate;

    /*
     * The thread of the rank that spent longest outside communication, since the others then wait
     * for it, and its own part of the step. Unless `is_compared`, it is just some rank.
     */
    track_id slowest;
    struct interval slowest_when;
    bool is_compared;

    /* The time outside communication: of that rank, and of all together. */
    uint64_t most_work;
    uint64_t all_work;
    size_t ranks;
};

struct main_steps {
    VEC(struct main_step) rows; /* in order; the caller frees them */
    context_id anchor;          /* see main_loop.h; 0 if there is no loop */
    bool is_annotated;
    bool is_estimate;
    size_t ranks;
};

/* The steps that start in the query's range, on its tracks' ranks. Its scope may be the anchor. */
struct main_steps steps_find(struct store *store, const struct query *query);

/* Whether a step is a better answer to "which was slow?". One whose end is inferred may hold more.
 */
static inline bool step_is_slower(const struct main_step *step, const struct main_step *other)
{
    const bool is_inferred = step->is_estimate && step->count == 1;
    return is_inferred == (other->is_estimate && other->count == 1)
               ? step->duration > other->duration
               : !is_inferred;
}

/* The highest footprint of any one space of the `processes` in a step; may be UNKNOWN. */
uint64_t step_peak(struct store *store, const bool *processes, const struct main_step *step);

/* Whether two tracks belong to one rank or, without ranks, to one process. */
bool tracks_share_rank(const struct model *model, track_id one, track_id other);

#endif
