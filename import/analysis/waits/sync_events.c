/* Groups participants into sync events. Each participant waits until the last one arrives. */
#include "base/alloc.h"
#include "import/analysis/waits/state.h"

struct sync_event {
    struct wait_analysis *analysis;
    VEC(struct participant) participants;
    position first_departure;
    uint64_t number;           /* from 1 */
    uint64_t *number_of_track; /* the last sync event of each track */
};

static bool belongs(const struct sync_event *sync_event, const struct participant *next)
{
    const struct participant *first = sync_event->participants.items;
    if (next->key.group != first->key.group ||
        sync_event->number_of_track[next->track] == sync_event->number)
        return false;
    switch ((enum grouping)next->grouping) {
    case GROUP_BY_TIME:
        return next->key.time <= sync_event->first_departure;
    case GROUP_UNTIL_REPEAT:
        return true;
    default:
        return next->key.time == first->key.time;
    }
}

static int compare_arrivals(const void *a, const void *b)
{
    const struct participant *left = a;
    const struct participant *right = b;
    return left->when.start != right->when.start ? COMPARE(left->when.start, right->when.start)
                                                 : COMPARE(left->track, right->track);
}

/* The last to have arrived at `time`, which is not before the first arrival. */
static const struct participant *last_by(const struct sync_event *sync_event, position time)
{
    size_t low = 0;
    size_t high = sync_event->participants.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (sync_event->participants.items[middle].when.start <= time)
            low = middle;
        else
            high = middle;
    }
    return &sync_event->participants.items[low];
}

static void finish_event(struct sync_event *sync_event)
{
    vec_sort(&sync_event->participants, compare_arrivals);
    vec_each (const struct participant, one, &sync_event->participants) {
        const struct participant *late = one->grouping == GROUP_BY_ROUND_ROOTED
                                             ? last_by(sync_event, one->when.end)
                                             : vec_last(&sync_event->participants);
        const struct wait_item wait = {
            .when = {one->when.start, MIN(late->when.start, one->when.end)},
            .context = one->context,
            .call = one->call,
            .late_track = late->track,
            .participants = sync_event->participants.count,
            .inferred = one->inferred,
        };
        waits_add(sync_event->analysis, one->track, wait);
    }
    sync_event->participants.count = 0;
    sync_event->first_departure = UNKNOWN;
    sync_event->number++;
}

void waits_from_sync_events(struct wait_analysis *analysis)
{
    struct sync_event sync_event = {
        .analysis = analysis,
        .first_departure = UNKNOWN,
        .number = 1,
        .number_of_track = NEW_ARRAY(uint64_t, analysis->sink->model->tracks.count),
    };
    struct participant next;
    for (uint64_t done = 0; spool_next(analysis->participants, &next.key); done++) {
        sink_progress(analysis->sink, "sync events", done, spool_count(analysis->participants));
        if (sync_event.participants.count && !belongs(&sync_event, &next))
            finish_event(&sync_event);
        vec_push(&sync_event.participants, next);
        sync_event.number_of_track[next.track] = sync_event.number;
        sync_event.first_departure = MIN(sync_event.first_departure, next.when.end);
    }
    finish_event(&sync_event);
    vec_free(&sync_event.participants);
    free(sync_event.number_of_track);
}
