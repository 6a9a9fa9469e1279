/* How buffers are walked, for the report and for the explorer. */
#ifndef VIEWS_REPORTS_ACCESS_H
#define VIEWS_REPORTS_ACCESS_H

#include "views/query.h"

/* The patterns that share a buffer, a source line, a mode, a class and a stride. */
struct access_row {
    pattern_id pattern; /* the busiest of them, which stands for all */
    uint64_t count;
};

typedef VEC(struct access_row) access_rows;

/* The busiest first. The caller frees them. */
access_rows access_compute(struct store *store, const struct query *query);

#endif
