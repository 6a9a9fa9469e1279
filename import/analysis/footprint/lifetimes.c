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

/* A weighted median. Each value is spooled as a key's `time`, with its weight as `tiebreak`. */
struct median {
    struct spool *values;
    uint64_t total_weight;
};

struct lifetimes {
    struct spool *allocations;
    struct spool *needs;
    struct median use_ratio;
    struct median reuse_distance;
};

struct lifetimes *lifetimes_create(struct error *error)
{
    struct lifetimes *lifetimes = NEW(struct lifetimes);
    const size_t value_budget = SIDE_SPOOL_BUDGET / 4;
    lifetimes->allocations = allocation_series_create(error);
    lifetimes->needs = spool_create(sizeof(struct need_record), SIDE_SPOOL_BUDGET, error);
    lifetimes->use_ratio.values = spool_create(sizeof(struct spool_key), value_budget, error);
    lifetimes->reuse_distance.values = spool_create(sizeof(struct spool_key), value_budget, error);
    return lifetimes;
}

static void median_add(struct median *median, double value, uint64_t weight)
{
    spool_add(median->values,
              &(struct spool_key){.time = level_from_double(value), .tiebreak = weight});
    median->total_weight = count_add(median->total_weight, weight);
}

/* The mean of the middle two where the count is even, and NAN where it is 0. */
static double median_finish(struct median *median)
{
    double lower = NAN;
    double upper = NAN;
    uint64_t passed = 0;
    struct spool_key value;
    while (isnan(upper) && spool_next(median->values, &value)) {
        passed = count_add(passed, value.tiebreak);
        if (isnan(lower) && passed > (median->total_weight - 1) / 2)
            lower = level_to_double(value.time);
        if (passed > median->total_weight / 2)
            upper = level_to_double(value.time);
    }
    spool_close(median->values);
    return (lower + upper) / 2;
}

/* False for first visits and samples, which leave out some uses. */
static bool shows_every_use(const struct source *source)
{
    return source->accesses == EVIDENCE_ALL || source->accesses == EVIDENCE_STATIC;
}

static void add_use_metrics(struct memory *memory, const struct block *block)
{
    const struct model *model = memory->model;
    const struct allocation_item *life = &block->life;
    const uint64_t lived = model_time(model, life->when.end) - model_time(model, life->when.start);
    const uint64_t used = model_time(model, life->last_use) - model_time(model, life->first_use);
    struct buffer *buffer = &memory->model->buffers.items[block->buffer];
    buffer->life_time = count_add(buffer->life_time, lived);
    buffer->used_time = count_add(buffer->used_time, used);
    if (!source_shows_use(&memory_input_of(memory, buffer->space)->source))
        return;

    if (lived > 0)
        median_add(&memory->lifetimes->use_ratio, 100.0 * (double)used / (double)lived,
                   life->weight);
    median_add(&memory->lifetimes->reuse_distance,
               life->accesses < 2 ? INFINITY : (double)used / (double)(life->accesses - 1),
               life->weight);
}

/* The uses of a pool's blocks are not known, so it counts as needed for all its life. */
static bool is_pool(const struct block *block)
{
    return block->life.weight == 0;
}

static void add_need(struct memory *memory, const struct block *block)
{
    const struct buffer *buffer = &memory->model->buffers.items[block->buffer];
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
    allocation_series_add(memory->lifetimes->allocations, block->buffer, &block->life);
    if (memory->model->buffers.items[block->buffer].kind != BUFFER_ALLOCATED)
        return;
    add_use_metrics(memory, block);
    const space_id space = memory->model->buffers.items[block->buffer].space;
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

static struct level *create_levels(enum series_kind kind, size_t count)
{
    struct level *levels = NEW_ARRAY(struct level, count);
    for (uint32_t owner = 0; owner < count; owner++)
        levels[owner].series.key = (struct series_key){kind, owner, 0};
    return levels;
}

static void finish_levels(struct store_writer *store, struct level *levels, size_t count)
{
    for (size_t owner = 0; owner < count; owner++)
        level_finish(store, &levels[owner]);
    free(levels);
}

/* Replays the run with each block alive only while it is needed, which gives the lowest peak. */
static void write_needs(struct memory *memory)
{
    struct model *model = memory->model;
    struct store_writer *store = memory->sink->store;
    for (space_id id = 1; id < model->spaces.count; id++)
        if (model->spaces.items[id].peak != UNKNOWN &&
            shows_every_use(&memory_input_of(memory, id)->source))
            model->spaces.items[id].lowest_peak = 0;

    struct level *spaces = create_levels(SERIES_SPACE_NEEDED, model->spaces.count);
    struct level *buffers = create_levels(SERIES_BUFFER_NEEDED, model->buffers.count);
    struct need_record need;
    while (spool_next(memory->lifetimes->needs, &need.key)) {
        apply_need(store, &buffers[need.buffer], &need);
        struct space *space = &model->spaces.items[need.key.group];
        if (space->lowest_peak == UNKNOWN)
            continue;
        apply_need(store, &spaces[need.key.group], &need);
        space->lowest_peak = MAX(space->lowest_peak, spaces[need.key.group].value);
    }
    finish_levels(store, spaces, model->spaces.count);
    finish_levels(store, buffers, model->buffers.count);
}

void lifetimes_finish(struct memory *memory)
{
    struct lifetimes *lifetimes = memory->lifetimes;
    allocation_series_write(memory->sink, lifetimes->allocations);
    write_needs(memory);
    spool_close(lifetimes->needs);
    memory->model->overview.median_use_ratio = median_finish(&lifetimes->use_ratio);
    memory->model->overview.median_reuse_distance = median_finish(&lifetimes->reuse_distance);
    free(lifetimes);
}
