/* Groups participants into sync events. Each participant waits until the last one arrives. */
#include "base/alloc.h"
#include "import/analysis/waits/state.h"

struct sync_event {
    struct wait_analysis *analysis;
    VEC(struct participant) participants;
    position first_departure;
    uint64_t number;           /* from 1 */
    uint64_t *number_of_track; /* the last sync event of each track */
    uint64_t group;            /* of the one before */
    size_t size_of_group;      /* the most participants so far; SIZE_MAX if that cannot be known */
};

static bool belongs(const struct sync_event *sync_event, const struct participant *next)
{
    const struct participant *first = sync_event->participants.items;
    if (next->key.group != first->key.group ||
        sync_event->number_of_track[next->call.track] == sync_event->number)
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
                                                 : COMPARE(left->call.track, right->call.track);
}

/* The last to have arrived at `time`, which is not before the first arrival. */
static const struct participant *last_by(const struct sync_event *sync_event, position time)
{
    size_t after;
    BISECT(after, 1, sync_event->participants.count,
           sync_event->participants.items[after].when.start <= time);
    return &sync_event->participants.items[after - 1];
}

/* Tracks lose their detail at different calls, and the one that is missing may be the straggler. */
static bool is_complete(struct sync_event *sync_event)
{
    const struct wait_analysis *analysis = sync_event->analysis;
    const struct participant *first = sync_event->participants.items;
    const bool among_ranks =
        first->grouping == GROUP_BY_ROUND || first->grouping == GROUP_BY_ROUND_ROOTED;
    bool may_lack_some = false;
    bool rounds_agree = true;
    vec_each (const struct participant, one, &sync_event->participants) {
        const site_id site = analysis->sink->model->contexts.items[one->call.context].site;
        may_lack_some =
            may_lack_some || sync_event->first_departure > analysis->detail_lost[site] - 1;
        rounds_agree = rounds_agree && one->skipped == first->skipped;
    }
    if (sync_event->number == 1 || first->key.group != sync_event->group)
        sync_event->size_of_group = among_ranks && may_lack_some ? SIZE_MAX : 0;
    sync_event->group = first->key.group;
    sync_event->size_of_group = MAX(sync_event->size_of_group, sync_event->participants.count);
    const bool has_all = sync_event->participants.count == sync_event->size_of_group;
    return among_ranks ? has_all && rounds_agree : has_all || !may_lack_some;
}

static string_id host_of(const struct model *model, const struct participant *participant)
{
    return model->processes.items[model->tracks.items[participant->call.track].process].host;
}

/*
 * Clocks that disagree may also drift, which no single shift makes up for. So each round is
 * aligned by itself: the first rank of every host is taken to leave at the same time.
 */
static void align_departures(struct sync_event *sync_event)
{
    const struct model *model = sync_event->analysis->sink->model;
    struct map departure_of_host = {0}; /* + 1 */
    position latest = 0;
    vec_each (const struct participant, one, &sync_event->participants) {
        const position earliest = map_get(&departure_of_host, host_of(model, one)) - 1;
        map_set(&departure_of_host, host_of(model, one), MIN(earliest, one->when.end) + 1);
        latest = MAX(latest, one->when.end);
    }
    vec_each (struct participant, one, &sync_event->participants) {
        const position shift = latest - (map_get(&departure_of_host, host_of(model, one)) - 1);
        one->when = (struct interval){one->when.start + shift, one->when.end + shift};
    }
    map_free(&departure_of_host);
}

static void measure_waits(struct sync_event *sync_event)
{
    struct wait_analysis *analysis = sync_event->analysis;
    if (analysis->sink->model->overview.clock_skew &&
        sync_event->participants.items->grouping == GROUP_BY_ROUND)
        align_departures(sync_event);
    vec_sort(&sync_event->participants, compare_arrivals);
    vec_each (const struct participant, one, &sync_event->participants) {
        const struct participant *late = one->grouping == GROUP_BY_ROUND_ROOTED
                                             ? last_by(sync_event, one->when.end)
                                             : vec_last(&sync_event->participants);
        const position shift =
            one->grouping == GROUP_BY_ROUND ? one->when.end - one->call.when.end : 0;
        const struct wait_item wait = {
            .when = {one->when.start - shift, MIN(late->when.start, one->when.end) - shift},
            .context = one->context,
            .call = one->call.context,
            .late_track = late->call.track,
            .participants = sync_event->participants.count,
            .inferred = one->inferred,
        };
        waits_add(analysis, one->call.track, WAITS_MEASURED, wait);
        estimates_learn(analysis->estimates, &one->call, &wait, one->key.group,
                        sync_event->participants.items->call.context);
    }
}

static void finish_event(struct sync_event *sync_event)
{
    struct estimates *estimates = sync_event->analysis->estimates;
    if (sync_event->participants.count == 0)
        return;
    if (!estimates || is_complete(sync_event))
        measure_waits(sync_event);
    else
        vec_each (const struct participant, one, &sync_event->participants)
            estimates_defer(estimates, &one->call);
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
        sync_event.number_of_track[next.call.track] = sync_event.number;
        sync_event.first_departure = MIN(sync_event.first_departure, next.when.end);
    }
    finish_event(&sync_event);
    vec_free(&sync_event.participants);
    free(sync_event.number_of_track);
}
