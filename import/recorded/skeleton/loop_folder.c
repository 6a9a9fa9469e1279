#include "import/recorded/skeleton/loop_folder.h"

enum {
    MOST_EVENTS = 1 << 13,
    MOST_REGULAR_STREAKS = 4
};

static struct folder_event *event_at(const struct loop_folder *folder, size_t place)
{
    return &folder->events.items[place - 1];
}

static void add(struct loop_folder *folder, const struct folder_event *event)
{
    vec_push(&folder->events, *event);
    vec_last(&folder->events)->depth = (uint32_t)folder->track->loops.count;
}

void loop_folder_flush(struct loop_folder *folder)
{
    if (!folder->events.count)
        return;
    loop_folder_emit(folder);
    folder->events.count = 0;
    vec_each (struct folder_loop, loop, &folder->track->loops)
        loop->streak = loop->iteration = 0;
}

static void make_room(struct loop_folder *folder)
{
    if (folder->events.count >= MOST_EVENTS)
        loop_folder_flush(folder);
}

static bool is_access(const struct folder_event *event)
{
    return event->kind >= FOLDER_ACCESS;
}

/* Two consecutive streaks of one loop. */
struct pair {
    struct folder_event *first;
    const struct folder_event *second;
};

/* Whether `next` continues the stride of `access`, and has the same strides in inner loops. */
static bool continues_access(struct pair pair, const struct folder_event *access,
                             const struct folder_event *next)
{
    const size_t level = access->depth - pair.first->depth;
    const uint64_t distance = next->address - access->address;
    for (size_t inner = 0; inner < MIN(level, SINK_RUN_DEPTH); inner++)
        if (access->strides[inner] != next->strides[inner])
            return false;
    if (level >= SINK_RUN_DEPTH || access->kind != FOLDER_ACCESS)
        return distance == 0;
    const int64_t stride = pair.first->iterations > 1 ? access->strides[level] : (int64_t)distance;
    return distance == (uint64_t)stride * pair.first->iterations &&
           (pair.second->iterations == 1 || next->strides[level] == stride);
}

static bool continues(struct pair pair, const struct folder_event *event,
                      const struct folder_event *next)
{
    if (event->kind != next->kind || event->site != next->site || event->flags != next->flags ||
        event->call_site != next->call_site || event->size != next->size)
        return false;
    /* A short streak may be unrolled again, with the times of its first iteration. */
    const bool is_short = pair.first->iterations + pair.second->iterations < LONG_STREAK;
    if (is_short && event->time - pair.first->time != next->time - pair.second->time)
        return false;
    if (is_access(event))
        return continues_access(pair, event, next);
    return event->iterations == next->iterations &&
           !(event->kind == FOLDER_LOOP_END && event->flags);
}

/* Merges the second streak into the first, if it continues it. */
static bool merge(struct pair pair)
{
    struct folder_event *first = pair.first;
    const struct folder_event *second = pair.second;
    const bool is_short = first->iterations + second->iterations < LONG_STREAK;
    if (first->size != second->size ||
        (is_short && (second->time - first->time != first->period * (int64_t)first->iterations ||
                      (second->iterations > 1 && second->period != first->period))))
        return false;
    for (size_t at = 1; at <= first->size; at++)
        if (!continues(pair, first + at, second + at))
            return false;

    for (size_t at = 1; at <= first->size; at++) {
        struct folder_event *event = first + at;
        const size_t level = event->depth - first->depth;
        if (!is_access(event))
            event->total += second[at].total;
        else if (level < SINK_RUN_DEPTH && first->iterations == 1)
            event->strides[level] = (int64_t)(second[at].address - event->address);
    }
    first->iterations += second->iterations;
    first->total += second->total;
    return true;
}

static void end_iteration(struct loop_folder *folder, struct folder_loop *loop, int64_t time)
{
    if (!loop->iteration)
        return;
    struct folder_event *latest = event_at(folder, loop->iteration);
    latest->size = folder->events.count - loop->iteration;
    latest->total = (uint64_t)(time - latest->time);
    if (latest->iterations == 1)
        latest->period = time - latest->time;
    if (loop->streak && merge((struct pair){event_at(folder, loop->streak), latest})) {
        folder->events.count = loop->iteration - 1;
    } else {
        loop->streak = loop->iteration;
        loop->streaks++;
    }
    loop->iteration = 0;
    loop->has_long_streak |= event_at(folder, loop->streak)->iterations >= LONG_STREAK;
}

void loop_folder_iterate(struct loop_folder *folder, int64_t time)
{
    struct folder_loop *loop = vec_last(&folder->track->loops);
    end_iteration(folder, loop, time);
    make_room(folder);
    add(folder, &(struct folder_event){.kind = FOLDER_STREAK, .time = time, .iterations = 1});
    loop->iteration = folder->events.count;
}

void loop_folder_repeat(struct loop_folder *folder, uint64_t count, int64_t period)
{
    const size_t place = vec_last(&folder->track->loops)->iteration;
    struct folder_event *streak = event_at(folder, place);
    streak->iterations = count;
    streak->period = period;
    streak->total = count * (uint64_t)period;
    streak->size = folder->events.count - place;
}

void loop_folder_enter_loop(struct loop_folder *folder, site_id loop, bool goes_on, int64_t time)
{
    add(folder, &(struct folder_event){.kind = FOLDER_LOOP,
                                       .site = loop,
                                       .flags = goes_on ? SCOPE_CONTINUED : 0,
                                       .time = time});
    vec_push(&folder->track->loops, (struct folder_loop){0});
    loop_folder_iterate(folder, time);
}

/* Moves the final exit test out of its loop: its streak event becomes the loop's end. */
static struct folder_event *end_before_test(struct loop_folder *folder,
                                            const struct folder_loop *loop)
{
    struct folder_event *end = event_at(folder, loop->iteration);
    for (struct folder_event *event = end; event <= vec_last(&folder->events); event++)
        event->depth--;
    *end = (struct folder_event){.kind = FOLDER_LOOP_END, .depth = end->depth, .time = end->time};
    return end;
}

void loop_folder_leave_loop(struct loop_folder *folder, bool only_tested, int64_t time)
{
    struct folder_loop *loop = &folder->track->loops.items[--folder->track->loops.count];
    struct folder_event *end;
    if (only_tested && loop->iteration) {
        end = end_before_test(folder, loop);
    } else {
        end_iteration(folder, loop, time);
        add(folder, &(struct folder_event){.kind = FOLDER_LOOP_END, .time = time});
        end = vec_last(&folder->events);
    }
    /* Inside a fold, the sink could not tell that the accesses of such a loop are indirect. */
    end->flags = loop->streaks > (loop->has_long_streak ? MOST_REGULAR_STREAKS : 1);
}

void loop_folder_call(struct loop_folder *folder, site_id function, site_id call_site, int64_t time)
{
    make_room(folder);
    add(folder, &(struct folder_event){
                    .kind = FOLDER_CALL, .site = function, .call_site = call_site, .time = time});
    vec_push(&folder->track->call_times, time);
}

void loop_folder_return(struct loop_folder *folder, int64_t time)
{
    const int64_t start = folder->track->call_times.items[--folder->track->call_times.count];
    add(folder, &(struct folder_event){
                    .kind = FOLDER_RETURN, .time = time, .total = (uint64_t)(time - start)});
}

void loop_folder_access(struct loop_folder *folder, const struct folder_event *access)
{
    add(folder, access);
}

void folder_track_free(struct folder_track *track)
{
    vec_free(&track->loops);
    vec_free(&track->call_times);
    vec_free(&track->emitted);
}
