/* The access patterns of buffers, for the report and for the explorer. */
#ifndef VIEWS_REPORTS_ACCESS_H
#define VIEWS_REPORTS_ACCESS_H

#include "views/data/query.h"

enum {
    ACCESS_CACHE_LEVELS = 4
};

/* The patterns that share a buffer, a source line, a mode, a class and a stride. */
struct access_row {
    pattern_id pattern; /* the one with the most accesses, as a representative */
    uint64_t count;
    uint64_t misses[ACCESS_CACHE_LEVELS]; /* see access_cache_levels() */
};

typedef VEC(struct access_row) access_rows;

/* The busiest first. The caller frees them. */
access_rows access_compute(struct store *store, const struct query *query);

/* How many levels of the first simulated hierarchy the rows have misses for. A range has none. */
size_t access_cache_levels(const struct model *model, const struct query *query);

#endif
