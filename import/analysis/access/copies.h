/*
 * Sees the source's loop through the optimiser, which makes many access sites of one: unrolled
 * copies, vector bodies, peeled iterations and remainders. docs/design.md has the rules.
 */
#ifndef IMPORT_ANALYSIS_ACCESS_COPIES_H
#define IMPORT_ANALYSIS_ACCESS_COPIES_H

#include "store/model.h"

/* Where a pattern's steps were taken. */
struct pattern_place {
    context_id loop; /* the innermost */
    context_id outer_loop;
    uint64_t address;   /* in some iteration */
    bool has_stride;    /* that is not 0, and that its addresses showed */
    bool has_own_steps; /* some entry of that loop had several accesses */
};

/* Revises the classes of all patterns, which have been classified each alone. */
void copies_classify(struct model *model, const struct pattern_place *places);

#endif
