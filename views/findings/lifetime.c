#include "views/findings/lifetime.h"

#include "store/evidence.h"

enum {
    MOST_INTERVALS = 1 << 14
};

static void add_block(struct lifetime *lifetime, const struct allocation_item *block)
{
    if (!lifetime->intervals.count || block->when.start > vec_last(&lifetime->intervals)->when.end)
        vec_push(&lifetime->intervals, (struct live_interval){.when = block->when,
                                                              .first_use = UNKNOWN,
                                                              .weight = block->weight,
                                                              .freed = true});
    struct live_interval *live = vec_last(&lifetime->intervals);
    live->when.end = MAX(live->when.end, block->when.end);
    live->blocks++;
    live->bytes = count_add(live->bytes, block->size);
    live->freed = live->freed && block->freed;
    if (!block->first_sequence)
        return;
    live->first_use = MIN(live->first_use, block->first_use);
    live->last_use = MAX(live->last_use, block->last_use);
    lifetime->highest_touch = MAX(lifetime->highest_touch, block->touched_end);
    lifetime->widest_touch = MAX(lifetime->widest_touch, block->touched_end - block->touched_start);
}

struct lifetime lifetime_read(struct store *store, buffer_id buffer)
{
    const struct model *model = store_model(store);
    const struct buffer *row = model_buffer(model, buffer);
    struct lifetime lifetime = {.buffer = buffer};
    if (!trace_shows_use(model) || !evidence_has_events(row->access_evidence) ||
        (!row->reads && !row->writes))
        return lifetime;

    struct series blocks = store_series(store, SERIES_ALLOCATIONS, buffer, 0);
    union item item;
    uint64_t shown = 0;
    for (uint64_t at = 0;
         lifetime.intervals.count <= MOST_INTERVALS && series_get(&blocks, at, &item); at++) {
        add_block(&lifetime, &item.allocation);
        shown = count_add(shown, item.allocation.weight);
    }
    lifetime.partly_aggregated =
        shown < row->allocations || model_context(model, row->context)->aggregated_calls;
    if (lifetime.intervals.count > MOST_INTERVALS)
        lifetime_free(&lifetime);
    return lifetime;
}

void lifetime_free(struct lifetime *lifetime)
{
    vec_free(&lifetime->intervals);
}

uint64_t lifetime_count_intervals(struct store *store, buffer_id buffer)
{
    /* Each allocation and each free begins a level, except a free that leaves no block. */
    const uint64_t events = 2 * store_series(store, SERIES_ALLOCATIONS, buffer, 0).root.count;
    const uint64_t levels = store_series(store, SERIES_BUFFER_LIVE, buffer, 0).root.count;
    return events - MIN(events, levels);
}

uint64_t lifetime_most_bytes(struct store *store, enum series_kind kind, buffer_id buffer)
{
    const struct series levels = store_series(store, kind, buffer, 0);
    struct cell cell = {0};
    series_paint(&levels, &(struct grid){0, store_model(store)->overview.end + 1, 1, &cell});
    return cell.highest;
}
