/* Derives execution counts, access classes and bounds from affine offsets and trip counts. */
#include "base/alloc.h"
#include "base/number.h"
#include "base/stride.h"
#include "collect/llvm/extract/trace.h"

enum {
    NEAREST_EVENTS = 256,  /* searched on each side of an access for its siblings */
    LONGEST_SUM = 1 << 20, /* iterations that are added up one by one */
    DEEPEST_NEST = 64,
};

/* The loops around a scope, outermost first. */
struct nest {
    const struct scope *loops[DEEPEST_NEST];
    size_t depth;
    bool open_ended; /* it is inside a recursion, or more loops than fit */
};

static struct nest nest_around(const struct trace *trace, scope_id id)
{
    if (id == 0)
        return (struct nest){0};
    const struct scope *scope = &trace->scopes.items[id];
    struct nest nest = nest_around(trace, scope->parent);
    nest.open_ended |= scope->recursive || nest.depth == DEEPEST_NEST;
    if (scope->kind == SCOPE_LOOP && nest.depth < DEEPEST_NEST)
        nest.loops[nest.depth++] = scope;
    return nest;
}

/* Counts the iterations of the loops from `level` in. Outer counters are substituted in `trips`. */
static bool count_iterations(const struct nest *nest, const struct affine *trips, size_t level,
                             int64_t *budget, int64_t *count)
{
    *count = 1;
    if (level == nest->depth)
        return true;
    if (!affine_is_constant(&trips[level]))
        return false;
    const int64_t iterations = MAX(trips[level].constant, 0);
    const uint32_t counter = AFFINE_COUNTER(nest->loops[level]->loop);
    bool matters = false;
    for (size_t inner = level + 1; inner < nest->depth; inner++)
        matters |= affine_mentions(&trips[inner], counter);
    if (!matters)
        return count_iterations(nest, trips, level + 1, budget, count) &&
               !__builtin_mul_overflow(*count, iterations, count);

    *budget -= iterations;
    *count = 0;
    struct affine *now = NEW_ARRAY(struct affine, nest->depth);
    bool known = *budget >= 0;
    for (int64_t iteration = 0; known && iteration < iterations; iteration++) {
        const struct affine value = affine_constant(iteration);
        for (size_t inner = level + 1; inner < nest->depth; inner++)
            now[inner] = affine_substitute(&trips[inner], counter, &value);
        int64_t part;
        known = count_iterations(nest, now, level + 1, budget, &part) &&
                !__builtin_add_overflow(*count, part, count);
    }
    free(now);
    return known;
}

bool trace_count_executions(const struct trace *trace, scope_id scope, int64_t *count)
{
    const struct nest nest = nest_around(trace, scope);
    struct affine *trips = NEW_ARRAY(struct affine, nest.depth);
    for (size_t level = 0; level < nest.depth; level++)
        trips[level] = expr_at(&trace->domain, nest.loops[level]->trips);
    int64_t budget = LONGEST_SUM;
    const bool known = !nest.open_ended && count_iterations(&nest, trips, 0, &budget, count);
    free(trips);
    return known;
}

/* An offset's minimum or maximum: each induction variable, innermost first, is set to an end. */
static bool extreme_of(const struct domain *domain, const struct nest *nest, struct affine offset,
                       bool highest, int64_t *extreme)
{
    for (size_t level = nest->depth; level-- > 0;) {
        const struct scope *loop = nest->loops[level];
        struct affine step;
        if (!affine_split(&offset, AFFINE_COUNTER(loop->loop), &offset, &step) ||
            !affine_is_constant(&step))
            return false;
        if (step.constant == 0 || (step.constant > 0) != highest)
            continue;
        struct affine last = expr_at(domain, loop->trips ? loop->trips : loop->limit);
        last = affine_offset(&last, -1);
        last = affine_scale(&last, step.constant);
        offset = affine_add(&offset, &last);
    }
    *extreme = offset.constant;
    return affine_is_constant(&offset);
}

static bool is_access(const struct event *event)
{
    return event->kind == EVENT_READ || event->kind == EVENT_WRITE;
}

/* Whether a loop's accesses to one object leave no gap in a stride, as a struct's fields may. */
static bool fills_stride(const struct trace *trace, const struct event *access, loop_id loop,
                         uint64_t stride)
{
    const struct affine own = expr_at(&trace->domain, access->offset);
    const size_t place = (size_t)(access - trace->events.items);
    struct stride_access siblings[2 * NEAREST_EVENTS];
    size_t count = 0;
    for (size_t at = place - MIN(place, (size_t)NEAREST_EVENTS);
         at < MIN(trace->events.count, place + NEAREST_EVENTS); at++) {
        const struct event *other = &trace->events.items[at];
        if (!is_access(other) || other->object != access->object ||
            trace->scopes.items[other->scope].loop != loop)
            continue;
        struct affine apart = expr_at(&trace->domain, other->offset);
        apart = affine_subtract(&apart, &own);
        if (affine_is_constant(&apart))
            siblings[count++] = (struct stride_access){apart.constant, other->width};
    }
    return stride_covered_bytes(siblings, count, stride) == stride;
}

static void classify(const struct trace *trace, const struct event *access, loop_id loop,
                     struct shape *shape)
{
    const struct domain *domain = &trace->domain;
    const struct affine offset = expr_at(domain, access->offset);
    struct affine start;
    struct affine step;
    if (!affine_split(&offset, AFFINE_COUNTER(loop), &start, &step) ||
        expr_varies_in(domain, &start, loop) || expr_varies_in(domain, &step, loop)) {
        if (expr_is_loaded_in(domain, &offset, loop))
            shape->access_class = IR_CLASS_INDIRECT;
        return;
    }
    shape->access_class = ir_class_of_step(&step, access->width);
    shape->stride = affine_is_constant(&step) ? step.constant : 0;
    if (shape->access_class == IR_CLASS_STRIDED && shape->stride != 0 &&
        fills_stride(trace, access, loop, number_magnitude(shape->stride)))
        shape->access_class = IR_CLASS_LINEAR;
}

struct shape trace_shape_of(const struct trace *trace, const struct event *access)
{
    const struct domain *domain = &trace->domain;
    const struct nest nest = nest_around(trace, access->scope);
    struct shape shape = {0};
    if (access->length)
        shape.access_class = IR_CLASS_LINEAR;
    else if (nest.depth > 0)
        classify(trace, access, nest.loops[nest.depth - 1]->loop, &shape);

    const struct affine offset = expr_at(domain, access->offset);
    const struct affine length =
        access->length ? expr_at(domain, access->length) : affine_constant(access->width);
    shape.bounded = !nest.open_ended && extreme_of(domain, &nest, offset, false, &shape.low) &&
                    extreme_of(domain, &nest, affine_add(&offset, &length), true, &shape.high);
    return shape;
}
