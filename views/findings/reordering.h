/* Whether a loop may move inside one of its inner loops, which interchange and tiling both need. */
#ifndef VIEWS_FINDINGS_REORDERING_H
#define VIEWS_FINDINGS_REORDERING_H

#include "views/findings/traffic.h"

/* The trips of a block. With doubles, a square of them and one more fill the first cache. */
#define TILE_TRIPS 32

struct reordering {
    context_id inner;
    context_id outer;
    struct verdict verdict; /* for all callers of the loops */
    bool is_compilers;      /* the compiler tested it, and so the rest is known */
    bool splits;            /* the outer loop has further statements */
    bool is_triangular;
    struct slice scalars; /* that need an element for each iteration of the outer loop */
    struct slice obstacle;
};

struct reordering reordering_test(struct rule_context *rule_context, context_id inner,
                                  context_id outer);

/* Completes advice that names the change: with the edits that it needs, and what to check. */
void reordering_advise(const struct model *model, const struct reordering *reordering,
                       struct finding *finding);

/* Advises to cut the inner loop into blocks, and calls the function above. */
void reordering_advise_tiling(const struct model *model, const struct reordering *reordering,
                              uint64_t trips, struct finding *finding);

#endif
