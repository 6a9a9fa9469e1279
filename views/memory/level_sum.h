/* The sum of several step functions of time, such as the footprints of all ranks on a host. */
#ifndef VIEWS_MEMORY_LEVEL_SUM_H
#define VIEWS_MEMORY_LEVEL_SUM_H

#include "store/store.h"

struct addend {
    struct series series;    /* of a space, or a counter of bytes */
    position end;            /* where its process ended; it counts as 0 from there on */
    struct interval silence; /* after its last sample, in which it still was at `held` */
    uint64_t held;
};

typedef VEC(struct addend) addend_list;

struct level_sum_peak {
    uint64_t bytes;
    position at; /* where it is first reached */
};

/* The highest sum in `range`, exactly. Peaks that do not coincide do not add up. */
struct level_sum_peak level_sum_peak(const addend_list *addends, struct interval range);

/* For each of `count` equal parts of `range`, the sum of each level's highest value in it. */
void level_sum_bounds(const addend_list *addends, struct interval range, size_t count,
                      uint64_t *bounds);

#endif
