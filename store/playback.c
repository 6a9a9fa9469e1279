#include "store/playback.h"

#include "base/alloc.h"
#include "store/cursor.h"

/* The next event of one series, or the free of a live block. */
struct pending {
    struct memory_event event;
    uint64_t sequence;
    size_t cursor; /* that it came from */
};

struct playback {
    struct store *store;
    struct interval range;
    VEC(struct cursor) cursors;
    VEC(struct pending) heap; /* a binary heap, the earliest at the top */
    struct map live;          /* the blocks that have been allocated and not freed */
};

static bool is_earlier(const struct pending *left, const struct pending *right)
{
    if (left->event.at != right->event.at)
        return left->event.at < right->event.at;
    if (left->sequence != right->sequence)
        return left->sequence < right->sequence;
    if (left->event.kind != right->event.kind)
        return left->event.kind < right->event.kind;
    return left->cursor < right->cursor;
}

static void schedule(struct playback *playback, const struct pending *pending)
{
    vec_push(&playback->heap, *pending);
    struct pending *heap = playback->heap.items;
    size_t hole = playback->heap.count - 1;
    for (; hole > 0 && is_earlier(pending, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = *pending;
}

static struct pending take_earliest(struct playback *playback)
{
    struct pending *heap = playback->heap.items;
    const struct pending earliest = heap[0];
    const size_t count = --playback->heap.count;
    size_t hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * hole + 1) {
        child += child + 1 < count && is_earlier(&heap[child + 1], &heap[child]);
        if (!is_earlier(&heap[child], &heap[count]))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = heap[count];
    return earliest;
}

static void schedule_next_of(struct playback *playback, size_t index, buffer_id buffer)
{
    struct cursor *cursor = &playback->cursors.items[index];
    const union item *item = cursor_take(cursor);
    if (!item)
        return;
    struct pending next = {
        .event = {.at = MAX(item->when.start, playback->range.start), .buffer = buffer},
        .cursor = index,
    };
    next.event.item = *item;
    if (cursor->series.kind == SERIES_ALLOCATIONS) {
        next.event.kind = MEMORY_ALLOCATE;
        next.event.block = next.sequence = item->allocation.birth_sequence;
    } else {
        next.event.kind = item->access.write ? MEMORY_WRITE : MEMORY_READ;
        next.event.block = item->access.block;
    }
    schedule(playback, &next);
}

struct playback *playback_open(struct store *store, struct interval range)
{
    struct playback *playback = NEW(struct playback);
    playback->store = store;
    playback->range = range;
    return playback;
}

static void add_series(struct playback *playback, enum series_kind kind, buffer_id buffer)
{
    const struct series series = store_series(playback->store, kind, buffer, 0);
    vec_push(&playback->cursors, cursor_open(series, playback->range));
    schedule_next_of(playback, playback->cursors.count - 1, buffer);
}

void playback_add(struct playback *playback, buffer_id buffer, bool with_accesses)
{
    add_series(playback, SERIES_ALLOCATIONS, buffer);
    if (with_accesses)
        add_series(playback, SERIES_ACCESSES, buffer);
}

static void begin_life(struct playback *playback, struct pending birth)
{
    const struct allocation_item *life = &birth.event.item.allocation;
    map_set(&playback->live, birth.event.block, 1);
    if (!life->freed || life->when.end >= playback->range.end)
        return;
    struct pending death = birth;
    death.event.kind = MEMORY_FREE;
    death.event.at = life->when.end;
    death.sequence = life->death_sequence;
    schedule(playback, &death);
}

/*
 * Accesses have no sequence numbers. They come first at their position, once their block is live.
 */
static bool awaits_its_block(const struct playback *playback, const struct pending *pending)
{
    return pending->sequence < pending->event.block &&
           !map_get(&playback->live, pending->event.block);
}

bool playback_next(struct playback *playback, struct memory_event *event)
{
    if (playback->heap.count == 0)
        return false;
    struct pending next = take_earliest(playback);
    while (awaits_its_block(playback, &next)) {
        next.sequence = next.event.block;
        schedule(playback, &next);
        next = take_earliest(playback);
    }
    if (next.event.kind == MEMORY_ALLOCATE)
        begin_life(playback, next);
    if (next.event.kind == MEMORY_FREE)
        map_set(&playback->live, next.event.block, 0);
    else
        schedule_next_of(playback, next.cursor, next.event.buffer);
    *event = next.event;
    return true;
}

void playback_close(struct playback *playback)
{
    vec_each (struct cursor, cursor, &playback->cursors)
        cursor_close(cursor);
    vec_free(&playback->cursors);
    vec_free(&playback->heap);
    map_free(&playback->live);
    free(playback);
}
