/* The access patterns of buffers, for the report and for the explorer. */
#ifndef VIEWS_REPORTS_ACCESS_H
#define VIEWS_REPORTS_ACCESS_H

#include "views/data/query.h"
#include "views/data/scope_times.h"
#include "views/data/traffic.h"

enum {
    ACCESS_CACHE_LEVELS = 4
};

/* The patterns that share a buffer, a source line, a mode, a class and a stride. */
struct access_row {
    pattern_id pattern; /* the one with the most accesses, as a representative */
    uint64_t count;
    uint64_t bytes; /* may be UNKNOWN */
    struct line_traffic traffic;
    bool is_estimate;                     /* some of the accesses were not watched */
    uint64_t time;                        /* see access_compute_by_loop() */
    uint64_t misses[ACCESS_CACHE_LEVELS]; /* see access_cache_levels() */
};

typedef VEC(struct access_row) access_rows;

/* The busiest first. The caller frees them. */
access_rows access_compute(struct store *store, const struct query *query);

/*
 * The same, with the rows of different loops apart. The time of a scope is shared among its
 * accesses by their number; `times` may be NULL.
 */
access_rows access_compute_by_loop(struct store *store, const struct query *query,
                                   const struct scope_times *times);

/* How many levels of the first simulated hierarchy the rows have misses for. A range has none. */
size_t access_cache_levels(const struct model *model, const struct query *query);

#endif
