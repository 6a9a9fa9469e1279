/*
 * Judges whether two loops that follow each other could run in step. Iteration k of the second may
 * depend on iterations 0 to k of the first, and the code between them on none. A history cell has
 * the sequence numbers of its last write and read, and visits.h finds the iteration from those.
 *
 * A collector may give all but the first iterations as sums. Those are presumed to go on as the
 * first ones began, where those showed the same accesses and shared the same buffer.
 */
#include "base/alloc.h"
#include "import/analysis/dataflow/visits.h"

/* One depth of a track's loops. */
struct tier {
    struct visit previous;
    struct visit current;
    bool needed_between; /* code after `previous` depends on it */
    size_t pair;         /* index + 1, while `current` follows `previous` */
    size_t former_pair;  /* the same, of which `previous` was the second */
};

typedef VEC(struct tier) tier_list;

/* What the second loop of a pair does with one buffer. Bounds of nothing have the end 0. */
struct share {
    size_t pair;
    buffer_id buffer;
    uint64_t bytes;
    struct interval read_ahead; /* read by a later iteration of the first loop, too */
    struct interval spills;     /* likewise, but slots of the stack */
    struct interval written;
    bool flows;     /* it reads what the first loop wrote */
    bool confirmed; /* in iterations whose order is known */
    bool presumed;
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

static void meet(struct memory *memory, struct tier *tier, uint64_t occurrences)
{
    struct model *model = memory->model;
    struct map *pairs = &memory->neighbours->pair_of_contexts;
    const uint64_t key = map_key(tier->previous.context, tier->current.context);
    if (!map_get(pairs, key)) {
        vec_push(&model->loop_pairs, (struct loop_pair){.first = tier->previous.context,
                                                        .second = tier->current.context,
                                                        .in_step = true});
        map_set(pairs, key, model->loop_pairs.count);
    }
    tier->pair = map_get(pairs, key);
    struct loop_pair *pair = &model->loop_pairs.items[tier->pair - 1];
    pair->occurrences = count_add(pair->occurrences, occurrences);
    pair->forbidden |= tier->needed_between || tier->previous.too_irregular;
    pair->approximate |= tier->previous.recorded_once || tier->current.recorded_once;
}

void neighbours_enter_loop(struct memory *memory, track_id track)
{
    const struct open_loop *loop = vec_last(&memory->loops.items[track]);
    struct tier *tier = turn_tier(memory, track);
    if (model_context_site(memory->model, loop->context)->runtime)
        return; /* A library's loop is just code between the user's. */
    visit_begin(&tier->current, loop, memory->sequence);
    if (tier->previous.context == loop->context) {
        /* A loop that comes in pieces (SCOPE_CONTINUED) would be judged by only one of them. */
        tier->current.too_irregular = true;
        if (tier->former_pair)
            memory->model->loop_pairs.items[tier->former_pair - 1].forbidden = true;
    } else if (tier->previous.context) {
        meet(memory, tier, loop->visits);
    }
}

void neighbours_iterate(struct memory *memory, track_id track)
{
    struct tier *tier = turn_tier(memory, track);
    if (tier->current.context)
        visit_iterate(&tier->current, memory->sequence);
}

void neighbours_leave_loop(struct memory *memory, track_id track)
{
    struct tier *tier = turn_tier(memory, track);
    if (!tier->current.context)
        return;
    const struct open_loop *loop = vec_last(&memory->loops.items[track]);
    if (tier->current.has_sums)
        tier->current.iterations = loop->counted_iterations;
    if (tier->pair) {
        struct loop_pair *pair = &memory->model->loop_pairs.items[tier->pair - 1];
        pair->unequal |= tier->previous.iterations != tier->current.iterations;
        pair->iterations =
            count_add(pair->iterations, count_multiply(tier->current.iterations, loop->visits));
    }
    const struct visit spare = tier->previous;
    tier->previous = tier->current;
    tier->previous.sequences.end = memory->sequence;
    tier->current = spare;
    tier->current.context = 0;
    tier->former_pair = tier->pair;
    tier->pair = 0;
    tier->needed_between = false;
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

static void widen(struct interval *bounds, const struct history_piece *piece)
{
    bounds->start = bounds->end ? MIN(bounds->start, piece->extent.start) : piece->extent.start;
    bounds->end = MAX(bounds->end, extent_limit(&piece->extent));
}

static void note_lead(struct loop_pair *pair, struct share *share, struct lead lead)
{
    pair->approximate |= lead.least != lead.most;
    share->presumed |= lead.presumed;
    share->confirmed |= !lead.presumed && lead.most <= 0;
}

/* Without addresses or iterations, only whole buffers can be judged. */
static void judge_approximately(struct loop_pair *pair, struct share *share, bool was_read,
                                const struct history_piece *piece)
{
    pair->approximate = true;
    pair->in_step = false;
    if (was_read)
        widen(&share->read_ahead, piece);
    if (share->flows)
        share->bytes = UNKNOWN;
}

/*
 * Whether a lead is that of a slot of the stack which each loop uses for itself: the first in its
 * last iteration, and the second from its first. Like a register, it is then not followed.
 */
static bool is_spill(const struct memory *memory, const struct tier *tier, const struct use *use,
                     struct lead lead)
{
    enum {
        FEWEST_ITERATIONS = 8,
        OVERLAP_WINDOW = 2 /* A loop's last iteration may be only its test. */
    };
    const uint64_t iterations = tier->previous.iterations;
    return memory->model->buffers.items[use->block->buffer].kind == BUFFER_STACK &&
           iterations >= FEWEST_ITERATIONS && lead.least > 0 &&
           (uint64_t)lead.least + OVERLAP_WINDOW >= iterations;
}

static void judge_in_second(struct memory *memory, const struct tier *tier, size_t depth,
                            const struct use *use, const struct history_piece *piece)
{
    const struct history_cell *cell = piece->cell;
    const bool write = use->access->flags & ACCESS_WRITE;
    const bool was_written = interval_holds(tier->previous.sequences, cell->write_sequence);
    const bool was_read = interval_holds(tier->previous.sequences, cell->read_sequence);
    struct loop_pair *pair = &memory->model->loop_pairs.items[tier->pair - 1];
    if (pair->forbidden || (!write && !was_written && !was_read))
        return;

    struct share *share = share_of(memory->neighbours, tier->pair, use->block->buffer);
    pair->approximate |= piece->approximate;
    share->flows |= was_written && !write;
    if (write)
        widen(&share->written, piece);
    if (use->extent.stated || tier->previous.recorded_once) {
        judge_approximately(pair, share, was_read, piece);
        return;
    }

    const loop_stack *loops = &memory->loops.items[use->track];
    const struct placement now = visit_placement(&tier->current, loops, depth, use, &piece->extent);
    struct lead lead = {0};
    if (was_written) {
        lead = visit_lead(&tier->previous, cell->write_sequence, &now, &piece->extent);
        note_lead(pair, share, lead);
        const bool is_respilled = write && is_spill(memory, tier, use, lead);
        pair->forbidden = lead.most > 0 && !is_respilled;
        pair->approximate |= is_respilled;
        pair->in_step &= write || lead.least == 0;
    }
    if (was_read) {
        lead = visit_lead(&tier->previous, cell->read_sequence, &now, &piece->extent);
        note_lead(pair, share, lead);
        /* This is about to replace that read in the cell, so a later write cannot see it. */
        if (is_spill(memory, tier, use, lead))
            widen(&share->spills, piece);
        else if (lead.most > 0)
            widen(&share->read_ahead, piece);
    }
    const uint64_t latest = MAX(cell->write_sequence, cell->read_sequence);
    if (write || !interval_holds(tier->previous.sequences, latest) || lead.least || lead.most)
        return;
    /* Only the first of several reads of a byte could find it in a register or the cache. */
    const uint64_t bytes =
        count_multiply(extent_size(&piece->extent), loops->items[depth].repetitions);
    share->bytes =
        count_add(share->bytes, use->vague ? MIN(bytes, use_bytes_in(use, piece)) : bytes);
}

static void judge_between(const struct memory *memory, struct tier *tier, const struct use *use,
                          const struct history_cell *cell)
{
    const bool was_written = interval_holds(tier->previous.sequences, cell->write_sequence);
    const bool was_read = interval_holds(tier->previous.sequences, cell->read_sequence);
    /* Calls reuse the stack, so overwriting it is no dependence. */
    const bool on_stack = memory->model->buffers.items[use->block->buffer].kind == BUFFER_STACK;
    if (use->access->flags & ACCESS_WRITE ? !on_stack && (was_written || was_read) : was_written)
        tier->needed_between = true;
}

void neighbours_note_use(struct memory *memory, const struct use *use)
{
    const loop_stack *loops = &memory->loops.items[use->track];
    struct tier *tiers = memory->neighbours->tracks.items[use->track].items;
    for (size_t depth = loops->count; depth-- > 0 && (use->vague || loops->items[depth].in_nest);)
        if (tiers[depth].current.context)
            visit_note_use(&tiers[depth].current, loops, depth, use, memory->sequence);
}

void neighbours_take(struct memory *memory, const struct use *use,
                     const struct history_piece *piece)
{
    tier_list *tiers = &memory->neighbours->tracks.items[use->track];
    const loop_stack *loops = &memory->loops.items[use->track];
    const size_t count = MIN(tiers->count, loops->count + 1);
    for (size_t depth = 0; depth < count; depth++) {
        struct tier *tier = &tiers->items[depth];
        if (tier->pair)
            judge_in_second(memory, tier, depth, use, piece);
        else if (tier->previous.context && !tier->current.context)
            judge_between(memory, tier, use, piece->cell);
    }
}

static bool is_overwritten(const struct share *share, struct interval read)
{
    return read.start < share->written.end && share->written.start < read.end;
}

static void add_share(struct model *model, const struct share *share)
{
    struct loop_pair *pair = &model->loop_pairs.items[share->pair - 1];
    pair->forbidden |= is_overwritten(share, share->read_ahead);
    pair->approximate |= is_overwritten(share, share->spills);
    const bool baseless = share->presumed && !share->confirmed;
    pair->forbidden |= baseless && (share->flows || share->written.end);
    pair->presumed |= share->presumed;
    if (baseless || model->buffers.items[share->buffer].minor)
        return;
    pair->shared_bytes = count_add(pair->shared_bytes, share->bytes);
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
            visit_free(&tier->previous);
            visit_free(&tier->current);
        }
        vec_free(tiers);
    }
    vec_free(&neighbours->tracks);
    vec_free(&neighbours->shares);
    map_free(&neighbours->pair_of_contexts);
    map_free(&neighbours->share_of_key);
    free(neighbours);
}
