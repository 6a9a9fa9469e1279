/*
 * Classifies accesses by the dominant step between their addresses. docs/design.md has the rules.
 */
#include "base/alloc.h"
#include "base/number.h"
#include "base/recent_lines.h"
#include "import/analysis/access/access.h"
#include "import/analysis/access/copies.h"
#include "import/analysis/open_loops.h"

enum {
    CANDIDATES = 4,
    FEWEST_STEPS = 3,
    DOMINANT_PERCENT = 75,
    LOOPS_FOLLOWED = 6 /* from the outermost in */
};

/*
 * Finds a dominant step in constant space, with the Misra-Gries algorithm. A dominant step soon
 * keeps a slot for good, and `hits` counts it only from then on, so no count is too high.
 */
struct step_vote {
    struct candidate {
        int64_t step;
        uint64_t votes;
        uint64_t hits;
        uint64_t address; /* where it was last taken */
    } candidates[CANDIDATES];
    uint64_t steps;
};

/* How a pattern's address moves between iterations of one enclosing loop. */
struct loop_movement {
    uint64_t address;   /* of its first access in the latest iteration */
    context_id loop;    /* 0 until it has been in two iterations */
    bool non_unit_step; /* some step was not of one element */
};

struct walk {
    context_id loop; /* the innermost one */
    context_id outer_loop;
    bool has_own_steps; /* some entry of the innermost had several accesses */
    uint64_t last_address;
    uint64_t last_iteration;
    uint64_t last_sequence;
    uint64_t entry_address; /* of its first access in the current entry of that loop */
    uint64_t entry_accesses;
    struct extent shape; /* of its latest run, in all iterations of the nest */
    struct step_vote inner;
    struct step_vote paced; /* the same steps, divided by the iterations that they took */
    struct step_vote outer;
    struct loop_movement movement[LOOPS_FOLLOWED];
    struct recent_lines recent;
};

struct patterns {
    struct intern keys;
    VEC(struct walk) walks; /* by pattern */
};

struct patterns *patterns_create(void)
{
    struct patterns *patterns = NEW(struct patterns);
    vec_extend(&patterns->walks, 1);
    return patterns;
}

/* Counts `times` occurrences of `step`, the first of them from the address `from`. */
static void cast_votes(struct step_vote *vote, uint64_t from, int64_t step, uint64_t times)
{
    struct candidate *weakest = &vote->candidates[0];
    vote->steps = count_add(vote->steps, times);
    for (size_t at = 0; at < CANDIDATES; at++) {
        struct candidate *candidate = &vote->candidates[at];
        if (candidate->hits && candidate->step == step) {
            candidate->votes = count_add(candidate->votes, times);
            candidate->hits = count_add(candidate->hits, times);
            candidate->address = from;
            return;
        }
        if (candidate->votes < weakest->votes ||
            (candidate->votes == weakest->votes && candidate->hits < weakest->hits))
            weakest = candidate;
    }
    const uint64_t cancelled = MIN(times, weakest->votes);
    for (size_t at = 0; at < CANDIDATES; at++)
        vote->candidates[at].votes -= cancelled;
    if (times > cancelled)
        *weakest = (struct candidate){step, times - cancelled, times, from};
}

/* The candidate that dominates, or NULL. */
static const struct candidate *winner_of(const struct step_vote *vote)
{
    for (size_t at = 0; vote->steps >= FEWEST_STEPS && at < CANDIDATES; at++)
        if ((double)vote->candidates[at].hits * 100 >= (double)vote->steps * DOMINANT_PERCENT)
            return &vote->candidates[at];
    return NULL;
}

/* An access under a condition has no usual step of its own, but may have one for each iteration. */
static const struct candidate *usual_step(const struct walk *walk)
{
    const struct candidate *plain = winner_of(&walk->inner);
    return plain ? plain : winner_of(&walk->paced);
}

static uint64_t iteration_of(const loop_stack *loops)
{
    return loops->count ? vec_last(loops)->iteration : 0;
}

static void vote_inner(struct walk *walk, uint64_t from, int64_t step, uint64_t iterations,
                       uint64_t times)
{
    cast_votes(&walk->inner, from, step, times);
    const bool divides =
        iterations > 1 && iterations <= INT64_MAX && step % (int64_t)iterations == 0;
    cast_votes(&walk->paced, from, divides ? step / (int64_t)iterations : step, times);
}

/* Where an access would have been in the first iteration of its loop. */
static uint64_t entry_address_of(const struct walk *walk, const loop_stack *loops, uint64_t address)
{
    const struct candidate *step =
        walk->has_own_steps && iteration_of(loops) ? winner_of(&walk->paced) : NULL;
    return step ? address - iteration_of(loops) * (uint64_t)step->step : address;
}

/* The sequence number at the entry of the loop `levels_out` from the innermost; else 1. */
static uint64_t entry_of(const loop_stack *loops, size_t levels_out)
{
    return levels_out < loops->count ? loops->items[loops->count - 1 - levels_out].visit_sequence
                                     : 1;
}

/* Takes the step to the first access of a use, which stands for `times` such steps. */
static void take_step(struct walk *walk, const loop_stack *loops, uint64_t address, uint64_t times)
{
    if (walk->last_sequence >= entry_of(loops, 0)) {
        vote_inner(walk, walk->last_address, (int64_t)(address - walk->last_address),
                   iteration_of(loops) - walk->last_iteration, times);
        walk->entry_accesses++;
        walk->has_own_steps = true;
        return;
    }
    address = entry_address_of(walk, loops, address);
    if (walk->last_sequence >= entry_of(loops, 1)) {
        /* With one access per entry, the inner loop has no step of its own. */
        const int64_t step = (int64_t)(address - walk->entry_address);
        if (walk->entry_accesses == 1 && !walk->has_own_steps)
            vote_inner(walk, walk->entry_address, step, 1, times);
        else
            cast_votes(&walk->outer, walk->entry_address, step, times);
    }
    walk->entry_address = address;
    walk->entry_accesses = 1;
}

static void note_loop_step(struct pattern *pattern, struct walk *walk, const loop_stack *loops,
                           size_t depth, int64_t step)
{
    if (depth >= LOOPS_FOLLOWED)
        return;
    if (step)
        pattern->repeats_in &= ~(UINT64_C(1) << depth);
    walk->movement[depth].loop = loops->items[depth].context;
    walk->movement[depth].non_unit_step |= number_magnitude(step) != pattern->width;
}

/* Call this before take_step(), which updates the walk. */
static void note_movement(struct pattern *pattern, struct walk *walk, const loop_stack *loops,
                          uint64_t own)
{
    for (size_t at = MIN(loops->count, (size_t)LOOPS_FOLLOWED);
         at-- > 0 && walk->last_sequence < loops->items[at].iteration_sequence;) {
        const uint64_t address = at + 1 < loops->count ? entry_address_of(walk, loops, own) : own;
        if (walk->last_sequence >= loops->items[at].entry_sequence)
            note_loop_step(pattern, walk, loops, at,
                           (int64_t)(address - walk->movement[at].address));
        walk->movement[at].address = address;
    }
}

/* How many of the innermost loops are folded, so that their later iterations have no records. */
static size_t count_folds(const loop_stack *loops)
{
    size_t folds = 0;
    while (folds < loops->count &&
           loops->items[loops->count - 1 - folds].folded_iterations != UNKNOWN)
        folds++;
    return folds;
}

/* Takes the steps of all further iterations of the innermost `folds` loops. */
static void take_folded_steps(struct pattern *pattern, struct walk *walk, const loop_stack *loops,
                              size_t folds, const struct block_use *use)
{
    const uint64_t first = use->access->address;
    size_t strides_taken = use->strides ? 0 : SINK_RUN_DEPTH;
    for (size_t out = 0; out < folds; out++) {
        const size_t depth = loops->count - 1 - out;
        const struct open_loop *loop = &loops->items[depth];
        const int64_t stride =
            loop->affine && strides_taken < SINK_RUN_DEPTH ? use->strides[strides_taken++] : 0;
        if (loop->folded_iterations < 2)
            continue;
        const uint64_t times = count_multiply(loop->visits, loop->folded_iterations - 1);
        const uint64_t travel = (loop->folded_iterations - 1) * (uint64_t)stride;
        if (out == 0 || (out == 1 && walk->entry_accesses == 1))
            vote_inner(walk, first, stride, 1, times);
        else if (out == 1)
            cast_votes(&walk->outer, first, stride, times);
        note_loop_step(pattern, walk, loops, depth, stride);
        walk->last_address += travel;
        if (out == 0) {
            walk->entry_accesses = loop->folded_iterations;
            walk->last_iteration += loop->folded_iterations - 1;
            walk->has_own_steps = true;
        } else {
            walk->entry_address += travel;
        }
    }
}

static pattern_id pattern_of(struct memory *memory, const struct block_use *use)
{
    const struct sink_access *access = use->access;
    const uint32_t mode = access->flags & (ACCESS_WRITE | ACCESS_CONDITIONAL);
    const pattern_id id = intern_add(
        &memory->patterns->keys,
        INTERN_WORDS(map_key(use->block->buffer, access->site), map_key(use->context, use->track),
                     map_key(access->subset, access->width << 3 | mode)));
    if (id < memory->model->patterns.count)
        return id;

    const loop_stack *loops = &memory->loops.items[use->track];
    vec_push(&memory->patterns->walks,
             (struct walk){.loop = loops->count ? vec_last(loops)->context : 0,
                           .outer_loop = loops->count > 1 ? vec_last(loops)[-1].context : 0});
    vec_push(&memory->model->patterns,
             (struct pattern){
                 .buffer = use->block->buffer,
                 .site = access->site,
                 .context = use->context,
                 .track = use->track,
                 .write = mode & ACCESS_WRITE,
                 .conditional = (mode & ACCESS_CONDITIONAL) ||
                                memory->model->contexts.items[use->context].conditional,
                 .access_class = access->reported_class,
                 .subset = access->subset ? access->subset
                                          : memory->model->sites.items[access->site].formula,
                 .width = access->width,
                 .stride = NO_STRIDE,
                 .outer_stride = NO_STRIDE,
                 .first = use->when.start,
                 .repeats_in = (UINT64_C(1) << LOOPS_FOLLOWED) - 1,
             });
    return id;
}

static pattern_id count_use(struct memory *memory, const struct block_use *use)
{
    const pattern_id id = pattern_of(memory, use);
    struct pattern *pattern = &memory->model->patterns.items[id];
    pattern->count = count_add(pattern->count, use->weight);
    pattern->bytes = count_add(pattern->bytes, use->bytes);
    pattern->last = use->when.end;
    if (use->access->flags & ACCESS_ESTIMATED)
        pattern->estimated = count_add(pattern->estimated, use->weight);
    if (memory->unwatched)
        unwatched_note_use(memory, id, use);
    return id;
}

pattern_id patterns_add(struct memory *memory, const struct block_use *use)
{
    const pattern_id id = count_use(memory, use);
    struct pattern *pattern = &memory->model->patterns.items[id];
    const bool consecutive = memory->model->overview.source.accesses == EVIDENCE_ALL;
    if (use->extent.in_elements || (!consecutive && !use->strides)) {
        pattern->repeats_in = 0;
        return id;
    }

    struct walk *walk = &memory->patterns->walks.items[id];
    const loop_stack *loops = &memory->loops.items[use->track];
    const uint64_t address = use->access->address;
    const size_t folds = count_folds(loops);
    const uint64_t times = folds ? loops->items[loops->count - folds].visits : use->weight;
    /* Runs that share a site, as the copies in an unrolled loop may, each keep their own stride. */
    if (use->strides && folds && walk->last_sequence >= vec_last(loops)->entry_sequence) {
        walk->entry_accesses = 1;
    } else {
        note_movement(pattern, walk, loops, address);
        take_step(walk, loops, address, times);
    }
    if (recent_lines_miss(&walk->recent, address))
        pattern->jumps = count_add(pattern->jumps, times);
    walk->last_address = address;
    walk->last_iteration = iteration_of(loops);
    walk->last_sequence = memory->sequence;
    take_folded_steps(pattern, walk, loops, folds, use);
    return id;
}

void patterns_remember_shape(struct memory *memory, pattern_id pattern, const struct extent *shape)
{
    memory->patterns->walks.items[pattern].shape = *shape;
}

const struct extent *patterns_shape_within(const struct memory *memory, pattern_id pattern,
                                           const struct extent *bounds)
{
    const struct extent *shape = &memory->patterns->walks.items[pattern].shape;
    return shape->start == bounds->start && extent_limit(shape) == bounds->end ? shape : NULL;
}

bool patterns_seen_in_detail(const struct memory *memory, pattern_id pattern)
{
    const loop_stack *loops = &memory->loops.items[memory->model->patterns.items[pattern].track];
    return memory->patterns->walks.items[pattern].last_sequence >= entry_of(loops, 0);
}

pattern_id patterns_add_range(struct memory *memory, const struct block_use *use,
                              const struct sink_range *range)
{
    const pattern_id id = count_use(memory, use);
    struct pattern *pattern = &memory->model->patterns.items[id];
    if (!use->bounds_only) {
        struct walk *walk = &memory->patterns->walks.items[id];
        note_movement(pattern, walk, &memory->loops.items[use->track], range->address);
        walk->last_sequence = memory->sequence;
        pattern->stride = pattern->width;
        return id;
    }
    if (!patterns_shape_within(memory, id, &use->extent))
        pattern->repeats_in = 0;
    if (range->access_class == CLASS_INDIRECT) {
        const uint64_t jumps = count_share(use->weight, MIN(range->jump_percent, 100U), 100);
        pattern->jumps = count_add(pattern->jumps, jumps);
    } else if (range->access_class == pattern->access_class && range->access_class) {
        const bool known = range->stride != 0 || range->access_class == CLASS_CONSTANT;
        pattern->stride = known ? range->stride : NO_STRIDE;
    }
    return id;
}

static void classify(struct pattern *pattern, const struct walk *walk)
{
    for (const struct loop_movement *in = walk->movement; in < walk->movement + LOOPS_FOLLOWED;
         in++)
        if (in->loop && in->loop != walk->loop && !in->non_unit_step && pattern->width)
            pattern->linear_loop = in->loop;
    if (walk->inner.steps < FEWEST_STEPS)
        return;
    const struct candidate *inner = usual_step(walk);
    const struct candidate *outer = winner_of(&walk->outer);
    if (outer)
        pattern->outer_stride = outer->step;
    if (!inner) {
        pattern->access_class = CLASS_INDIRECT;
        return;
    }
    /* Without a width, any step of up to a word may be one element. */
    const uint64_t element = pattern->width ? pattern->width : sizeof(uint64_t);
    pattern->stride = inner->step;
    if (inner->step == 0)
        pattern->access_class = CLASS_CONSTANT;
    else
        pattern->access_class =
            number_magnitude(inner->step) <= element ? CLASS_LINEAR : CLASS_STRIDED;
}

void patterns_finish(struct memory *memory)
{
    struct patterns *patterns = memory->patterns;
    struct pattern_place *places = NEW_ARRAY(struct pattern_place, memory->model->patterns.count);
    for (pattern_id id = 1; id < memory->model->patterns.count; id++) {
        const struct walk *walk = &patterns->walks.items[id];
        const struct candidate *step = usual_step(walk);
        classify(&memory->model->patterns.items[id], walk);
        places[id] = (struct pattern_place){
            .loop = walk->loop,
            .outer_loop = walk->outer_loop,
            .address = step ? step->address : walk->last_address,
            .has_stride = step && step->step,
            .has_own_steps = walk->has_own_steps,
        };
    }
    copies_classify(memory->model, places);
    free(places);
    intern_free(&patterns->keys);
    vec_free(&patterns->walks);
    free(patterns);
}
