/*
 * Decides whether two adjacent loops could be fused. Iteration k of the second may depend only on
 * iterations 0 to k of the first, and the code between them on none. A history cell has the
 * sequence numbers of its last write and read, and visits.h maps those to iterations.
 *
 * Aggregated iterations are presumed to behave like the iterations in detail, provided that those
 * had the same access sites and shared the same buffer.
 */
#include "base/alloc.h"
#include "import/analysis/dataflow/dataflow.h"
#include "import/analysis/dataflow/visits.h"

/* The previous and the current loop at one nesting depth of a track. */
struct loop_level {
    struct visit previous;
    struct visit current;
    bool needed_between; /* code after `previous` depends on it */
    size_t pair;         /* index + 1, while `current` follows `previous` */
    size_t former_pair;  /* likewise, for the pair that ended with `previous` */
};

typedef VEC(struct loop_level) level_list;

/* What the second loop of a pair does with one buffer. An empty interval has the end 0. */
struct sharing {
    size_t pair;
    buffer_id buffer;
    uint64_t bytes;
    struct interval read_ahead; /* read by a later iteration of the first loop, too */
    struct interval spills;     /* likewise, but register spill slots */
    struct interval written;
    bool flows;     /* it reads what the first loop wrote */
    bool confirmed; /* in iterations whose order is known */
    bool presumed;
};

struct loop_pairs {
    VEC(level_list) tracks;
    struct map pair_of_contexts; /* index + 1 */
    struct map sharing_of_key;   /* likewise */
    VEC(struct sharing) sharings;
};

struct loop_pairs *loop_pairs_create(size_t track_count)
{
    struct loop_pairs *loop_pairs = NEW(struct loop_pairs);
    vec_extend(&loop_pairs->tracks, track_count);
    return loop_pairs;
}

/* The level of the innermost open loop. Also forgets the previous loop one level further in. */
static struct loop_level *current_level(struct memory *memory, track_id track)
{
    level_list *levels = &memory->loop_pairs->tracks.items[track];
    const size_t depth = memory->loops.items[track].count;
    vec_extend(levels, depth + 1);
    levels->items[depth].previous.context = 0;
    return &levels->items[depth - 1];
}

static void begin_pair(struct memory *memory, struct loop_level *level, uint64_t occurrences)
{
    struct model *model = memory->model;
    struct map *pairs = &memory->loop_pairs->pair_of_contexts;
    const uint64_t key = map_key(level->previous.context, level->current.context);
    if (!map_get(pairs, key)) {
        vec_push(&model->loop_pairs, (struct loop_pair){.first = level->previous.context,
                                                        .second = level->current.context,
                                                        .in_step = true});
        map_set(pairs, key, model->loop_pairs.count);
    }
    level->pair = map_get(pairs, key);
    struct loop_pair *pair = &model->loop_pairs.items[level->pair - 1];
    pair->occurrences = count_add(pair->occurrences, occurrences);
    pair->forbidden |= level->needed_between || level->previous.too_irregular;
    pair->approximate |= level->previous.recorded_once || level->current.recorded_once;
}

void loop_pairs_enter_loop(struct memory *memory, track_id track)
{
    const struct open_loop *loop = vec_last(&memory->loops.items[track]);
    struct loop_level *level = current_level(memory, track);
    if (model_context_site(memory->model, loop->context)->runtime)
        return; /* A library's loop is just code between the user's. */
    visit_begin(&level->current, loop, memory->sequence);
    if (level->previous.context == loop->context) {
        /* A loop in several pieces (SCOPE_CONTINUED) would be judged by only one of them. */
        level->current.too_irregular = true;
        if (level->former_pair)
            memory->model->loop_pairs.items[level->former_pair - 1].forbidden = true;
    } else if (level->previous.context) {
        begin_pair(memory, level, loop->visits);
    }
}

void loop_pairs_iterate(struct memory *memory, track_id track)
{
    struct loop_level *level = current_level(memory, track);
    if (level->current.context)
        visit_iterate(&level->current, memory->sequence);
}

void loop_pairs_leave_loop(struct memory *memory, track_id track)
{
    struct loop_level *level = current_level(memory, track);
    if (!level->current.context)
        return;
    const struct open_loop *loop = vec_last(&memory->loops.items[track]);
    if (level->current.has_aggregated)
        level->current.iterations = loop->counted_iterations;
    if (level->pair) {
        struct loop_pair *pair = &memory->model->loop_pairs.items[level->pair - 1];
        pair->unequal |= level->previous.iterations != level->current.iterations;
        pair->iterations =
            count_add(pair->iterations, count_multiply(level->current.iterations, loop->visits));
    }
    const struct visit spare = level->previous;
    level->previous = level->current;
    level->previous.sequences.end = memory->sequence;
    level->current = spare;
    level->current.context = 0;
    level->former_pair = level->pair;
    level->pair = 0;
    level->needed_between = false;
}

static struct sharing *sharing_of(struct loop_pairs *loop_pairs, size_t pair, buffer_id buffer)
{
    const uint64_t key = map_key((uint32_t)pair, buffer);
    if (!map_get(&loop_pairs->sharing_of_key, key)) {
        vec_push(&loop_pairs->sharings, (struct sharing){.pair = pair, .buffer = buffer});
        map_set(&loop_pairs->sharing_of_key, key, loop_pairs->sharings.count);
    }
    return &loop_pairs->sharings.items[map_get(&loop_pairs->sharing_of_key, key) - 1];
}

static void widen(struct interval *bounds, const struct history_piece *piece)
{
    bounds->start = bounds->end ? MIN(bounds->start, piece->extent.start) : piece->extent.start;
    bounds->end = MAX(bounds->end, extent_limit(&piece->extent));
}

static void note_distance(struct loop_pair *pair, struct sharing *sharing, struct distance distance)
{
    pair->approximate |= distance.least != distance.most;
    sharing->presumed |= distance.presumed;
    sharing->confirmed |= !distance.presumed && distance.most <= 0;
}

/* Without addresses or iterations, only whole buffers can be judged. */
static void judge_approximately(struct loop_pair *pair, struct sharing *sharing, bool was_read,
                                const struct history_piece *piece)
{
    pair->approximate = true;
    pair->in_step = false;
    if (was_read)
        widen(&sharing->read_ahead, piece);
    if (sharing->flows)
        sharing->bytes = UNKNOWN;
}

/*
 * Whether a distance comes from a spill slot that each loop uses privately: the first in its last
 * iteration, and the second from its first. Like a register, such a slot is no dependence.
 */
static bool is_spill(const struct memory *memory, const struct loop_level *level,
                     const struct block_use *use, struct distance distance)
{
    enum {
        FEWEST_ITERATIONS = 8,
        TOLERANCE = 2 /* A loop's last iteration may be only its test. */
    };
    const uint64_t iterations = level->previous.iterations;
    return memory_buffer(memory, use->block->buffer)->kind == BUFFER_STACK &&
           iterations >= FEWEST_ITERATIONS && distance.least > 0 &&
           (uint64_t)distance.least + TOLERANCE >= iterations;
}

static void judge_in_second(struct memory *memory, const struct loop_level *level, size_t depth,
                            const struct block_use *use, const struct history_piece *piece)
{
    const struct history_cell *cell = piece->cell;
    const bool write = use->access->flags & ACCESS_WRITE;
    const bool was_written = interval_holds(level->previous.sequences, cell->write_sequence);
    const bool was_read = interval_holds(level->previous.sequences, cell->read_sequence);
    struct loop_pair *pair = &memory->model->loop_pairs.items[level->pair - 1];
    if (pair->forbidden || (!write && !was_written && !was_read))
        return;

    struct sharing *sharing = sharing_of(memory->loop_pairs, level->pair, use->block->buffer);
    pair->approximate |= piece->approximate;
    sharing->flows |= was_written && !write;
    if (write)
        widen(&sharing->written, piece);
    if (use->extent.in_elements || level->previous.recorded_once) {
        judge_approximately(pair, sharing, was_read, piece);
        return;
    }

    const loop_stack *loops = &memory->loops.items[use->track];
    const struct placement now =
        visit_placement(&level->current, loops, depth, use, &piece->extent);
    struct distance distance = {0};
    if (was_written) {
        distance = visit_distance(&level->previous, cell->write_sequence, &now, &piece->extent);
        note_distance(pair, sharing, distance);
        const bool is_respilled = write && is_spill(memory, level, use, distance);
        pair->forbidden = distance.most > 0 && !is_respilled;
        pair->approximate |= is_respilled;
        pair->in_step &= write || distance.least == 0;
    }
    if (was_read) {
        distance = visit_distance(&level->previous, cell->read_sequence, &now, &piece->extent);
        note_distance(pair, sharing, distance);
        /* This use replaces that read in the cell, which hides it from a later write. */
        if (is_spill(memory, level, use, distance))
            widen(&sharing->spills, piece);
        else if (distance.most > 0)
            widen(&sharing->read_ahead, piece);
    }
    const uint64_t latest = MAX(cell->write_sequence, cell->read_sequence);
    if (write || !interval_holds(level->previous.sequences, latest) || distance.least ||
        distance.most)
        return;
    /* Only the first of several reads of a byte could find it in a register or the cache. */
    const uint64_t bytes =
        count_multiply(extent_size(&piece->extent), loops->items[depth].repetitions);
    sharing->bytes =
        count_add(sharing->bytes, use->bounds_only ? MIN(bytes, use_bytes_in(use, piece)) : bytes);
}

static void judge_between(const struct memory *memory, struct loop_level *level,
                          const struct block_use *use, const struct history_cell *cell)
{
    const bool was_written = interval_holds(level->previous.sequences, cell->write_sequence);
    const bool was_read = interval_holds(level->previous.sequences, cell->read_sequence);
    /* Calls reuse stack memory, so overwriting it is no dependence. */
    const bool on_stack = memory_buffer(memory, use->block->buffer)->kind == BUFFER_STACK;
    if (use->access->flags & ACCESS_WRITE ? !on_stack && (was_written || was_read) : was_written)
        level->needed_between = true;
}

void loop_pairs_note_use(struct memory *memory, const struct block_use *use)
{
    const loop_stack *loops = &memory->loops.items[use->track];
    struct loop_level *levels = memory->loop_pairs->tracks.items[use->track].items;
    for (size_t depth = loops->count;
         depth-- > 0 && (use->bounds_only || loops->items[depth].in_nest);)
        if (levels[depth].current.context)
            visit_note_use(&levels[depth].current, loops, depth, use, memory->sequence);
}

void loop_pairs_note_piece(struct memory *memory, const struct block_use *use,
                           const struct history_piece *piece)
{
    level_list *levels = &memory->loop_pairs->tracks.items[use->track];
    const loop_stack *loops = &memory->loops.items[use->track];
    const size_t count = MIN(levels->count, loops->count + 1);
    for (size_t depth = 0; depth < count; depth++) {
        struct loop_level *level = &levels->items[depth];
        if (level->pair)
            judge_in_second(memory, level, depth, use, piece);
        else if (level->previous.context && !level->current.context)
            judge_between(memory, level, use, piece->cell);
    }
}

static bool is_overwritten(const struct sharing *sharing, struct interval read)
{
    return read.start < sharing->written.end && sharing->written.start < read.end;
}

static void add_sharing(struct memory *memory, const struct sharing *sharing)
{
    struct loop_pair *pair = &memory->model->loop_pairs.items[sharing->pair - 1];
    pair->forbidden |= is_overwritten(sharing, sharing->read_ahead);
    pair->approximate |= is_overwritten(sharing, sharing->spills);
    const bool unconfirmed = sharing->presumed && !sharing->confirmed;
    pair->forbidden |= unconfirmed && (sharing->flows || sharing->written.end);
    pair->presumed |= sharing->presumed;
    if (unconfirmed || memory_buffer(memory, sharing->buffer)->minor)
        return;
    pair->shared_bytes = count_add(pair->shared_bytes, sharing->bytes);
    if (sharing->bytes > pair->buffer_bytes) {
        pair->buffer = sharing->buffer;
        pair->buffer_bytes = sharing->bytes;
    }
}

void loop_pairs_finish_process(struct memory *memory)
{
    vec_each (const struct sharing, sharing, &memory->loop_pairs->sharings)
        add_sharing(memory, sharing);
    vec_free(&memory->loop_pairs->sharings);
    map_free(&memory->loop_pairs->sharing_of_key);
}

void loop_pairs_finish(struct memory *memory)
{
    struct loop_pairs *loop_pairs = memory->loop_pairs;
    vec_each (level_list, levels, &loop_pairs->tracks) {
        vec_each (struct loop_level, level, levels) {
            visit_free(&level->previous);
            visit_free(&level->current);
        }
        vec_free(levels);
    }
    vec_free(&loop_pairs->tracks);
    map_free(&loop_pairs->pair_of_contexts);
    free(loop_pairs);
}
