/* The size, traffic and use of each buffer, for the report and for the explorer. */
#ifndef VIEWS_REPORTS_BUFFERS_H
#define VIEWS_REPORTS_BUFFERS_H

#include "views/data/query.h"

/* Any count may be UNKNOWN, and the ratio NAN. */
struct buffer_row {
    buffer_id buffer;
    bool minor;
    uint64_t allocations;
    uint64_t bytes;
    uint64_t reads;
    uint64_t writes;
    uint64_t read_bytes;
    uint64_t written_bytes;
    uint64_t live_bytes;
    double use_ratio; /* percent */
};

typedef VEC(struct buffer_row) buffer_rows;

/* The totals of one buffer over the whole trace. */
struct buffer_row buffer_totals(const struct model *model, buffer_id buffer);

/* The buffers of a query, largest first; with `live_at`, only those that are live. */
buffer_rows buffers_compute(struct store *store, const struct query *query);

#endif
