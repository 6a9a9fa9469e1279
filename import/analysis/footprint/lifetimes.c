/*
 * Computes the lowest peak and the medians from the lifetimes of blocks. A lifetime is known only
 * at the free, which is the wrong order for these, so the values are spooled.
 */
#include <math.h>

#include "base/alloc.h"
#include "import/analysis/footprint/allocation_series.h"
#include "import/analysis/footprint/footprint.h"
#include "store/evidence.h"

/*
 * Sorted by space, then sequence. The tiebreak is 0 where a block becomes needed, 1 where that
 * ends.
 */
struct need_record {
    struct spool_key key;
    position at;
    uint64_t buffer;
    uint64_t size;
};

struct lifetimes {
    struct allocation_spools allocations;
    struct spool *needs;
};

static struct lifetimes *lifetimes_create(const struct sink *sink)
{
    struct lifetimes *lifetimes = NEW(struct lifetimes);
    lifetimes->allocations = allocation_series_create(sink);
    lifetimes->needs = spool_create(sizeof(struct need_record), SIDE_SPOOL_BUDGET, sink->error);
    return lifetimes;
}

/* False for first visits, samples and bursts, which leave out some uses. */
static bool shows_every_use(const struct source *source)
{
    return (source->accesses == EVIDENCE_ALL && !source->narrowed && !source->bursts) ||
           source->accesses == EVIDENCE_STATIC;
}

static void add_use_metrics(struct memory *memory, const struct block *block)
{
    const struct model *model = memory->model;
    const struct allocation_item *life = &block->life;
    const uint64_t lived = model_time(model, life->when.end) - model_time(model, life->when.start);
    const uint64_t used = model_time(model, life->last_use) - model_time(model, life->first_use);
    struct buffer *buffer = memory_buffer(memory, block->buffer);
    buffer->life_time = count_add(buffer->life_time, lived);
    buffer->used_time = count_add(buffer->used_time, used);
    if (!source_shows_use(&memory_input_of(memory, buffer->space)->source))
        return;

    if (lived > 0)
        median_add(&memory->sink->medians[MEDIAN_USE_RATIO], 100.0 * (double)used / (double)lived,
                   life->weight, memory->sink->error);
    median_add(&memory->sink->medians[MEDIAN_REUSE_DISTANCE],
               life->accesses < 2 ? INFINITY : (double)used / (double)(life->accesses - 1),
               life->weight, memory->sink->error);
}

/*
 * The uses of a pool's blocks are not known, so it counts as needed for all its life.
 * So does a static array, which has no weight either.
 */
static bool is_pool(const struct block *block)
{
    return block->life.weight == 0;
}

static void add_need(struct memory *memory, const struct block *block)
{
    const struct buffer *buffer = memory_buffer(memory, block->buffer);
    const struct allocation_item *life = &block->life;
    const bool from_birth = buffer->input || is_pool(block);
    const bool to_death = buffer->output || is_pool(block);
    struct need_record begin = {
        .key = {.group = buffer->space,
                .time = from_birth ? life->birth_sequence : block->needed_from_sequence},
        .at = from_birth ? life->when.start : block->needed_from,
        .buffer = block->buffer,
        .size = life->size,
    };
    struct need_record end = begin;
    end.key.time = to_death ? life->death_sequence - 1 : life->last_sequence;
    end.key.tiebreak = 1;
    end.at = to_death ? life->when.end : life->last_use;
    spool_add(memory->lifetimes->needs, &begin.key);
    spool_add(memory->lifetimes->needs, &end.key);
}

void lifetimes_add(struct memory *memory, const struct block *block)
{
    if (!memory->lifetimes)
        memory->lifetimes = lifetimes_create(memory->sink);
    allocation_series_add(memory, &memory->lifetimes->allocations, block);
    const enum buffer_kind kind = memory_buffer(memory, block->buffer)->kind;
    if (kind == BUFFER_HELD_BEFORE)
        return;
    if (kind == BUFFER_ALLOCATED)
        add_use_metrics(memory, block);
    const space_id space = memory_buffer(memory, block->buffer)->space;
    if (block->life.first_sequence ||
        (is_pool(block) && shows_every_use(&memory_input_of(memory, space)->source)))
        add_need(memory, block);
}

static void apply_need(struct store_writer *store, struct level *level,
                       const struct need_record *need)
{
    const position at = MAX(need->at, level->since);
    if (need->key.tiebreak == 0)
        level_raise(store, level, at, need->size);
    else
        level_lower(store, level, at, need->size);
}

/* Replays the run with each block alive only while it is needed, which gives the lowest peak. */
static void write_needs(struct memory *memory)
{
    struct store_writer *store = memory->sink->store;
    struct need_record need;
    while (spool_next(memory->lifetimes->needs, &need.key)) {
        apply_need(store, &buffer_series(memory, (buffer_id)need.buffer)->needed, &need);
        struct space *space = &memory->model->spaces.items[need.key.group];
        struct level *needed = &memory->spaces.items[need.key.group].needed;
        if (space->lowest_peak == UNKNOWN)
            continue;
        apply_need(store, needed, &need);
        space->lowest_peak = MAX(space->lowest_peak, needed->value);
    }
    spool_close(memory->lifetimes->needs);
}

void lifetimes_finish_process(struct memory *memory)
{
    vec_each (const space_id, id, &memory->open_spaces)
        if (memory->model->spaces.items[*id].peak != UNKNOWN &&
            shows_every_use(&memory_input_of(memory, *id)->source))
            memory->model->spaces.items[*id].lowest_peak = 0;
    if (!memory->lifetimes)
        return;
    allocation_series_write(memory, &memory->lifetimes->allocations);
    write_needs(memory);
    vec_each (const space_id, id, &memory->open_spaces)
        level_finish(memory->sink->store, &memory->spaces.items[*id].needed);
    free(memory->lifetimes);
    memory->lifetimes = NULL;
}
