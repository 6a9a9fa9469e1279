#include "import/analysis/footprint/allocation_series.h"

#include "import/sink/level.h"

/*
 * An allocation_item without the words that would only cost time in the spool. Its key is the
 * memory_buffer_index(), and then the sequence numbers of its birth and death.
 */
struct life_record {
    struct spool_key key; /* the last word is `freed` */
    struct interval when;
    uint64_t size;
    uint64_t weight;
    /* Only where the trace has accesses. */
    uint64_t accesses;
    struct interval used;
    struct interval sequences;
    struct interval touched;
};

/* It has the layout of a spool_key. */
struct free_record {
    uint64_t buffer;
    uint64_t sequence;
    position at;
    uint64_t size;
};

struct buffer_writer {
    struct store_writer *store;
    struct series_writer allocations;
    struct level live;
    struct spool *frees;
    const struct free_record *next_free;
};

struct allocation_spools allocation_series_create(const struct sink *sink)
{
    const size_t size =
        sink->has_accesses ? sizeof(struct life_record) : offsetof(struct life_record, accesses);
    return (struct allocation_spools){
        .lives = spool_create(size, 2 * (size_t)SIDE_SPOOL_BUDGET, sink->error),
        .frees = spool_create(sizeof(struct free_record), SIDE_SPOOL_BUDGET, sink->error),
    };
}

void allocation_series_add(const struct memory *memory, const struct allocation_spools *spools,
                           const struct block *block)
{
    const struct allocation_item *life = &block->life;
    const size_t buffer = memory_buffer_index(memory, block->buffer);
    if (life->freed)
        *(struct free_record *)spool_add_in_place(spools->frees) =
            (struct free_record){buffer, life->death_sequence, life->when.end, life->size};
    struct life_record *record = spool_add_in_place(spools->lives);
    record->key =
        (struct spool_key){buffer, life->birth_sequence, life->death_sequence, life->freed};
    record->when = life->when;
    record->size = life->size;
    record->weight = life->weight;
    if (!memory->sink->has_accesses)
        return;
    record->accesses = life->accesses;
    record->used = (struct interval){life->first_use, life->last_use};
    record->sequences = (struct interval){life->first_sequence, life->last_sequence};
    record->touched = (struct interval){life->touched_start, life->touched_end};
}

/* A block that ends where another begins, as in a realloc, ends first. */
static void end_blocks_up_to(struct buffer_writer *writer, uint64_t buffer, uint64_t sequence)
{
    for (const struct free_record *next;
         (next = writer->next_free) && next->buffer == buffer && next->sequence <= sequence;
         writer->next_free = spool_take(writer->frees))
        level_lower(writer->store, &writer->live, next->at, next->size);
}

static void write_life(struct buffer_writer *writer, const struct life_record *life)
{
    end_blocks_up_to(writer, life->key.group, life->key.time);
    series_add(writer->store, &writer->allocations)->allocation = (struct allocation_item){
        .when = life->when,
        .size = life->size,
        .weight = life->weight,
        .freed = life->key.sequence,
        .accesses = life->accesses,
        .birth_sequence = life->key.time,
        .death_sequence = life->key.tiebreak,
        .first_use = life->used.start,
        .last_use = life->used.end,
        .first_sequence = life->sequences.start,
        .last_sequence = life->sequences.end,
        .touched_start = life->touched.start,
        .touched_end = life->touched.end,
    };
    level_raise(writer->store, &writer->live, life->when.start, life->size);
}

void allocation_series_write(struct memory *memory, const struct allocation_spools *spools)
{
    struct buffer_writer writer = {
        .store = memory->sink->store,
        .frees = spools->frees,
        .next_free = spool_take(spools->frees),
    };
    const uint64_t count = spool_count(spools->lives);
    struct life_record life = {0};
    uint64_t done = 0;
    for (bool more = spool_next(spools->lives, &life.key); more;) {
        const uint64_t index = life.key.group;
        const buffer_id id = memory->first_buffer + (buffer_id)index - 1;
        struct buffer *buffer = memory_buffer(memory, id);
        const uint64_t peak = memory->model->spaces.items[buffer->space].peak_sequence;
        writer.live = (struct level){.series.key = {SERIES_BUFFER_LIVE, id, 0}};
        writer.allocations = (struct series_writer){.key = {SERIES_ALLOCATIONS, id, 0}};
        for (; more && life.key.group == index; more = spool_next(spools->lives, &life.key)) {
            sink_progress(memory->sink, "writing", ++done, count);
            write_life(&writer, &life);
            if (life.key.time <= peak && peak < life.key.tiebreak)
                buffer->live_at_peak += life.size;
        }
        end_blocks_up_to(&writer, index, UINT64_MAX);
        level_finish(writer.store, &writer.live);
        series_finish(writer.store, &writer.allocations);
    }
    spool_close(spools->lives);
    spool_close(spools->frees);
}
