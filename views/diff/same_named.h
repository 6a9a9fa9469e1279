/* Matches the scopes or buffers of two runs that have the same name and parent: a family. */
#ifndef VIEWS_DIFF_SAME_NAMED_H
#define VIEWS_DIFF_SAME_NAMED_H

#include "views/diff/match.h"

struct candidate {
    uint32_t family; /* equal for the same name and parent, in both runs */
    enum diff_side side;
    uint32_t line;
    site_id site;       /* equal family, run and site count as one, as across ranks */
    uint32_t id;        /* its context or buffer */
    uint64_t signature; /* a hash of its behaviour; equal ones in both runs suggest a match */
};

typedef VEC(struct candidate) candidate_list;

/*
 * Numbers the candidates, and empties the list. If a family has the same size in both runs, its
 * members pair up in source order. Otherwise signatures decide, and ambiguous members share one
 * number: their sum is correct, whereas a guess could show false changes.
 */
void match_same_named(candidate_list *candidates, struct matching *matching);

#endif
