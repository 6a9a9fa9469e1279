#include "import/analysis/footprint/lives.h"

#include "import/sink/level.h"

/* Sorted by buffer, then birth. */
struct life_record {
    struct spool_key key;
    struct allocation_item life;
};

struct death {
    uint64_t sequence;
    position at;
    uint64_t size;
};

struct buffer_writer {
    struct store_writer *store;
    struct series_writer allocations;
    struct level live;
    VEC(struct death) deaths; /* of the blocks that are live: a heap, the earliest first */
};

struct spool *lives_create(struct error *error)
{
    return spool_create(sizeof(struct life_record), 2 * (size_t)SIDE_SPOOL_BUDGET, error);
}

void lives_add(struct spool *lives, buffer_id buffer, const struct allocation_item *life)
{
    const struct life_record record = {{.group = buffer, .time = life->birth_sequence}, *life};
    spool_add(lives, &record.key);
}

static void push_death(struct buffer_writer *writer, struct death death)
{
    vec_push(&writer->deaths, death);
    struct death *heap = writer->deaths.items;
    size_t at = writer->deaths.count - 1;
    for (; at > 0 && heap[(at - 1) / 2].sequence > death.sequence; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = death;
}

static struct death pop_death(struct buffer_writer *writer)
{
    struct death *heap = writer->deaths.items;
    const struct death earliest = heap[0];
    const size_t count = --writer->deaths.count;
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
    while (writer->deaths.count && writer->deaths.items[0].sequence <= sequence) {
        const struct death death = pop_death(writer);
        level_lower(writer->store, &writer->live, death.at, death.size);
    }
}

static void write_life(struct buffer_writer *writer, const struct allocation_item *life)
{
    series_append(writer->store, &writer->allocations, &(union item){.allocation = *life});
    end_blocks_up_to(writer, life->birth_sequence);
    level_raise(writer->store, &writer->live, life->when.start, life->size);
    if (life->freed)
        push_death(writer, (struct death){life->death_sequence, life->when.end, life->size});
}

static void turn_to_buffer(struct buffer_writer *writer, buffer_id next)
{
    end_blocks_up_to(writer, UINT64_MAX);
    level_finish(writer->store, &writer->live);
    series_finish(writer->store, &writer->allocations);
    writer->live = (struct level){.series.key = {SERIES_BUFFER_LIVE, next, 0}};
    writer->allocations = (struct series_writer){.key = {SERIES_ALLOCATIONS, next, 0}};
}

void lives_write(struct sink *sink, struct spool *lives)
{
    struct buffer_writer writer = {.store = sink->store};
    struct life_record record;
    for (uint64_t done = 0; spool_next(lives, &record.key); done++) {
        sink_progress(sink, "writing", done, spool_count(lives));
        if (record.key.group != writer.allocations.key.owner)
            turn_to_buffer(&writer, (buffer_id)record.key.group);
        write_life(&writer, &record.life);

        struct buffer *buffer = &sink->model->buffers.items[record.key.group];
        const uint64_t peak = sink->model->spaces.items[buffer->space].peak_sequence;
        if (record.life.birth_sequence <= peak && peak < record.life.death_sequence)
            buffer->live_at_peak += record.life.size;
    }
    turn_to_buffer(&writer, 0);
    vec_free(&writer.deaths);
    spool_close(lives);
}
