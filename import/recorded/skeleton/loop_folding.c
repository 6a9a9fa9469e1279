#include "import/recorded/skeleton/loop_folding.h"

enum {
    MOST_MARKS = 1 << 13,
    MOST_REGULAR_STRETCHES = 4
};

static struct mark *mark_at(const struct tape *tape, size_t place)
{
    return &tape->marks.items[place - 1];
}

static void add(struct tape *tape, const struct mark *mark)
{
    vec_push(&tape->marks, *mark);
    vec_last(&tape->marks)->depth = (uint32_t)tape->track->loops.count;
}

void tape_flush(struct tape *tape)
{
    if (!tape->marks.count)
        return;
    tape_play(tape);
    tape->marks.count = 0;
    vec_each (struct taped_loop, loop, &tape->track->loops)
        loop->stretch = loop->iteration = 0;
}

static void make_room(struct tape *tape)
{
    if (tape->marks.count >= MOST_MARKS)
        tape_flush(tape);
}

static bool is_access(const struct mark *mark)
{
    return mark->kind >= MARK_ACCESS;
}

/* Two stretches of one loop, the second right after the first. */
struct pair {
    struct mark *first;
    const struct mark *second;
};

/* Whether `next` is where `access` would go on to, and has the same steps in inner loops. */
static bool continues_access(struct pair pair, const struct mark *access, const struct mark *next)
{
    const size_t level = access->depth - pair.first->depth;
    const uint64_t distance = next->address - access->address;
    for (size_t inner = 0; inner < MIN(level, SINK_RUN_DEPTH); inner++)
        if (access->strides[inner] != next->strides[inner])
            return false;
    if (level >= SINK_RUN_DEPTH || access->kind != MARK_ACCESS)
        return distance == 0;
    const int64_t stride = pair.first->iterations > 1 ? access->strides[level] : (int64_t)distance;
    return distance == (uint64_t)stride * pair.first->iterations &&
           (pair.second->iterations == 1 || next->strides[level] == stride);
}

static bool continues(struct pair pair, const struct mark *mark, const struct mark *next)
{
    if (mark->kind != next->kind || mark->site != next->site || mark->flags != next->flags ||
        mark->call_site != next->call_site || mark->size != next->size)
        return false;
    /* A short stretch may be spelt out again, with the times of its first iteration. */
    const bool is_short = pair.first->iterations + pair.second->iterations < LONG_STRETCH;
    if (is_short && mark->time - pair.first->time != next->time - pair.second->time)
        return false;
    if (is_access(mark))
        return continues_access(pair, mark, next);
    return mark->iterations == next->iterations && !(mark->kind == MARK_LOOP_END && mark->flags);
}

/* Makes the first stretch stand for the second too, if it can. */
static bool merge(struct pair pair)
{
    struct mark *first = pair.first;
    const struct mark *second = pair.second;
    const bool is_short = first->iterations + second->iterations < LONG_STRETCH;
    if (first->size != second->size ||
        (is_short && (second->time - first->time != first->period * (int64_t)first->iterations ||
                      (second->iterations > 1 && second->period != first->period))))
        return false;
    for (size_t at = 1; at <= first->size; at++)
        if (!continues(pair, first + at, second + at))
            return false;

    for (size_t at = 1; at <= first->size; at++) {
        struct mark *mark = first + at;
        const size_t level = mark->depth - first->depth;
        if (!is_access(mark))
            mark->total += second[at].total;
        else if (level < SINK_RUN_DEPTH && first->iterations == 1)
            mark->strides[level] = (int64_t)(second[at].address - mark->address);
    }
    first->iterations += second->iterations;
    first->total += second->total;
    return true;
}

static void end_iteration(struct tape *tape, struct taped_loop *loop, int64_t time)
{
    if (!loop->iteration)
        return;
    struct mark *latest = mark_at(tape, loop->iteration);
    latest->size = tape->marks.count - loop->iteration;
    latest->total = (uint64_t)(time - latest->time);
    if (latest->iterations == 1)
        latest->period = time - latest->time;
    if (loop->stretch && merge((struct pair){mark_at(tape, loop->stretch), latest})) {
        tape->marks.count = loop->iteration - 1;
    } else {
        loop->stretch = loop->iteration;
        loop->stretches++;
    }
    loop->iteration = 0;
    loop->has_long_stretch |= mark_at(tape, loop->stretch)->iterations >= LONG_STRETCH;
}

void tape_iterate(struct tape *tape, int64_t time)
{
    struct taped_loop *loop = vec_last(&tape->track->loops);
    end_iteration(tape, loop, time);
    make_room(tape);
    add(tape, &(struct mark){.kind = MARK_STRETCH, .time = time, .iterations = 1});
    loop->iteration = tape->marks.count;
}

void tape_repeat(struct tape *tape, uint64_t count, int64_t period)
{
    const size_t place = vec_last(&tape->track->loops)->iteration;
    struct mark *stretch = mark_at(tape, place);
    stretch->iterations = count;
    stretch->period = period;
    stretch->total = count * (uint64_t)period;
    stretch->size = tape->marks.count - place;
}

void tape_enter_loop(struct tape *tape, site_id loop, int64_t time)
{
    add(tape, &(struct mark){.kind = MARK_LOOP, .site = loop, .time = time});
    vec_push(&tape->track->loops, (struct taped_loop){0});
    tape_iterate(tape, time);
}

/* Takes the last iteration out of its loop: its mark becomes the end, and its accesses follow. */
static struct mark *end_before_test(struct tape *tape, const struct taped_loop *loop)
{
    struct mark *end = mark_at(tape, loop->iteration);
    for (struct mark *mark = end; mark <= vec_last(&tape->marks); mark++)
        mark->depth--;
    *end = (struct mark){.kind = MARK_LOOP_END, .depth = end->depth, .time = end->time};
    return end;
}

void tape_leave_loop(struct tape *tape, bool only_tested, int64_t time)
{
    struct taped_loop *loop = &tape->track->loops.items[--tape->track->loops.count];
    struct mark *end;
    if (only_tested && loop->iteration) {
        end = end_before_test(tape, loop);
    } else {
        end_iteration(tape, loop, time);
        add(tape, &(struct mark){.kind = MARK_LOOP_END, .time = time});
        end = vec_last(&tape->marks);
    }
    /* Inside a fold, the sink could not tell that the accesses of such a loop are indirect. */
    end->flags = loop->stretches > (loop->has_long_stretch ? MOST_REGULAR_STRETCHES : 1);
}

void tape_call(struct tape *tape, site_id function, site_id call_site, int64_t time)
{
    make_room(tape);
    add(tape,
        &(struct mark){.kind = MARK_CALL, .site = function, .call_site = call_site, .time = time});
    vec_push(&tape->track->call_times, time);
}

void tape_return(struct tape *tape, int64_t time)
{
    const int64_t start = tape->track->call_times.items[--tape->track->call_times.count];
    add(tape, &(struct mark){.kind = MARK_RETURN, .time = time, .total = (uint64_t)(time - start)});
}

void tape_access(struct tape *tape, const struct mark *access)
{
    add(tape, access);
}

void tape_track_free(struct tape_track *track)
{
    vec_free(&track->loops);
    vec_free(&track->call_times);
    vec_free(&track->played);
}
