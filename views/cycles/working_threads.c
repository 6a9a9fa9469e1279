/* How many cores a run could keep busy, from the lifetimes of its threads. */
#include "base/alloc.h"
#include "store/activity.h"
#include "views/cycles/runs.h"

/* A thread is not counted if it waits in a join for this share of the time of most threads. */
#define JOINING_SHARE 0.75

struct thread_lifetime {
    process_id process;
    track_id track;
    struct interval when;
    int64_t sort_index;
};

static int compare_lifetimes(const void *a, const void *b)
{
    const struct thread_lifetime *left = a;
    const struct thread_lifetime *right = b;
    return FIRST_ORDER(COMPARE(left->process, right->process),
                       COMPARE(left->when.start, right->when.start),
                       COMPARE(left->sort_index, right->sort_index));
}

/* The most `lifetimes` (sorted by start) that overlap, and the interval in which they do. */
static uint64_t find_peak(const struct thread_lifetime *lifetimes, size_t count,
                          struct interval *when)
{
    position *ends = NEW_ARRAY(position, count);
    for (size_t at = 0; at < count; at++)
        ends[at] = lifetimes[at].when.end;
    qsort(ends, count, sizeof *ends, compare_numbers);
    uint64_t peak = 0;
    for (size_t started = 1, ended = 0; started <= count; started++) {
        while (ended < started - 1 && ends[ended] <= lifetimes[started - 1].when.start)
            ended++;
        if (started - ended > peak) {
            peak = started - ended;
            *when = (struct interval){lifetimes[started - 1].when.start, ends[ended]};
        }
    }
    free(ends);
    return peak;
}

static bool only_joins(struct store *store, const struct context_activity *context_activities,
                       track_id track, struct interval when)
{
    const struct model *model = store_model(store);
    struct sums sums = {0};
    for (uint32_t row = 0; row < model_track(model, track)->depth; row++) {
        const struct series spans = store_series(store, SERIES_SPANS, track, row);
        series_sum(&spans, when, &sums);
    }
    uint64_t joining = 0;
    vec_each (const struct sum, sum, &sums.rows)
        if (context_activities[sum->context].awaits == AWAITS_THREAD_END && sum->amount != UNKNOWN)
            joining += sum->amount;
    sums_free(&sums);
    const uint64_t length = model_time(model, when.end) - model_time(model, when.start);
    return (double)joining > JOINING_SHARE * (double)length;
}

uint64_t count_working_threads(struct store *store)
{
    const struct model *model = store_model(store);
    VEC(struct thread_lifetime) lifetimes = {0};
    for (track_id id = 1; id < model->tracks.count; id++) {
        const struct track *track = model_track(model, id);
        const struct node_ref extent = store_series(store, SERIES_SPANS, id, 0).root;
        if (track->kind == TRACK_THREAD && track->depth && !track->lane_of &&
            !track->collector_total)
            vec_push(&lifetimes,
                     (struct thread_lifetime){
                         track->process, id, {extent.start, extent.end}, track->sort_index});
    }
    vec_sort(&lifetimes, compare_lifetimes);

    struct context_activity *context_activities = context_activities_of(model);
    uint64_t threads = 0;
    for (size_t first = 0, end = 0; first < lifetimes.count; first = end) {
        while (end < lifetimes.count &&
               lifetimes.items[end].process == lifetimes.items[first].process)
            end++;
        struct interval when = {0};
        const uint64_t peak = find_peak(&lifetimes.items[first], end - first, &when);
        threads += peak - (peak > 1 && only_joins(store, context_activities,
                                                  lifetimes.items[first].track, when));
    }
    free(context_activities);
    vec_free(&lifetimes);
    return threads;
}
