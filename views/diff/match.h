/*
 * Pairs the scopes or buffers of two runs by context and name. Edits move lines, so lines only
 * order items of the same name, such as two loops over i in one function.
 */
#ifndef VIEWS_DIFF_MATCH_H
#define VIEWS_DIFF_MATCH_H

#include "views/diff/diff.h"

/* Matched contexts or buffers have the same number. Numbers start at 1; 0 is the root context. */
struct matching {
    uint32_t *of[SIDE_COUNT]; /* by context or buffer id */
    uint32_t count;           /* the highest number */
};

/* Free each result. */
struct matching match_contexts(const struct model *const models[SIDE_COUNT]);
struct matching match_buffers(const struct model *const models[SIDE_COUNT],
                              const struct matching *contexts);
void matching_free(struct matching *matching);

#endif
