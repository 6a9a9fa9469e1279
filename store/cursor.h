/* Reads the items of a series that fall in a range, one after another. */
#ifndef STORE_CURSOR_H
#define STORE_CURSOR_H

#include "store/series.h"

struct cursor {
    struct series series;
    position from;
    uint64_t next; /* the index of the first item that is not yet fetched */
    uint64_t end;
    VEC(union item) fetched;
    size_t taken; /* of those */
};

/*
 * Gives the items that start before the end of `range` and last at least until its start. That
 * includes one that ends exactly there: the value in effect when the range began. Close the result.
 */
struct cursor cursor_open(struct series series, struct interval range);

/* The next item, or NULL after the last. It is valid until the next call on this cursor. */
const union item *cursor_peek(struct cursor *cursor);

/* The same, and moves past it. */
const union item *cursor_take(struct cursor *cursor);

void cursor_close(struct cursor *cursor);

/* The nearest position to `at` within `range`, whose end counts as within. */
static inline position interval_clamp(struct interval range, position at)
{
    return MIN(MAX(at, range.start), range.end);
}

#endif
