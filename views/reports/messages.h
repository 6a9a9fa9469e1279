/* Message counts and bytes between ranks, for the report and for the explorer. */
#ifndef VIEWS_REPORTS_MESSAGES_H
#define VIEWS_REPORTS_MESSAGES_H

#include "views/data/query.h"

typedef VEC(struct message_total) message_total_list;

/*
 * A row for each pair of ranks, the most bytes first. The caller frees them. A message counts
 * where it is sent: if its sender's track is chosen, and the send lies in the range.
 */
message_total_list messages_compute(struct store *store, const struct query *query);

/* Adds the count and the bytes of `more`. */
static inline void message_total_add(struct message_total *sum, const struct message_total *more)
{
    sum->count = count_add(sum->count, more->count);
    sum->bytes = count_add(sum->bytes, more->bytes);
}

/* A sentence on which collectors record messages; NULL if the store has some. */
const char *messages_missing(const struct model *model);

#endif
