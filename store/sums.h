/* Totals by context over some spans or samples: the raw material of a profile. */
#ifndef STORE_SUMS_H
#define STORE_SUMS_H

#include "base/map.h"
#include "store/items.h"

struct sum {
    uint64_t context;
    uint64_t count;      /* calls, or samples */
    uint64_t amount;     /* time, or the samples' weight; may be UNKNOWN */
    uint64_t iterations; /* may be UNKNOWN */
};

/* A zeroed one is empty. */
struct sums {
    VEC(struct sum) rows;
    struct map row_of_context; /* row + 1 */
};

void sums_add(struct sums *sums, struct sum sum);

/* The part of a span that lies in `range`, which it must overlap. `bits` are the subtick bits. */
struct sum sum_of_span(const struct span_item *span, struct interval range, uint32_t bits);

/* Adds the part of a span or sample that lies in `range`, which it must overlap. */
void sums_add_item(struct sums *sums, enum series_kind kind, const union item *item,
                   struct interval range, uint32_t subtick_bits);

void sums_free(struct sums *sums);

#endif
