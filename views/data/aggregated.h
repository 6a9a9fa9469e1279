/*
 * Of a loop's later iterations, a collector may give only sums. Their scopes lie end to end, each
 * as long as all its visits took, and only a few of their blocks and accesses are in the store.
 * Drawn as they are, those few would be spikes in a run that is otherwise at rest. So they are
 * spread over the stretch of time that they stand for.
 */
#ifndef VIEWS_DATA_AGGREGATED_H
#define VIEWS_DATA_AGGREGATED_H

#include "store/store.h"
#include "views/draw/axis.h"

/* Whether a span is as long as all the visits that it stands for, and not as one of them. */
bool span_is_aggregate(const struct model *model, const struct span_item *span);

/* Finds the stretch around `at` in which a thread of the process runs summed iterations. */
bool aggregated_interval_at(struct store *store, process_id process, position at,
                            struct interval *stretch);

/* Neighbouring columns of an axis that lie wholly in one such stretch. */
struct aggregated_columns {
    int first;
    int end;
    struct interval stretch; /* which may go on beyond the axis */
};

typedef VEC(struct aggregated_columns) aggregated_column_list;

/* Free the result. */
aggregated_column_list aggregated_columns_on(struct store *store, process_id process,
                                             const struct axis *axis);

/* How far a space's footprint is seen to rise in a stretch, above its level at both ends. */
uint64_t aggregated_transient_bytes(struct store *store, space_id space, struct interval stretch);

/*
 * Paints the accesses to a buffer, a cell for each column. In a summed run, from the buffer's first
 * use to its last, a cell has all the accesses of the stretch, and its `is_aggregated` is set.
 */
void aggregated_paint_accesses(struct store *store, buffer_id buffer, const struct axis *axis,
                               struct cell *cells, bool *is_aggregated);

#endif
