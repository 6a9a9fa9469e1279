#include "import/recorded/skeleton/courses.h"

#include "base/alloc.h"
#include "base/number.h"
#include "base/recent_lines.h"
#include "import/analysis/access/extent.h"

enum {
    LOOPS_FOLLOWED = 6, /* from the innermost out */
    /* Rows count as solid if they have no larger stride, since holes in each are slow to follow. */
    WIDEST_PADDING = 512
};

/* The movement with one loop. An iteration's address is that of the inner loops' iteration 0. */
struct movement {
    uint64_t visit;
    uint64_t origin; /* the address in the first iteration of that visit that had the access */
    uint64_t first_iteration;
    uint64_t address; /* in the latest */
    uint64_t iteration;
    int64_t step; /* the latest, of any visit */
    bool has_step;
    bool is_unsteady; /* that step differs from the one before it */
    bool rises;       /* in this visit */
    bool falls;
};

struct course {
    uint64_t bytes;
    uint64_t address; /* of its latest access */
    size_t levels;
    struct movement movements[];
};

static const struct tally *outer_loop(const struct tally *loop)
{
    return loop->parent->innermost_loop;
}

static size_t slot_of(struct course_key key)
{
    return 2 * (size_t)key.index + key.is_source;
}

static size_t slot_count(const struct block_tally *block)
{
    return block->courses ? 2 * (size_t)block->block->operations.count : 0;
}

static struct course *course_of(struct course_key key)
{
    return key.block->courses ? key.block->courses[slot_of(key)] : NULL;
}

static struct course *add_course(struct course_key key)
{
    size_t levels = 0;
    for (const struct tally *loop = key.block->owner->innermost_loop;
         loop && levels < LOOPS_FOLLOWED; loop = outer_loop(loop))
        levels++;
    if (!key.block->courses)
        key.block->courses =
            NEW_ARRAY(struct course *, 2 * (size_t)key.block->block->operations.count);
    struct course *course =
        (void *)NEW_ARRAY(char, sizeof *course + levels * sizeof *course->movements);
    course->levels = levels;
    return key.block->courses[slot_of(key)] = course;
}

static void take_step(struct movement *movement, uint64_t address, uint64_t iteration)
{
    const int64_t distance = (int64_t)(address - movement->address);
    const int64_t iterations = (int64_t)((iteration - movement->iteration) & INT64_MAX);
    const int64_t step = iterations > 1 ? distance / iterations : distance;
    /* One visit may have another stride than the last, as on the levels of a multigrid. */
    const bool is_first = movement->iteration == movement->first_iteration;
    movement->is_unsteady =
        (movement->has_step && step != movement->step && (!is_first || movement->is_unsteady)) ||
        (iterations > 1 && distance % iterations);
    movement->step = step;
    movement->has_step = true;
    movement->rises |= distance > 0;
    movement->falls |= distance < 0;
}

static uint64_t address_in(const struct movement *movement, uint64_t iteration)
{
    return movement->is_unsteady
               ? movement->origin
               : movement->address + (iteration - movement->iteration) * (uint64_t)movement->step;
}

/* Passes a movement's address on to the loops around its own, from `level` out. */
static void follow_from(struct course *course, size_t level, const struct tally *loop,
                        uint64_t address)
{
    for (; level < course->levels; level++, loop = outer_loop(loop)) {
        struct movement *movement = &course->movements[level];
        const bool is_new_visit = movement->visit != loop->visit;
        if (is_new_visit) {
            movement->visit = loop->visit;
            movement->origin = address;
            movement->first_iteration = loop->iteration;
            movement->rises = movement->falls = false;
        } else if (movement->iteration != loop->iteration) {
            take_step(movement, address, loop->iteration);
        }
        movement->address = address;
        movement->iteration = loop->iteration;
        if (!is_new_visit)
            return;
        address = address_in(movement, 0);
    }
}

void courses_follow(struct course_key key, uint64_t address, uint64_t size)
{
    struct course *course = course_of(key) ? course_of(key) : add_course(key);
    course->bytes += size;
    course->address = address;
    follow_from(course, 0, key.block->owner->innermost_loop, address);
}

void courses_repeat(struct course_key key, int64_t stride, uint64_t more)
{
    struct course *course = course_of(key);
    if (!course || !course->levels)
        return;
    course->bytes +=
        more * key.skeleton->operations.items[key.block->block->operations.first + key.index].width;
    struct movement *movement = course->movements;
    movement->address += more * (uint64_t)stride;
    movement->iteration += more;
    movement->step = stride;
    movement->has_step = true;
    movement->is_unsteady = false;
}

double courses_mean_size(struct course_key key)
{
    const struct course *course = course_of(key);
    return course ? (double)course->bytes / (double)MAX(key.block->watched_runs, 1) : 0;
}

/* Extrapolating */

struct forecast {
    const struct course *course;
    const struct movement *movement; /* with the loop that is skipped */
    uint64_t start;                  /* of the block that holds the latest access */
    uint64_t end;
    uint64_t address; /* in the first skipped iteration */
    uint64_t size;    /* of one access */
    uint64_t iterations;
    uint64_t bytes;
};

/*
 * The copies of an access in an unrolled loop each stride, but together leave no gap. If so, this
 * widens `forecast` to them all. Returns false if an earlier copy stands for this one.
 */
static bool join_copies(struct course_key key, bool writes, struct forecast *forecast)
{
    const struct movement *own = forecast->course->movements;
    const uint64_t stride = number_magnitude(own->step);
    uint64_t covered = 0;
    int64_t lowest = 0;
    const struct course *first = NULL;
    vec_each (const struct tally_member, member, &key.block->owner->members) {
        for (size_t slot = 0; member->block && slot < slot_count(member->block); slot++) {
            const struct course *other = member->block->courses[slot];
            if (!other || other->movements->step != own->step)
                continue;
            const struct operation *operation =
                &key.skeleton->operations.items[member->block->block->operations.first + slot / 2];
            const int64_t distance =
                (int64_t)(address_in(other->movements, 0) - address_in(own, 0));
            if (number_magnitude(distance) >= stride ||
                (operation->code != OPERATION_READ) != writes)
                continue;
            covered += operation->width;
            lowest = MIN(lowest, distance);
            first = first ? first : other;
        }
    }
    if (covered < stride)
        return true;
    forecast->address += (uint64_t)lowest;
    forecast->size = stride;
    return !writes || first == forecast->course;
}

/* Adds the repetition by one loop. False if there are too many, or they leave the block. */
static bool add_repeat(struct forecast *forecast, int64_t step, uint64_t count,
                       struct repeat *repeats, size_t *dimensions)
{
    const uint64_t stride = number_magnitude(step);
    if (!stride)
        return true;
    uint64_t reach = forecast->size;
    for (size_t at = 0; at < *dimensions; at++)
        reach += repeats[at].stride * (repeats[at].count - 1);
    if (forecast->address < forecast->start || forecast->address > forecast->end ||
        reach > forecast->end - forecast->address)
        return false;
    const uint64_t room =
        step < 0 ? forecast->address - forecast->start : forecast->end - forecast->address - reach;
    count = MIN(count, room / stride + 1);
    if (step < 0)
        forecast->address -= stride * (count - 1);
    if (*dimensions == 1 && repeats->stride <= WIDEST_PADDING) {
        forecast->size = reach;
        *dimensions = 0;
    }
    if (*dimensions == 0 && stride <= forecast->size)
        forecast->size += stride * (count - 1);
    else if (count > 1 && *dimensions == SINK_RUN_DEPTH)
        return false;
    else if (count > 1)
        repeats[(*dimensions)++] = (struct repeat){stride, count};
    return true;
}

/* False unless every loop moves it by a steady step, and that accounts for its bytes. */
static bool forecast_affine(struct forecast forecast, double mean_size, const struct tally *loop,
                            struct sink_extent *out)
{
    struct repeat repeats[SINK_RUN_DEPTH];
    size_t dimensions = 0;
    double expected = mean_size;
    for (const struct movement *movement = forecast.course->movements;
         movement <= forecast.movement; movement++, loop = outer_loop(loop)) {
        const uint64_t count =
            movement == forecast.movement ? forecast.iterations : loop->iteration + 1;
        if (movement->is_unsteady ||
            !add_repeat(&forecast, movement->step, count, repeats, &dimensions))
            return false;
        expected *= (double)count;
    }
    struct extent extent = {.start = forecast.address, .end = forecast.address + forecast.size};
    extent_repeat(&extent, repeats, dimensions);
    out->address = extent.start;
    out->size = extent.end - extent.start;
    bool fits = (double)forecast.bytes < expected * 1.25 && (double)forecast.bytes > expected / 8;
    for (size_t at = 0; at < extent.dimensions; at++) {
        fits = fits && MAX(extent.repeats[at].stride, extent.repeats[at].count) <= UINT32_MAX;
        out->repeats[at].stride = (uint32_t)extent.repeats[at].stride;
        out->repeats[at].count = (uint32_t)extent.repeats[at].count;
    }
    return fits;
}

/* An access that keeps its direction goes on at its pace. Any other may hit the whole block. */
static bool forecast_irregular(const struct forecast *forecast, struct sink_extent *out)
{
    const struct movement *movement = forecast->movement;
    const double accesses = (double)forecast->bytes / (double)forecast->size;
    *out =
        (struct sink_extent){.address = forecast->start, .size = forecast->end - forecast->start};
    if (movement->origin - forecast->start >= out->size ||
        movement->address - forecast->start >= out->size)
        return false;
    if (movement->rises != movement->falls) {
        const double pace =
            (double)number_magnitude((int64_t)(movement->address - movement->origin)) /
            (double)MAX(movement->iteration - movement->first_iteration, 1);
        const uint64_t room = movement->rises ? forecast->end - movement->address
                                              : movement->address - forecast->start;
        const double reach = MAX(pace * (double)forecast->iterations, (double)forecast->bytes);
        out->size = reach < (double)room ? (uint64_t)reach : room;
        out->address = movement->address - (movement->rises ? 0 : out->size);
    }
    return out->size && accesses * CACHE_LINE_BYTES >= (double)out->size;
}

bool courses_extrapolate(struct course_key key, const struct tally *loop, uint64_t iterations,
                         uint64_t bytes, const struct memory_map *memory_map,
                         struct sink_extent *extent)
{
    const struct course *course = course_of(key);
    const struct tally *innermost = key.block->owner->innermost_loop;
    size_t level = 0;
    for (const struct tally *at = innermost; course && at != loop && level < course->levels;
         at = outer_loop(at))
        level++;
    if (!course || level == course->levels)
        return false;
    struct movement *movement = &course_of(key)->movements[level];
    const struct block *block = blocks_overlapping(&memory_map->blocks, course->address, 1);
    if (!block || movement->visit != loop->visit || (!movement->step && !movement->is_unsteady))
        return false;

    const double mean_size = courses_mean_size(key);
    struct forecast forecast = {
        .course = course,
        .movement = movement,
        .start = block->address,
        .end = block->address + block->life.size,
        .address = address_in(movement, loop->iteration),
        .size = (uint64_t)MAX(mean_size, 1),
        .iterations = iterations,
        .bytes = bytes,
    };
    const uint32_t flags = extent->flags;
    if (number_magnitude(course->movements->step) > forecast.size &&
        !join_copies(key, flags & ACCESS_WRITE, &forecast))
        return false;
    if (forecast_affine(forecast, mean_size, innermost, extent))
        return true;
    const bool found = forecast_irregular(&forecast, extent);
    extent->flags = flags | ACCESS_CONDITIONAL;
    return found;
}

void courses_free(struct block_tally *block)
{
    for (size_t slot = 0; slot < slot_count(block); slot++)
        free(block->courses[slot]);
    free(block->courses);
}
