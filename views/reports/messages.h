/* Who sends how much to whom, for the report and for the explorer. */
#ifndef VIEWS_REPORTS_MESSAGES_H
#define VIEWS_REPORTS_MESSAGES_H

#include "views/data/query.h"

typedef VEC(struct traffic) traffic_rows;

/*
 * A row for each pair of ranks, the most bytes first. The caller frees them. A message counts
 * where it is sent: if its sender's track is chosen, and the send lies in the range.
 */
traffic_rows messages_compute(struct store *store, const struct query *query);

/* Adds the count and the bytes of `more`. */
static inline void traffic_add(struct traffic *sum, const struct traffic *more)
{
    sum->count = figure_add(sum->count, more->count);
    sum->bytes = figure_add(sum->bytes, more->bytes);
}

/* A sentence on what would supply messages; NULL if the store has some. */
const char *messages_missing(const struct model *model);

#endif
