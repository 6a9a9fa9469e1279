/*
 * Finds the dependences in an affine nest without expanding its iterations. Only the order of the
 * accesses to each address matters. So each block is analysed alone, and a loop is replaced by a
 * few passes through its body, in each of which a run stands for many iterations:
 *
 * - If all strides are 0, the first iteration is one pass and all others are a second.
 * - If all strides are equal, the body's addresses are cut into slabs of that size. The runs in the
 *   slab furthest ahead reach every address first, so they are the first pass, and so on backward.
 * - If all runs are reads, their order only decides the last reader, and one pass is enough.
 * - Otherwise each iteration is a pass if that is cheap; if not, the edges are approximate.
 *
 * Each pass counts as a new iteration, so an edge between two passes is loop-carried.
 */
#include "base/number.h"
#include "import/analysis/access/nest.h"
#include "import/analysis/dataflow/dataflow.h"
#include "import/analysis/open_loops.h"

enum {
    /* Budgets for one pass per iteration. Each such pass can fragment the history further. */
    AFFORDABLE_PARTS = 256,
    MOST_SINGLE_ITERATIONS = 64,
    /* Passes multiply with the depth. */
    MOST_SPLIT_LOOPS = 8,
    MOST_CUTS = 16,
    FURTHEST_COPY = 64 /* in parts, from the one before it */
};

/* The iterations of a loop that the current run stands for, and the same for the loops around. */
struct pass {
    const struct pass *outer;
    const struct nest_step *loop;
    uint64_t first;
    uint64_t count;
    unsigned split_loops; /* how many of these loops need several passes */
    bool unordered;
    bool approximate; /* the order of reads and writes is lost */
    bool reads_only;  /* writes are left to a later pass */
};

struct part_list {
    const struct nest_part *items;
    size_t count;
};

struct flow {
    struct memory *memory;
    const struct nest *nest;
    track_id track;
    uint64_t weight; /* of the folded loops around the nest */
    uint64_t affordable_parts;
    bool several_contexts;
};

static void take_loop(struct flow *flow, const struct nest_step *loop, const struct pass *outer,
                      struct part_list parts);

static bool writes(const struct nest_part *part)
{
    return part->step->access.flags & ACCESS_WRITE;
}

static int64_t offset_of(const struct nest_part *part, const struct pass *pass)
{
    const struct nest_step *run = part->step;
    int64_t offset = (int64_t)(run->access.address - run->use.block->address + part->skipped);
    for (; pass; pass = pass->outer)
        offset += (int64_t)pass->first * nest_stride(run, pass->loop);
    return offset;
}

/* Sets the use's extent to that of a part in a pass, and the placement of each enclosing loop. */
static void place(const struct flow *flow, const struct nest_part *part, const struct pass *pass,
                  struct block_use *use)
{
    struct open_loop *const innermost = vec_last(&flow->memory->loops.items[flow->track]);
    struct repeat repeats[SINK_RUN_DEPTH];
    size_t dimensions = 0;
    int64_t start = offset_of(part, pass);
    int64_t end = start + (int64_t)part->length;
    for (size_t out = 0; pass; pass = pass->outer, out++) {
        const int64_t stride = nest_stride(part->step, pass->loop);
        const int64_t travel = stride * (int64_t)(pass->count - 1);
        (innermost - out)->placement = (struct placement){
            pass->first, pass->count, stride, start, end, .unordered = pass->unordered};
        start += MIN(travel, 0);
        end += MAX(travel, 0);
        if (travel)
            repeats[dimensions++] = (struct repeat){number_magnitude(stride), pass->count};
    }
    use->extent = (struct extent){.start = (uint64_t)start, .end = (uint64_t)start + part->length};
    use->bounds_only = !extent_repeat(&use->extent, repeats, dimensions);
}

/*
 * Sets the `repetitions` of each enclosing loop. Returns how often the part executes in the pass.
 */
static uint64_t count_visits(const struct flow *flow, const struct nest_part *part,
                             const struct pass *pass, struct open_loop *loop, uint64_t *repetitions)
{
    *repetitions = flow->weight;
    const uint64_t visits =
        pass->outer ? count_visits(flow, part, pass->outer, loop - 1, repetitions) : flow->weight;
    loop->repetitions = *repetitions;
    if (!nest_stride(part->step, pass->loop))
        *repetitions = count_multiply(*repetitions, pass->count);
    return count_multiply(visits, pass->count);
}

static void take_part(const struct flow *flow, const struct nest_part *part,
                      const struct pass *pass)
{
    const struct nest_step *run = part->step;
    if (pass->reads_only && (run->access.flags & ACCESS_WRITE))
        return;
    struct block_use use = run->use;
    uint64_t repetitions;
    const uint64_t visits = count_visits(
        flow, part, pass, vec_last(&flow->memory->loops.items[flow->track]), &repetitions);
    place(flow, part, pass, &use);
    if (run->use.bounds_only)
        ranges_refine(&run->record.range, &use.extent);
    use.bounds_only = use.bounds_only || run->use.bounds_only || pass->approximate;
    use.unordered = pass->unordered && flow->several_contexts;
    use.bytes = count_share(count_share(use.bytes, part->length, run->length), visits, run->visits);
    if (pass->approximate)
        use.bytes = UNKNOWN;
    flow->memory->sequence++;
    dataflow_add(flow->memory, &use);
}

static void take_pass(struct flow *flow, const struct pass *pass, struct part_list parts)
{
    struct memory *memory = flow->memory;
    const struct nest_step *steps = flow->nest->steps.items;
    memory->sequence++;
    loops_iterate(memory, flow->track);
    size_t taken = 0;
    for (const struct nest_step *step = pass->loop + 1; step < &steps[pass->loop->end];
         step = &steps[step->end]) {
        struct part_list within = {parts.items + taken, 0};
        for (; taken < parts.count && parts.items[taken].step < &steps[step->end]; taken++)
            within.count++;
        if (!step->iterations) {
            for (size_t at = 0; at < within.count; at++)
                take_part(flow, &within.items[at], pass);
            continue;
        }
        /* Even a loop that does not touch the block keeps two others from being adjacent. */
        memory->sequence++;
        loops_enter_in_nest(memory, &step->record, 0);
        if (within.count)
            take_loop(flow, step, pass, within);
        memory->sequence++;
        loops_leave(memory, flow->track);
    }
}

/* Slabs */

/* A part's bounds in one iteration of a loop. */
struct bounds {
    int64_t start;
    int64_t end;
};

/* Strides of at least `lap` are left out, and `*period` becomes a divisor of each of them. */
static struct bounds bounds_of(const struct nest_part *part, const struct pass *pass, uint64_t lap,
                               uint64_t *period)
{
    const int64_t offset = offset_of(part, pass);
    struct bounds bounds = {offset, offset + (int64_t)part->length};
    for (const struct nest_step *loop = part->step->loop; loop != pass->loop; loop = loop->loop) {
        const int64_t stride = nest_stride(part->step, loop);
        const int64_t travel = stride * (int64_t)(loop->iterations - 1);
        if (number_magnitude(stride) >= lap) {
            *period = number_common_divisor(*period, number_magnitude(stride));
        } else {
            bounds.start += MIN(travel, 0);
            bounds.end += MAX(travel, 0);
        }
    }
    return bounds;
}

/*
 * If an inner loop's stride exceeds this loop's whole travel, as down the columns of a matrix,
 * bounds are taken modulo that stride. Returns false if the iterations do not stay within it.
 */
static bool find_bounds(struct part_list parts, const struct pass *pass, uint64_t slab_size,
                        struct bounds *bounds)
{
    const uint64_t travel = slab_size * (pass->count - 1);
    uint64_t period = 0;
    for (size_t at = 0; at < parts.count; at++)
        bounds[at] = bounds_of(&parts.items[at], pass, travel + slab_size, &period);
    if (!period)
        return true;
    struct bounds all = bounds[0];
    for (size_t at = 1; at < parts.count; at++) {
        const int64_t distance = bounds[at].start - bounds[0].start + (int64_t)(period / 2);
        const int64_t shift = floor_divide(distance, (int64_t)period) * (int64_t)period;
        bounds[at] = (struct bounds){bounds[at].start - shift, bounds[at].end - shift};
        all = (struct bounds){MIN(all.start, bounds[at].start), MAX(all.end, bounds[at].end)};
    }
    return (uint64_t)(all.end - all.start) + travel <= period;
}

/* Cuts the parts into slabs that begin at `origin`. Fails at a part that cannot be cut. */
static bool cut_slabs(struct part_list parts, const struct bounds *bounds, const struct pass *pass,
                      int64_t origin, nest_parts *cut)
{
    const int64_t stride = nest_stride(parts.items[0].step, pass->loop);
    const int64_t size = (int64_t)number_magnitude(stride);
    cut->count = 0;
    for (size_t at = 0; at < parts.count; at++) {
        const struct nest_part *part = &parts.items[at];
        const int64_t first = floor_divide(bounds[at].start - origin, size);
        const int64_t last = floor_divide(bounds[at].end - 1 - origin, size);
        const bool solid = bounds[at].end - bounds[at].start == (int64_t)part->length;
        if (first != last && (!solid || last - first > MOST_CUTS))
            return false;
        for (int64_t slab = first; slab <= last; slab++) {
            const int64_t start = MAX(bounds[at].start, origin + slab * size);
            const int64_t end = MIN(bounds[at].end, origin + (slab + 1) * size);
            vec_push(cut, (struct nest_part){part->step,
                                             part->skipped + (uint64_t)(start - bounds[at].start),
                                             solid ? (uint64_t)(end - start) : part->length,
                                             stride > 0 ? -slab : slab});
        }
    }
    return true;
}

static int compare_slabs(const void *a, const void *b)
{
    const struct nest_part *left = a;
    const struct nest_part *right = b;
    return left->slab != right->slab ? COMPARE(left->slab, right->slab)
                                     : COMPARE(left->step, right->step);
}

static bool take_in_slabs(struct flow *flow, struct pass pass, struct part_list parts,
                          uint64_t slab_size)
{
    VEC(struct bounds) bounds = {0};
    nest_parts cut = {0};
    vec_extend(&bounds, parts.count);
    bool found = false;
    if (find_bounds(parts, &pass, slab_size, bounds.items))
        for (size_t at = 0; !found && at < parts.count; at++)
            found = cut_slabs(parts, bounds.items, &pass, bounds.items[at].start, &cut);
    if (found)
        vec_sort(&cut, compare_slabs);
    for (size_t first = 0, end = 0; found && first < cut.count; first = end) {
        while (end < cut.count && cut.items[end].slab == cut.items[first].slab)
            end++;
        take_pass(flow, &pass, (struct part_list){&cut.items[first], end - first});
    }
    vec_free(&cut);
    vec_free(&bounds);
    return found;
}

/* Choosing the passes */

static bool take_each_iteration(struct flow *flow, struct pass pass, struct part_list parts)
{
    const uint64_t cost = count_multiply(pass.loop->iterations, parts.count);
    if (cost > flow->affordable_parts || pass.loop->iterations > MOST_SINGLE_ITERATIONS)
        return false;
    flow->affordable_parts -= cost;
    for (pass.count = 1; pass.first < pass.loop->iterations; pass.first++)
        take_pass(flow, &pass, parts);
    return true;
}

/* Three passes: reads of data from before the loop, then edges within and between iterations. */
static void take_approximately(struct flow *flow, struct pass pass, struct part_list parts)
{
    pass.unordered = true;
    if (!pass.approximate) {
        pass.approximate = pass.reads_only = true;
        take_pass(flow, &pass, parts);
        pass.reads_only = false;
        take_pass(flow, &pass, parts);
    }
    take_pass(flow, &pass, parts);
}

static void take_loop(struct flow *flow, const struct nest_step *loop, const struct pass *outer,
                      struct part_list parts)
{
    const int64_t stride = nest_stride(parts.items[0].step, loop);
    bool in_step = true;
    bool has_writes = false;
    for (size_t at = 0; at < parts.count; at++) {
        in_step = in_step && nest_stride(parts.items[at].step, loop) == stride;
        has_writes = has_writes || writes(&parts.items[at]);
    }
    struct pass pass = outer ? *outer : (struct pass){0};
    pass.outer = outer;
    pass.loop = loop;
    pass.first = 0;
    pass.count = loop->iterations;
    if (pass.count == 1 || (pass.unordered && !has_writes)) {
        take_pass(flow, &pass, parts);
        return;
    }

    const bool may_split = ++pass.split_loops <= MOST_SPLIT_LOOPS;
    if (may_split && in_step && !stride) {
        pass.count = 1;
        take_pass(flow, &pass, parts);
        pass.first = 1;
        pass.count = loop->iterations - 1;
        take_pass(flow, &pass, parts);
        return;
    }
    if (in_step && stride && take_in_slabs(flow, pass, parts, number_magnitude(stride)))
        return;
    if (take_each_iteration(flow, pass, parts))
        return;
    pass.unordered = true;
    if (has_writes)
        take_approximately(flow, pass, parts);
    else
        take_pass(flow, &pass, parts);
}

/* Unrolled copies */

static bool move_together(const struct nest_step *a, const struct nest_step *b)
{
    return a->loop == b->loop && a->use.context == b->use.context && a->use.strides &&
           b->use.strides &&
           memcmp(a->use.strides, b->use.strides, sizeof a->record.run.strides) == 0;
}

/* Whether a part can change places with all those between `first` and `last`, to no effect. */
static bool may_pass(const struct nest_part *part, const struct nest_part *first,
                     const struct nest_part *last)
{
    for (const struct nest_part *other = first + 1; other < last; other++) {
        const int64_t ahead = offset_of(other, NULL) - offset_of(part, NULL);
        const bool is_apart = move_together(part->step, other->step) &&
                              (ahead >= (int64_t)part->length || -ahead >= (int64_t)other->length);
        if (!is_apart &&
            (writes(part) || writes(other) || part->step->use.context != other->step->use.context))
            return false;
    }
    return true;
}

/* Joins the last part with an earlier one that it adjoins. True if the result is the last. */
static bool join_last(nest_parts *parts)
{
    struct nest_part *last = vec_last(parts);
    for (struct nest_part *other = last; other > parts->items && last - other < FURTHEST_COPY;) {
        other--;
        const int64_t ahead = offset_of(last, NULL) - offset_of(other, NULL);
        if (writes(other) != writes(last) || !move_together(other->step, last->step) ||
            (ahead != (int64_t)other->length && -ahead != (int64_t)last->length) ||
            (nest_stride(last->step, last->step->loop) &&
             other->length + last->length >
                 number_magnitude(nest_stride(last->step, last->step->loop))))
            continue;
        const bool goes_up = may_pass(last, other, last);
        if (!goes_up && !may_pass(other, other, last))
            continue;
        struct nest_part *kept = goes_up ? other : last;
        struct nest_part *dropped = goes_up ? last : other;
        kept->skipped -= offset_of(dropped, NULL) < offset_of(kept, NULL) ? dropped->length : 0;
        kept->length += dropped->length;
        memmove(dropped, dropped + 1, (size_t)(last - dropped) * sizeof *last);
        parts->count--;
        return !goes_up;
    }
    return false;
}

void nest_dataflow(struct memory *memory, const struct nest *nest, const struct nest_step *loop,
                   const struct nest_part *parts, size_t count)
{
    const track_id track = loop->record.track;
    struct flow flow = {
        .memory = memory,
        .nest = nest,
        .track = track,
        .weight = vec_last(&memory->loops.items[track])->visits,
        .affordable_parts = AFFORDABLE_PARTS,
    };
    /* Each copy in an unrolled loop would cut the block's history into a piece for each stride. */
    nest_parts joined = {0};
    for (size_t at = 0; at < count; at++) {
        flow.several_contexts |= parts[at].step->use.context != parts[0].step->use.context;
        vec_push(&joined, parts[at]);
        while (join_last(&joined))
            continue;
    }
    if (joined.count)
        take_loop(&flow, loop, NULL, (struct part_list){joined.items, joined.count});
    vec_free(&joined);
}
