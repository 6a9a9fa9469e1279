/*
 * Aggregated iterations are a loop's later iterations, for which a collector gives only totals.
 * Their scopes lie end to end, each as long as all its visits took, and the store has only a few of
 * their blocks and accesses. Those would be drawn as misleading spikes, so they are spread over the
 * whole aggregated interval.
 */
#ifndef VIEWS_DATA_AGGREGATED_H
#define VIEWS_DATA_AGGREGATED_H

#include "store/store.h"
#include "views/data/stays.h"
#include "views/draw/axis.h"

/* Whether a span's length is the total of all its visits, and not that of one. */
bool span_is_aggregate(const struct model *model, const struct span_item *span);

/* Whether `at` lies in an interval of totals, so that any of its calls may be there. */
bool aggregated_calls_cover(struct store *store, track_id track, position at);

/* Finds the interval around `at` in which a thread of the process runs aggregated iterations. */
bool aggregated_interval_at(struct store *store, process_id process, position at,
                            struct interval *interval);

enum {
    /* The threads of a process mostly run the same loops, and each costs a query a column. */
    MOST_THREADS_CHECKED = 8
};

/* The same for many positions near each other. The caller frees `stays`. */
struct aggregation {
    process_id process;
    size_t count;
    track_id threads[MOST_THREADS_CHECKED];
    struct stays stays;
};

struct aggregation aggregation_open(struct store *store, process_id process);
bool aggregation_find(struct aggregation *aggregation, position at, struct interval *interval);

/* Neighbouring columns of an axis that lie wholly in one such interval. */
struct aggregated_columns {
    int first;
    int end;
    struct interval interval; /* which may go on beyond the axis */
};

typedef VEC(struct aggregated_columns) aggregated_column_list;

/* Free the result. */
aggregated_column_list aggregated_columns_on(struct store *store, process_id process,
                                             const struct axis *axis);

/* How far a space's footprint is seen to rise in an interval, above its level at both ends. */
uint64_t aggregated_transient_bytes(struct store *store, space_id space, struct interval interval);

/*
 * Paints the accesses to a buffer, a cell for each column. In aggregated iterations between the
 * buffer's first and last use, a cell has all accesses of the interval, and `is_aggregated` is set.
 */
void aggregated_paint_accesses(struct store *store, buffer_id buffer, const struct axis *axis,
                               struct cell *cells, bool *is_aggregated);

#endif
