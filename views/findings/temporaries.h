/* The buffers that only carry values from one loop to the next, and so go when the two are fused.
 */
#ifndef VIEWS_FINDINGS_TEMPORARIES_H
#define VIEWS_FINDINGS_TEMPORARIES_H

#include "views/findings/rule.h"

/* The meetings of two loops of the source, in different contexts. */
typedef VEC(const struct loop_pair *) pair_list;

/*
 * Appends a sentence that names those of one process, if there are any. Returns what their going
 * takes off the peak, or 0 if that is not known.
 */
uint64_t temporaries_describe(const struct rule_context *rule_context, const pair_list *pairs,
                              struct bytes *out);

#endif
