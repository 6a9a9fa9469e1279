#include "store/cursor.h"

enum {
    /* Otherwise, merging more series than the cache holds would decode a node for each item. */
    FETCHED_AT_ONCE = 32
};

struct cursor cursor_open(struct series series, struct interval range)
{
    /* Any earlier allocation may reach into the range; of other items, only the last. */
    const uint64_t before =
        series.kind == SERIES_ALLOCATIONS ? 0 : series_count_before(&series, range.start);
    return (struct cursor){
        .series = series,
        .from = range.start,
        .next = before - (before > 0),
        .end = series_count_before(&series, range.end),
    };
}

static void fetch(struct cursor *cursor)
{
    cursor->fetched.count = cursor->taken = 0;
    while (cursor->next < cursor->end && cursor->fetched.count < FETCHED_AT_ONCE) {
        union item item;
        if (!series_get(&cursor->series, cursor->next++, &item))
            cursor->next = cursor->end; /* store_error() reports the damage. */
        else if (item.when.end >= cursor->from)
            vec_push(&cursor->fetched, item);
    }
}

const union item *cursor_peek(struct cursor *cursor)
{
    if (cursor->taken == cursor->fetched.count)
        fetch(cursor);
    return cursor->taken < cursor->fetched.count ? &cursor->fetched.items[cursor->taken] : NULL;
}

const union item *cursor_take(struct cursor *cursor)
{
    const union item *item = cursor_peek(cursor);
    cursor->taken += item != NULL;
    return item;
}

void cursor_close(struct cursor *cursor)
{
    vec_free(&cursor->fetched);
}
