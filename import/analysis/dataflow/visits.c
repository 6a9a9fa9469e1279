#include "import/analysis/dataflow/visits.h"

#include "base/number.h"

enum {
    MOST_REMEMBERED = 1 << 16
};

/* Consecutive iterations whose sequence numbers are evenly spaced. */
struct even_iterations {
    uint64_t sequence;
    uint64_t step;
    uint64_t first;
    uint64_t count;
};

struct placed_run {
    uint64_t sequence;
    struct placement placement;
};

static const struct distance unknown_distance = {.least = INT64_MIN, .most = INT64_MAX};

/* Adds an iteration to `even` if it keeps the spacing. */
static bool continues(struct even_iterations *even, uint64_t sequence)
{
    if (even->count == 1)
        even->step = sequence - even->sequence;
    if (sequence != even->sequence + even->count * even->step)
        return false;
    even->count++;
    return true;
}

static void add_iteration(struct visit *visit, uint64_t sequence)
{
    const uint64_t iteration = visit->iterations++;
    if (visit->beginnings.count && continues(vec_last(&visit->beginnings), sequence))
        return;
    if (visit->beginnings.count < MOST_REMEMBERED)
        vec_push(&visit->beginnings, (struct even_iterations){sequence, 0, iteration, 1});
    else
        visit->too_irregular = true;
}

void visit_begin(struct visit *visit, const struct open_loop *loop, uint64_t sequence)
{
    visit->context = loop->context;
    visit->sequences.start = sequence;
    visit->recorded_once = loop->recorded_once;
    visit->in_nest = loop->in_nest;
    visit->has_aggregated = visit->too_irregular = false;
    visit->iterations = visit->beginnings.count = visit->runs.count = 0;
    if (loop->recorded_once || loop->in_nest)
        visit->iterations = loop->folded_iterations;
    else
        add_iteration(visit, sequence);
}

void visit_iterate(struct visit *visit, uint64_t sequence)
{
    if (!visit->recorded_once && !visit->in_nest)
        add_iteration(visit, sequence);
}

static struct placement in_one_iteration(uint64_t iteration, const struct extent *piece)
{
    return (struct placement){.first = iteration,
                              .count = 1,
                              .start = (int64_t)piece->start,
                              .end = (int64_t)extent_limit(piece)};
}

struct placement visit_placement(const struct visit *visit, const loop_stack *loops, size_t depth,
                                 const struct block_use *use, const struct extent *piece)
{
    if (visit->in_nest) {
        struct placement placement = loops->items[depth].placement;
        placement.unordered |= use->bounds_only;
        return placement;
    }
    const struct sink_access *access = use->access;
    struct placement placement =
        in_one_iteration(visit->recorded_once ? 0 : visit->iterations - 1, piece);
    placement.aggregated = (access->flags & ACCESS_AGGREGATED) && depth + 1 == loops->count;
    placement.unordered =
        (access->flags & ACCESS_UNSEEN) || (use->bounds_only && visit->recorded_once) ||
        (placement.aggregated && (use->from_new_site || access->reported_class == CLASS_INDIRECT));
    return placement;
}

void visit_note_use(struct visit *visit, const loop_stack *loops, size_t depth,
                    const struct block_use *use, uint64_t sequence)
{
    const struct placement placement = visit_placement(visit, loops, depth, use, &use->extent);
    if (visit->recorded_once || !(visit->in_nest || placement.aggregated || placement.unordered))
        return;
    visit->has_aggregated |= placement.aggregated;
    if (visit->runs.count < MOST_REMEMBERED)
        vec_push(&visit->runs, (struct placed_run){sequence, placement});
    else
        visit->too_irregular = true;
}

static int compare_with_run(const void *key, const void *element)
{
    const struct placed_run *run = element;
    return COMPARE(*(const uint64_t *)key, run->sequence);
}

static struct placement placement_of(const struct visit *visit, uint64_t sequence,
                                     const struct extent *piece)
{
    const struct placed_run *run = visit->runs.count
                                       ? bsearch(&sequence, visit->runs.items, visit->runs.count,
                                                 sizeof *run, compare_with_run)
                                       : NULL;
    if (run || visit->in_nest)
        return run ? run->placement : (struct placement){.unordered = true};

    size_t after;
    BISECT(after, 1, visit->beginnings.count, visit->beginnings.items[after].sequence <= sequence);
    const struct even_iterations *even = &visit->beginnings.items[after - 1];
    const uint64_t passed = even->step ? (sequence - even->sequence) / even->step : 0;
    return in_one_iteration(even->first + MIN(passed, even->count - 1), piece);
}

static struct distance between(int64_t least, int64_t most)
{
    return (struct distance){.least = least, .most = most};
}

/* The numbers of strides by which `moving` may be shifted to overlap `fixed`. */
static struct distance shifts_to_overlap(const struct placement *moving,
                                         const struct placement *fixed)
{
    const int64_t stride = (int64_t)number_magnitude(moving->stride);
    const int64_t least = floor_divide(fixed->start - moving->end, stride) + 1;
    const int64_t most = floor_divide(fixed->end - moving->start - 1, stride);
    return moving->stride > 0 ? between(least, most) : between(-most, -least);
}

/* The iterations in which a run with a stride overlaps an access at a fixed address. */
static struct distance iterations_overlapping(const struct placement *moving,
                                              const struct placement *fixed)
{
    const struct distance shifts = shifts_to_overlap(moving, fixed);
    const int64_t first = (int64_t)moving->first;
    return between(first + MAX(shifts.least, 0),
                   first + MIN(shifts.most, (int64_t)moving->count - 1));
}

static bool moves(const struct placement *placement)
{
    return placement->stride && placement->count > 1;
}

/* Aggregated accesses have no order, except that none precedes their first iteration. */
static struct distance aggregated_distance(const struct placement *own,
                                           const struct placement *other,
                                           const struct extent *piece)
{
    const struct placement fixed = in_one_iteration(0, piece);
    const int64_t other_first =
        moves(other) ? iterations_overlapping(other, &fixed).least : (int64_t)other->first;
    const bool comes_later = !other->aggregated && (int64_t)own->first > other_first;
    return comes_later ? unknown_distance : (struct distance){.presumed = true};
}

struct distance visit_distance(const struct visit *visit, uint64_t sequence,
                               const struct placement *other, const struct extent *piece)
{
    const struct placement own = placement_of(visit, sequence, piece);
    if (own.unordered || other->unordered)
        return unknown_distance;
    if (own.aggregated || other->aggregated)
        return aggregated_distance(&own, other, piece);
    if (moves(&own) && moves(other)) {
        if (own.stride != other->stride)
            return unknown_distance;
        const struct distance shifts = shifts_to_overlap(&own, other);
        const int64_t head_start = (int64_t)own.first - (int64_t)other->first;
        return between(head_start + shifts.least, head_start + shifts.most);
    }

    /* For fixed addresses, the last access of this visit and the first of the other matter. */
    const int64_t own_last = (int64_t)(own.first + own.count - 1);
    const int64_t other_first = (int64_t)other->first;
    const struct distance mine =
        moves(&own) ? iterations_overlapping(&own, other) : between(own_last, own_last);
    const struct distance theirs =
        moves(other) ? iterations_overlapping(other, &own) : between(other_first, other_first);
    return between(mine.least - theirs.most, mine.most - theirs.least);
}

void visit_free(struct visit *visit)
{
    vec_free(&visit->beginnings);
    vec_free(&visit->runs);
}
