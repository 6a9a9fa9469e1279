/* The values of each counter, summed up. */
#ifndef VIEWS_REPORTS_COUNTERS_H
#define VIEWS_REPORTS_COUNTERS_H

#include "views/data/query.h"

struct counter_row {
    track_id track;
    uint64_t values;
    double total; /* NAN unless each value counts the events of an interval, as perf stat's do */
    double least;
    double most;
    double last;
};

typedef VEC(struct counter_row) counter_rows;

/* A row for each chosen counter that has a value in the range. The caller frees them. */
counter_rows counters_compute(struct store *store, const struct query *query);

#endif
