/* Gathers attendances into meetings, and lets each participant wait for the last to arrive. */
#include "base/alloc.h"
#include "import/analysis/waits/state.h"

struct sync_event {
    struct wait_analysis *analysis;
    VEC(struct attendance) present;
    position first_departure;
    uint64_t number;           /* from 1 */
    uint64_t *number_of_track; /* the last meeting that each track was in */
};

static bool belongs(const struct sync_event *sync_event, const struct attendance *next)
{
    const struct attendance *first = sync_event->present.items;
    if (next->key.group != first->key.group ||
        sync_event->number_of_track[next->track] == sync_event->number)
        return false;
    switch ((enum gathering)next->gathering) {
    case GATHER_BY_TIME:
        return next->key.time <= sync_event->first_departure;
    case GATHER_UNTIL_REPEAT:
        return true;
    default:
        return next->key.time == first->key.time;
    }
}

static int compare_arrivals(const void *a, const void *b)
{
    const struct attendance *left = a;
    const struct attendance *right = b;
    return left->when.start != right->when.start ? COMPARE(left->when.start, right->when.start)
                                                 : COMPARE(left->track, right->track);
}

/* The last to have arrived at `time`, which is not before the first arrival. */
static const struct attendance *last_by(const struct sync_event *sync_event, position time)
{
    size_t low = 0;
    size_t high = sync_event->present.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (sync_event->present.items[middle].when.start <= time)
            low = middle;
        else
            high = middle;
    }
    return &sync_event->present.items[low];
}

static void adjourn(struct sync_event *sync_event)
{
    vec_sort(&sync_event->present, compare_arrivals);
    vec_each (const struct attendance, one, &sync_event->present) {
        const struct attendance *late = one->gathering == GATHER_BY_ROUND_SOME
                                            ? last_by(sync_event, one->when.end)
                                            : vec_last(&sync_event->present);
        const struct wait_item wait = {
            .when = {one->when.start, MIN(late->when.start, one->when.end)},
            .context = one->context,
            .call = one->call,
            .late_track = late->track,
            .participants = sync_event->present.count,
            .inferred = one->inferred,
        };
        waits_add(sync_event->analysis, one->track, wait);
    }
    sync_event->present.count = 0;
    sync_event->first_departure = UNKNOWN;
    sync_event->number++;
}

void waits_hold_sync_events(struct wait_analysis *analysis)
{
    struct sync_event sync_event = {
        .analysis = analysis,
        .first_departure = UNKNOWN,
        .number = 1,
        .number_of_track = NEW_ARRAY(uint64_t, analysis->sink->model->tracks.count),
    };
    struct attendance next;
    for (uint64_t done = 0; spool_next(analysis->attendances, &next.key); done++) {
        sink_progress(analysis->sink, "meetings", done, spool_count(analysis->attendances));
        if (sync_event.present.count && !belongs(&sync_event, &next))
            adjourn(&sync_event);
        vec_push(&sync_event.present, next);
        sync_event.number_of_track[next.track] = sync_event.number;
        sync_event.first_departure = MIN(sync_event.first_departure, next.when.end);
    }
    adjourn(&sync_event);
    vec_free(&sync_event.present);
    free(sync_event.number_of_track);
}
