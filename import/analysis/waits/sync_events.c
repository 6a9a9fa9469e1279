/* Gathers attendances into meetings, and lets each participant wait for the last to arrive. */
#include "base/alloc.h"
#include "import/analysis/waits/state.h"

struct meeting {
    struct wait_analysis *analysis;
    VEC(struct attendance) present;
    position first_departure;
    uint64_t number;           /* from 1 */
    uint64_t *number_of_track; /* the last meeting that each track was in */
};

static bool belongs(const struct meeting *meeting, const struct attendance *next)
{
    const struct attendance *first = meeting->present.items;
    if (next->key.group != first->key.group ||
        meeting->number_of_track[next->track] == meeting->number)
        return false;
    switch ((enum gathering)next->gathering) {
    case GATHER_BY_TIME:
        return next->key.time <= meeting->first_departure;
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
static const struct attendance *last_by(const struct meeting *meeting, position time)
{
    size_t low = 0;
    size_t high = meeting->present.count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (meeting->present.items[middle].when.start <= time)
            low = middle;
        else
            high = middle;
    }
    return &meeting->present.items[low];
}

static void adjourn(struct meeting *meeting)
{
    vec_sort(&meeting->present, compare_arrivals);
    vec_each (const struct attendance, one, &meeting->present) {
        const struct attendance *late = one->gathering == GATHER_BY_ROUND_SOME
                                            ? last_by(meeting, one->when.end)
                                            : vec_last(&meeting->present);
        const struct wait_item wait = {
            .when = {one->when.start, MIN(late->when.start, one->when.end)},
            .context = one->context,
            .call = one->call,
            .late_track = late->track,
            .party = meeting->present.count,
            .inferred = one->inferred,
        };
        waits_add(meeting->analysis, one->track, wait);
    }
    meeting->present.count = 0;
    meeting->first_departure = UNKNOWN;
    meeting->number++;
}

void waits_hold_meetings(struct wait_analysis *analysis)
{
    struct meeting meeting = {
        .analysis = analysis,
        .first_departure = UNKNOWN,
        .number = 1,
        .number_of_track = NEW_ARRAY(uint64_t, analysis->sink->model->tracks.count),
    };
    struct attendance next;
    for (uint64_t done = 0; spool_next(analysis->attendances, &next.key); done++) {
        sink_progress(analysis->sink, "meetings", done, spool_count(analysis->attendances));
        if (meeting.present.count && !belongs(&meeting, &next))
            adjourn(&meeting);
        vec_push(&meeting.present, next);
        meeting.number_of_track[next.track] = meeting.number;
        meeting.first_departure = MIN(meeting.first_departure, next.when.end);
    }
    adjourn(&meeting);
    vec_free(&meeting.present);
    free(meeting.number_of_track);
}
