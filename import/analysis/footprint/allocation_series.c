#include "import/analysis/footprint/allocation_series.h"

#include "import/sink/level.h"

/* The free of a block that was cold has a record of its own: too many would fill the heap. */
enum life_part {
    ONLY_FREE,
    ONLY_ALLOCATION,
    WHOLE_LIFE
};

/* Sorted by memory_buffer_index(), then sequence number, then part. */
struct life_record {
    struct spool_key key;
    struct allocation_item life;
};

struct pending_free {
    uint64_t sequence;
    position at;
    uint64_t size;
};

struct buffer_writer {
    struct store_writer *store;
    struct series_writer allocations;
    struct level live;
    VEC(struct pending_free) frees; /* of the live blocks: a min-heap */
};

struct spool *allocation_series_create(const struct sink *sink)
{
    /* Without accesses, the rest of each life is 0. */
    const size_t size = sink->has_accesses ? sizeof(struct life_record)
                                           : offsetof(struct life_record, life.first_use);
    return spool_create(size, 2 * (size_t)SIDE_SPOOL_BUDGET, sink->error);
}

void allocation_series_add(const struct memory *memory, struct spool *lifetimes,
                           const struct block *block)
{
    const struct allocation_item *life = &block->life;
    const size_t buffer = memory_buffer_index(memory, block->buffer);
    const bool is_split = block->was_cold && life->freed;
    struct life_record record = {
        {buffer, life->birth_sequence, is_split ? ONLY_ALLOCATION : WHOLE_LIFE, 0}, *life};
    spool_add(lifetimes, &record.key);
    record.key = (struct spool_key){buffer, life->death_sequence, ONLY_FREE, 0};
    if (is_split)
        spool_add(lifetimes, &record.key);
}

static void push_free(struct buffer_writer *writer, struct pending_free pending_free)
{
    vec_push(&writer->frees, pending_free);
    struct pending_free *heap = writer->frees.items;
    size_t at = writer->frees.count - 1;
    for (; at > 0 && heap[(at - 1) / 2].sequence > pending_free.sequence; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = pending_free;
}

static struct pending_free pop_free(struct buffer_writer *writer)
{
    struct pending_free *heap = writer->frees.items;
    const struct pending_free earliest = heap[0];
    const size_t count = --writer->frees.count;
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].sequence < heap[child].sequence;
        if (heap[count].sequence <= heap[child].sequence)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = heap[count];
    return earliest;
}

/* A block that ends where another begins, as in a realloc, ends first. */
static void end_blocks_up_to(struct buffer_writer *writer, uint64_t sequence)
{
    while (writer->frees.count && writer->frees.items[0].sequence <= sequence) {
        const struct pending_free pending_free = pop_free(writer);
        level_lower(writer->store, &writer->live, pending_free.at, pending_free.size);
    }
}

static void write_life(struct buffer_writer *writer, const struct life_record *record)
{
    const struct allocation_item *life = &record->life;
    end_blocks_up_to(writer, record->key.time);
    if (record->key.tiebreak == ONLY_FREE) {
        level_lower(writer->store, &writer->live, life->when.end, life->size);
        return;
    }
    series_append(writer->store, &writer->allocations, &(union item){.allocation = *life});
    level_raise(writer->store, &writer->live, life->when.start, life->size);
    if (life->freed && record->key.tiebreak == WHOLE_LIFE)
        push_free(writer, (struct pending_free){life->death_sequence, life->when.end, life->size});
}

static void switch_buffer(struct buffer_writer *writer, buffer_id next)
{
    end_blocks_up_to(writer, UINT64_MAX);
    level_finish(writer->store, &writer->live);
    series_finish(writer->store, &writer->allocations);
    writer->live = (struct level){.series.key = {SERIES_BUFFER_LIVE, next, 0}};
    writer->allocations = (struct series_writer){.key = {SERIES_ALLOCATIONS, next, 0}};
}

void allocation_series_write(struct memory *memory, struct spool *lifetimes)
{
    struct buffer_writer writer = {.store = memory->sink->store};
    struct life_record record = {0};
    for (uint64_t done = 1; spool_next(lifetimes, &record.key); done++) {
        sink_progress(memory->sink, "writing", done, spool_count(lifetimes));
        const buffer_id id = memory->first_buffer + (buffer_id)record.key.group - 1;
        if (id != writer.allocations.key.owner)
            switch_buffer(&writer, id);
        write_life(&writer, &record);

        struct buffer *buffer = memory_buffer(memory, id);
        const uint64_t peak = memory->model->spaces.items[buffer->space].peak_sequence;
        if (record.key.tiebreak != ONLY_FREE && record.life.birth_sequence <= peak &&
            peak < record.life.death_sequence)
            buffer->live_at_peak += record.life.size;
    }
    switch_buffer(&writer, 0);
    vec_free(&writer.frees);
    spool_close(lifetimes);
}
