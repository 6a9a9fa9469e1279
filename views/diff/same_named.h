/* Decides which is which among things that have one name and one parent. */
#ifndef VIEWS_DIFF_SAME_NAMED_H
#define VIEWS_DIFF_SAME_NAMED_H

#include "views/diff/match.h"

struct candidate {
    uint32_t family; /* the same for namesakes, in both runs */
    enum diff_side side;
    uint32_t line;
    site_id site;       /* those of one family, run and site are one thing, as in several ranks */
    uint32_t id;        /* its context or buffer */
    uint64_t signature; /* of what it does; equal ones in both runs speak for a pair */
};

typedef VEC(struct candidate) candidate_list;

/*
 * Numbers the candidates, and empties the list. Where both runs have equally many of a family,
 * they pair up in the order of the source. Otherwise signatures decide, and those that are still
 * in doubt share one number: their sum is right, while a guess might show changes that never were.
 */
void match_same_named(candidate_list *candidates, struct matching *matching);

#endif
