#include "views/findings/life.h"

#include "store/evidence.h"

enum {
    MOST_STAYS = 1 << 14
};

static void add_block(struct life *life, const struct allocation_item *block)
{
    if (!life->stays.count || block->when.start > vec_last(&life->stays)->when.end)
        vec_push(&life->stays, (struct stay){.when = block->when,
                                             .first_use = UNKNOWN,
                                             .weight = block->weight,
                                             .freed = true});
    struct stay *stay = vec_last(&life->stays);
    stay->when.end = MAX(stay->when.end, block->when.end);
    stay->blocks++;
    stay->bytes = count_add(stay->bytes, block->size);
    stay->freed = stay->freed && block->freed;
    if (!block->first_sequence)
        return;
    stay->first_use = MIN(stay->first_use, block->first_use);
    stay->last_use = MAX(stay->last_use, block->last_use);
    life->widest_touch = MAX(life->widest_touch, block->touched_end - block->touched_start);
}

struct life life_read(struct store *store, buffer_id buffer)
{
    const struct model *model = store_model(store);
    const struct buffer *row = &model->buffers.items[buffer];
    struct life life = {.buffer = buffer};
    if (!trace_shows_use(model) || !evidence_has_events(row->access_evidence) ||
        (!row->reads && !row->writes))
        return life;

    struct series blocks = store_series(store, SERIES_ALLOCATIONS, buffer, 0);
    union item item;
    uint64_t shown = 0;
    for (uint64_t at = 0; life.stays.count <= MOST_STAYS && series_get(&blocks, at, &item); at++) {
        add_block(&life, &item.allocation);
        shown = count_add(shown, item.allocation.weight);
    }
    life.has_unshown_stays =
        shown < row->allocations || model->contexts.items[row->context].aggregated_calls;
    if (life.stays.count > MOST_STAYS)
        life_free(&life);
    return life;
}

void life_free(struct life *life)
{
    vec_free(&life->stays);
}

uint64_t life_count_stays(struct store *store, buffer_id buffer)
{
    /* Each birth and each death begins a level, except a death that leaves no block. */
    const uint64_t events = 2 * store_series(store, SERIES_ALLOCATIONS, buffer, 0).root.count;
    const uint64_t levels = store_series(store, SERIES_BUFFER_LIVE, buffer, 0).root.count;
    return events - MIN(events, levels);
}
