/* Buffers that only carry values from one loop to the next, which fusion eliminates. */
#ifndef VIEWS_FINDINGS_TEMPORARIES_H
#define VIEWS_FINDINGS_TEMPORARIES_H

#include "views/findings/rule.h"

/* The same two loops of the source code, once for each context in which they are adjacent. */
typedef VEC(const struct loop_pair *) pair_list;

/*
 * Appends a sentence that names the temporaries of one process, if there are any. Returns what
 * removing them takes off the peak, or 0 if that is not known.
 */
uint64_t temporaries_describe(const struct rule_context *rule_context, const pair_list *pairs,
                              struct bytes *out);

#endif
