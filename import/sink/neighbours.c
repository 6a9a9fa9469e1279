/*
 * Judges whether two loops that follow each other could run in step. Iteration k of the second may
 * depend on iterations 0 to k of the first, and the code between them on none. A history cell has
 * the sequence numbers of its last write and read, so it is enough to remember where each
 * iteration of the first loop began.
 */
#include "base/alloc.h"
#include "import/sink/memory.h"

enum {
    MOST_RUNS = 1 << 16
};

/* Iterations that began at equal distances. */
struct run {
    uint64_t first;
    uint64_t step;
    uint64_t count;
};

struct visit {
    context_id context; /* 0 if there is none */
    struct interval sequences;
    uint64_t iterations;
    bool recorded_once;
    bool too_irregular;
    VEC(struct run) runs;
};

/* One depth of a track's loops. */
struct tier {
    struct visit previous;
    struct visit current;
    bool needed_between; /* code after `previous` depends on it */
    size_t pair;         /* index + 1, while `current` follows `previous` */
    /* The iteration of `previous` that has the number of the current one, and the next after it. */
    struct interval in_step;
    size_t next_run;
    uint64_t next_in_run;
};

typedef VEC(struct tier) tier_list;

/* What the second loop of a pair does with one buffer. Empty extents have the end 0. */
struct share {
    size_t pair;
    buffer_id buffer;
    uint64_t bytes;
    struct extent read_ahead; /* read by a later iteration of the first loop, too */
    struct extent written;
};

struct neighbours {
    VEC(tier_list) tracks;
    struct map pair_of_contexts; /* index + 1 */
    struct map share_of_key;     /* likewise */
    VEC(struct share) shares;
};

struct neighbours *neighbours_create(size_t track_count)
{
    struct neighbours *neighbours = NEW(struct neighbours);
    vec_extend(&neighbours->tracks, track_count);
    return neighbours;
}

/* The tier of the innermost open loop. Loops inside it have no neighbour from before this call. */
static struct tier *turn_tier(struct memory *memory, track_id track)
{
    tier_list *tiers = &memory->neighbours->tracks.items[track];
    const size_t depth = memory->loops.items[track].count;
    vec_extend(tiers, depth + 1);
    tiers->items[depth].previous.context = 0;
    return &tiers->items[depth - 1];
}

static void add_iteration(struct visit *visit, uint64_t sequence)
{
    struct run *run = visit->runs.count ? vec_last(&visit->runs) : NULL;
    visit->iterations++;
    if (run && run->count == 1)
        run->step = sequence - run->first;
    if (run && sequence == run->first + run->count * run->step)
        run->count++;
    else if (visit->runs.count < MOST_RUNS)
        vec_push(&visit->runs, (struct run){sequence, 0, 1});
    else
        visit->too_irregular = true;
}

/* Where the next iteration of the previous loop began; after the last, where that loop ended. */
static uint64_t take_iteration(struct tier *tier)
{
    if (tier->next_run == tier->previous.runs.count)
        return tier->previous.sequences.end;
    const struct run *run = &tier->previous.runs.items[tier->next_run];
    const uint64_t sequence = run->first + tier->next_in_run * run->step;
    if (++tier->next_in_run == run->count) {
        tier->next_run++;
        tier->next_in_run = 0;
    }
    return sequence;
}

static void meet(struct memory *memory, struct tier *tier)
{
    struct model *model = memory->model;
    struct map *pairs = &memory->neighbours->pair_of_contexts;
    const uint64_t key = map_key(tier->previous.context, tier->current.context);
    if (!map_get(pairs, key)) {
        vec_push(&model->loop_pairs, (struct loop_pair){.first = tier->previous.context,
                                                        .second = tier->current.context});
        map_set(pairs, key, model->loop_pairs.count);
    }
    tier->pair = map_get(pairs, key);
    struct loop_pair *pair = &model->loop_pairs.items[tier->pair - 1];
    pair->meetings++;
    pair->forbidden |= tier->needed_between || tier->previous.too_irregular;
    pair->approximate |= tier->previous.recorded_once || tier->current.recorded_once;
    tier->next_run = tier->next_in_run = 0;
    tier->in_step.start = take_iteration(tier);
    tier->in_step.end = take_iteration(tier);
}

void neighbours_enter_loop(struct memory *memory, track_id track)
{
    const struct open_loop *loop = vec_last(&memory->loops.items[track]);
    struct tier *tier = turn_tier(memory, track);
    if (model_context_site(memory->model, loop->context)->runtime)
        return; /* A library's loop is just code between the user's. */
    struct visit *visit = &tier->current;
    visit->context = loop->context;
    visit->sequences.start = memory->sequence;
    visit->recorded_once = loop->recorded_once;
    visit->too_irregular = false;
    visit->iterations = visit->runs.count = 0;
    add_iteration(visit, memory->sequence);
    if (loop->recorded_once)
        visit->iterations = loop->folded_iterations;
    if (tier->previous.context && tier->previous.context != visit->context)
        meet(memory, tier);
}

void neighbours_iterate(struct memory *memory, track_id track)
{
    struct tier *tier = turn_tier(memory, track);
    if (!tier->current.context || tier->current.recorded_once)
        return;
    add_iteration(&tier->current, memory->sequence);
    if (tier->pair)
        tier->in_step = (struct interval){tier->in_step.end, take_iteration(tier)};
}

void neighbours_leave_loop(struct memory *memory, track_id track)
{
    struct tier *tier = turn_tier(memory, track);
    if (!tier->current.context)
        return;
    if (tier->pair && tier->previous.iterations != tier->current.iterations)
        memory->model->loop_pairs.items[tier->pair - 1].unequal = true;
    const struct visit spare = tier->previous;
    tier->previous = tier->current;
    tier->previous.sequences.end = memory->sequence;
    tier->current = spare;
    tier->current.context = 0;
    tier->pair = 0;
    tier->needed_between = false;
}

static bool holds(struct interval sequences, uint64_t sequence)
{
    return sequences.start <= sequence && sequence < sequences.end;
}

static struct share *share_of(struct neighbours *neighbours, size_t pair, buffer_id buffer)
{
    const uint64_t key = map_key((uint32_t)pair, buffer);
    if (!map_get(&neighbours->share_of_key, key)) {
        vec_push(&neighbours->shares, (struct share){.pair = pair, .buffer = buffer});
        map_set(&neighbours->share_of_key, key, neighbours->shares.count);
    }
    return &neighbours->shares.items[map_get(&neighbours->share_of_key, key) - 1];
}

static void widen(struct extent *extent, const struct history_piece *piece)
{
    extent->start = extent->end ? MIN(extent->start, piece->start) : piece->start;
    extent->end = MAX(extent->end, piece->start + piece->length);
}

static void judge_in_second(struct memory *memory, const struct tier *tier, const struct use *use,
                            const struct history_piece *piece)
{
    const struct history_cell *cell = piece->cell;
    const bool write = use->access->flags & ACCESS_WRITE;
    const bool was_written = holds(tier->previous.sequences, cell->write_sequence);
    const bool was_read = holds(tier->previous.sequences, cell->read_sequence);
    struct loop_pair *pair = &memory->model->loop_pairs.items[tier->pair - 1];
    if (pair->forbidden || (!write && !was_written && !was_read))
        return;

    struct share *share = share_of(memory->neighbours, tier->pair, use->block->buffer);
    const bool in_order = !use->extent.stated && !tier->previous.recorded_once;
    const bool read_later = was_read && (!in_order || cell->read_sequence >= tier->in_step.end);
    pair->approximate |= piece->approximate || !in_order;
    pair->forbidden = was_written && in_order && cell->write_sequence >= tier->in_step.end;
    /* This read is about to replace the first loop's in the cell, so a later write cannot see it.
     */
    if (read_later)
        widen(&share->read_ahead, piece);
    if (write)
        widen(&share->written, piece);
    else if (!in_order && was_written)
        share->bytes = UNKNOWN;
    else if (in_order && holds(tier->in_step, MAX(cell->write_sequence, cell->read_sequence)))
        share->bytes = figure_add(share->bytes, piece->length);
}

static void judge_between(const struct memory *memory, struct tier *tier, const struct use *use,
                          const struct history_cell *cell)
{
    const bool was_written = holds(tier->previous.sequences, cell->write_sequence);
    const bool was_read = holds(tier->previous.sequences, cell->read_sequence);
    /* Calls reuse the stack, so overwriting it is no dependence. */
    const bool on_stack = memory->model->buffers.items[use->block->buffer].kind == BUFFER_STACK;
    if (use->access->flags & ACCESS_WRITE ? !on_stack && (was_written || was_read) : was_written)
        tier->needed_between = true;
}

void neighbours_take(struct memory *memory, const struct use *use,
                     const struct history_piece *piece)
{
    tier_list *tiers = &memory->neighbours->tracks.items[use->track];
    const size_t count = MIN(tiers->count, memory->loops.items[use->track].count + 1);
    for (size_t depth = 0; depth < count; depth++) {
        struct tier *tier = &tiers->items[depth];
        if (tier->pair)
            judge_in_second(memory, tier, use, piece);
        else if (tier->previous.context && !tier->current.context)
            judge_between(memory, tier, use, piece->cell);
    }
}

static void add_share(struct model *model, const struct share *share)
{
    struct loop_pair *pair = &model->loop_pairs.items[share->pair - 1];
    if (share->read_ahead.start < share->written.end &&
        share->written.start < share->read_ahead.end)
        pair->forbidden = true;
    if (model->buffers.items[share->buffer].minor)
        return;
    pair->shared_bytes = figure_add(pair->shared_bytes, share->bytes);
    if (share->bytes > pair->buffer_bytes) {
        pair->buffer = share->buffer;
        pair->buffer_bytes = share->bytes;
    }
}

void neighbours_finish(struct memory *memory)
{
    struct neighbours *neighbours = memory->neighbours;
    vec_each (const struct share, share, &neighbours->shares)
        add_share(memory->model, share);
    vec_each (tier_list, tiers, &neighbours->tracks) {
        vec_each (struct tier, tier, tiers) {
            vec_free(&tier->previous.runs);
            vec_free(&tier->current.runs);
        }
        vec_free(tiers);
    }
    vec_free(&neighbours->tracks);
    vec_free(&neighbours->shares);
    map_free(&neighbours->pair_of_contexts);
    map_free(&neighbours->share_of_key);
    free(neighbours);
}
