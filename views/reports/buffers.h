/* The size, traffic and use of each buffer, for the report and for the explorer. */
#ifndef VIEWS_REPORTS_BUFFERS_H
#define VIEWS_REPORTS_BUFFERS_H

#include "views/data/query.h"

/* Any count may be UNKNOWN, and the ratio NAN. */
struct buffer_row {
    buffer_id buffer;
    buffer_group_id group;
    string_id name;
    bool minor;
    uint64_t allocations;
    uint64_t bytes;
    uint64_t reads;
    uint64_t writes;
    uint64_t read_bytes;
    uint64_t written_bytes;
    uint64_t live_bytes;
    uint64_t live_at_peak;
    uint64_t live_at_end;
    double use_ratio; /* percent */

    /* A row may add up the buffers of a group. `buffer` is then the largest, by buffer_size(). */
    uint32_t members;
    buffer_id shown; /* the one that a pane draws; at first the same */
    uint64_t least_size;
    uint64_t most_size;
    uint64_t total_size;
};

typedef VEC(struct buffer_row) buffer_rows;

/* The totals of one buffer over the whole trace. */
struct buffer_row buffer_totals(const struct model *model, buffer_id buffer);

/* The buffers of a query, largest first; with `live_at`, only those that are live. */
buffer_rows buffers_compute(struct store *store, const struct query *query);

/* The same with one row for the buffers that ranks have in common. */
buffer_rows buffers_compute_groups(struct store *store, const struct query *query);

/* Appends "on 512 ranks: 4.0 KiB to 8.0 KiB, mean 6.0 KiB, most on rank 17", if it has several. */
void buffer_row_append_spread(const struct model *model, const struct buffer_row *row,
                              struct bytes *out);

#endif
