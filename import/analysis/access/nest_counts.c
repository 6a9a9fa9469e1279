/*
 * Derives a nest's counts, patterns and first and last uses from the strides of its runs. A nest is
 * expanded into single iterations only if one of its runs crosses a block boundary.
 */
#include "base/number.h"
#include "import/analysis/access/nest.h"
#include "import/analysis/open_loops.h"

enum {
    /* A long nest gets an access item for each such fraction of the trace that it lasts. */
    SLICES_IN_TRACE = 1 << 10,
    MOST_SLICES = 1 << 8,
    /* The most iterations of one nest that are expanded to follow runs from block to block. */
    MOST_SINGLE_ITERATIONS = 1 << 22
};

static const struct repair_kind scattered_runs = {
    "run_over_many_blocks",
    "runs cross too many blocks to follow; counted, and those blocks' findings are hints"};

/* Finding the blocks */

/* The addresses that a step covers in all iterations of `top`; false if they wrap around. */
static bool find_reach(const struct nest_step *step, const struct nest_step *top,
                       struct interval *reach)
{
    *reach = (struct interval){step->access.address, count_add(step->access.address, step->length)};
    bool in_range = true;
    for (const struct nest_step *loop = step->loop; loop != top->loop; loop = loop->loop) {
        const int64_t stride = nest_stride(step, loop);
        const uint64_t travel = count_multiply(number_magnitude(stride), loop->iterations - 1);
        in_range = in_range && travel < LARGEST_VALUE && (stride >= 0 || travel <= reach->start);
        if (stride < 0)
            reach->start -= MIN(travel, reach->start);
        else
            reach->end = count_add(reach->end, travel);
    }
    return in_range && reach->end - reach->start < LARGEST_VALUE;
}

/* Sets a step's block, or NULL. Returns false if its accesses do not all hit the same block. */
static bool find_block(struct memory *memory, struct nest_step *step, const struct nest_step *top)
{
    const struct space_state *space = &memory->spaces.items[step->access.space];
    struct interval reach;
    step->unseen = (struct interval){0};
    if ((step->access.flags & (ACCESS_BY_KEY | ACCESS_UNSEEN)) || !find_reach(step, top, &reach))
        return false;
    step->use.block = NULL;
    const uint64_t size = reach.end - reach.start;
    if (!size || (step->access.flags & ACCESS_BY_ALLOCATOR))
        return true;
    struct block *block = accesses_block_at(memory, step->access.space, reach.start);
    if (block && reach.end - block->address > MIN(block->life.size, LARGEST_VALUE))
        return false;
    if (!block && blocks_overlapping(&space->regions, reach.start, size))
        return false;
    /* Allocations and globals may lie within a region. */
    if ((!block || (block->region && block->region->kind != BUFFER_GLOBAL)) &&
        (blocks_overlapping(&space->allocations, reach.start, size) ||
         blocks_overlapping(&space->globals, reach.start, size)))
        return false;
    step->use.block = block;
    if (block)
        step->use.extent = (struct extent){.start = reach.start - block->address,
                                           .end = reach.end - block->address};
    return true;
}

/* A range is clipped to its first block. All other addresses are treated as ACCESS_UNSEEN. */
static void mark_unresolved(struct memory *memory, struct nest_step *step,
                            const struct nest_step *top)
{
    struct block_use *use = &step->use;
    find_reach(step, top, &step->unseen);
    use->block = use->bounds_only
                     ? accesses_block_at(memory, step->access.space, step->access.address)
                     : NULL;
    if (!use->block)
        return;
    use->extent = (struct extent){.start = step->access.address - use->block->address};
    step->length = MIN(step->length, use->block->life.size - use->extent.start);
    use->extent.end = use->extent.start + step->length;
}

/* Analysing a nest without expanding it */

static void remember_shape(struct memory *memory, const struct nest_step *run)
{
    struct repeat repeats[SINK_RUN_DEPTH];
    size_t dimensions = 0;
    for (const struct nest_step *loop = run->loop; loop; loop = loop->loop)
        if (nest_stride(run, loop))
            repeats[dimensions++] =
                (struct repeat){number_magnitude(nest_stride(run, loop)), loop->iterations};
    struct extent shape = {.start = run->use.extent.start,
                           .end = run->use.extent.start + run->length};
    extent_repeat(&shape, repeats, dimensions);
    patterns_remember_shape(memory, run->pattern, &shape);
}

static void count_step(struct memory *memory, struct nest_step *step, struct interval when)
{
    const struct record *record = &step->record;
    const bool is_range = record->kind == RECORD_RANGE;
    struct block_use *use = &step->use;
    step->visits = memory_weight(memory, record->track);
    use->when = when;
    use->weight = is_range ? ranges_count(&record->range, step->visits) : step->visits;
    use->bytes = step->access.width ? count_multiply(step->access.width, use->weight) : UNKNOWN;
    accesses_count(memory, step->access.flags, use->weight);
    if (step->unseen.end)
        ranges_take_unseen(memory, record, step->access.space, step->unseen.start,
                           step->unseen.end - step->unseen.start);
    if (!use->block || !use->weight)
        return;
    accesses_note_use(memory, use, when.start);
    if (step->access.flags & ACCESS_USE_ONLY)
        return;
    accesses_add_to_buffer(memory, use);
    step->pattern =
        is_range ? patterns_add_range(memory, use, &record->range) : patterns_add(memory, use);
    if (!is_range && !memory->nests->single_iterations)
        remember_shape(memory, step);
    vec_push(&memory->nests->parts, (struct nest_part){.step = step, .length = step->length});
}

static void count_body(struct memory *memory, struct nest *nest, struct nest_step *loop,
                       struct interval when)
{
    const track_id track = loop->record.track;
    struct nest_step *steps = nest->steps.items;
    for (struct nest_step *step = loop + 1; step < &steps[loop->end]; step = &steps[step->end]) {
        memory->sequence++;
        if (!step->iterations) {
            count_step(memory, step, when);
            continue;
        }
        loops_enter_in_nest(memory, &step->record, memory_weight(memory, track));
        count_body(memory, nest, step, when);
        memory->sequence++;
        loops_leave(memory, track);
    }
}

static int compare_parts(const void *a, const void *b)
{
    const struct nest_step *left = ((const struct nest_part *)a)->step;
    const struct nest_step *right = ((const struct nest_part *)b)->step;
    const struct block *blocks[] = {left->use.block, right->use.block};
    if (blocks[0]->buffer != blocks[1]->buffer)
        return COMPARE(blocks[0]->buffer, blocks[1]->buffer);
    return blocks[0] != blocks[1] ? COMPARE(blocks[0]->address, blocks[1]->address)
                                  : COMPARE(left, right);
}

/* Writes the access item of a step for some `iterations` of `top`. */
static void write_step_item(struct memory *memory, const struct nest_step *step,
                            const struct nest_step *top, struct interval iterations,
                            struct interval when)
{
    const int64_t stride = nest_stride(step, top);
    const uint64_t before = iterations.start;
    const uint64_t after = top->iterations - iterations.end;
    struct extent part = step->use.extent;
    part.start += number_magnitude(stride) * (stride > 0 ? before : after);
    part.end -= number_magnitude(stride) * (stride > 0 ? after : before);
    uint64_t weight = count_share(step->use.weight, iterations.end, top->iterations);
    if (weight != UNKNOWN)
        weight -= count_share(step->use.weight, iterations.start, top->iterations);
    if (weight)
        accesses_write_item(memory, &step->use, step->pattern, when, &part, weight);
}

/* The `index`th of `count` equal parts of an interval. */
static struct interval part_of(struct interval whole, uint64_t index, uint64_t count)
{
    const uint64_t length = whole.end - whole.start;
    return (struct interval){whole.start + count_share(length, index, count),
                             whole.start + count_share(length, index + 1, count)};
}

/* The runs of a buffer alternate in time, since its items may not overlap. */
static void write_buffer_items(struct memory *memory, const struct nest_step *top,
                               const struct nest_part *parts, size_t count)
{
    const struct interval when = {parts->step->use.when.start, memory->at};
    const uint64_t wanted =
        (when.end - when.start) / (memory->model->overview.end / SLICES_IN_TRACE + 1);
    const uint64_t slices = MAX(MIN(wanted, MIN(top->iterations, (uint64_t)MOST_SLICES)), 1);
    for (uint64_t slice = 0; slice < slices; slice++)
        for (size_t at = 0; at < count; at++)
            write_step_item(memory, parts[at].step, top,
                            part_of((struct interval){0, top->iterations}, slice, slices),
                            part_of(when, slice * count + at, slices * count));
}

static void analyse_unexpanded(struct memory *memory, struct nest *nest, struct nest_step *top,
                               position start)
{
    const track_id track = top->record.track;
    const struct interval when = {start, memory->at - (memory->at > start)};
    nest_parts *parts = &memory->nests->parts;
    parts->count = 0;
    memory->sequence++;
    loops_enter_in_nest(memory, &top->record, memory_weight(memory, track));
    const position end_of_nest = memory->at;
    memory->at = start;
    count_body(memory, nest, top, when);
    memory->at = end_of_nest;

    vec_sort(parts, compare_parts);
    for (size_t first = 0, end = 0; first < parts->count; first = end) {
        const struct block *block = parts->items[first].step->use.block;
        while (end < parts->count && parts->items[end].step->use.block == block)
            end++;
        nest_dataflow(memory, nest, top, &parts->items[first], end - first);
    }
    memory->sequence++;
    for (size_t first = 0, end = 0; first < parts->count; first = end) {
        const buffer_id buffer = parts->items[first].step->use.block->buffer;
        for (; end < parts->count && parts->items[end].step->use.block->buffer == buffer; end++) {
            struct allocation_item *life = &parts->items[end].step->use.block->life;
            life->last_use = MAX(life->last_use, when.end);
            life->last_sequence = memory->sequence;
        }
        write_buffer_items(memory, top, &parts->items[first], end - first);
    }
    memory->sequence++;
    loops_leave(memory, track);
}

/* Expanding a nest into iterations */

static void take_single(struct memory *memory, const struct nest_step *step)
{
    struct record record = step->record;
    if (record.kind == RECORD_RANGE) {
        ranges_take(memory, &record);
    } else {
        record.access = step->access;
        accesses_take(memory, &record);
    }
}

static void take_iteration(struct memory *memory, struct nest *nest, struct nest_step *top,
                           position start)
{
    struct nest_step *steps = nest->steps.items;
    for (struct nest_step *step = top + 1; step < &steps[top->end]; step = &steps[step->end]) {
        memory->sequence++;
        if (step->iterations)
            nest_analyse(memory, nest, step, start);
        else
            take_single(memory, step);
    }
}

static void analyse_expanded(struct memory *memory, struct nest *nest, struct nest_step *top,
                             position start)
{
    const struct interval when = {start, memory->at};
    struct nest_step *const end = &nest->steps.items[top->end];
    struct record entry = top->record;
    entry.scope.flags &= SCOPE_CONTINUED;
    memory->sequence++;
    loops_enter(memory, &entry);
    for (uint64_t done = 0; done < top->iterations; done++) {
        const struct interval turn = part_of(when, done, top->iterations);
        memory->sequence++;
        if (done)
            loops_iterate(memory, entry.track);
        memory->at = turn.end - (turn.end > turn.start);
        take_iteration(memory, nest, top, turn.start);
        for (struct nest_step *step = top + 1; step < end; step++) {
            step->access.address += (uint64_t)nest_stride(step, top);
            /* A range's count is that of all iterations. */
            if (step->record.kind == RECORD_RANGE)
                step->record.range.count = 0;
        }
    }
    for (struct nest_step *step = top + 1; step < end; step++)
        step->access.address -= top->iterations * (uint64_t)nest_stride(step, top);
    memory->at = when.end;
    memory->sequence++;
    loops_leave(memory, entry.track);
}

void nest_analyse(struct memory *memory, struct nest *nest, struct nest_step *top, position start)
{
    struct nests *nests = memory->nests;
    for (struct nest_step *step = top + 1; step < &nest->steps.items[top->end]; step++) {
        if (step->iterations || find_block(memory, step, top))
            continue;
        /* Expanding gains nothing where only bounds are known. */
        const bool bounds_only = step->use.bounds_only || (step->access.flags & ACCESS_UNSEEN);
        if (!bounds_only && nests->single_iterations + top->iterations <= MOST_SINGLE_ITERATIONS) {
            nests->single_iterations += top->iterations;
            analyse_expanded(memory, nest, top, start);
            return;
        }
        sink_repair(memory->sink, &scattered_runs, !bounds_only);
        mark_unresolved(memory, step, top);
    }
    analyse_unexpanded(memory, nest, top, start);
}
