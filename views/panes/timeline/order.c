/* Sorts the timeline's tracks. */
#include "base/alloc.h"
#include "views/panes/timeline/timeline.h"
#include "views/text/labels.h"

/* A lane goes with the track that it belongs to. */
static track_id owner_of(const struct model *model, track_id id)
{
    return model_track(model, id)->lane_of ? model_track(model, id)->lane_of : id;
}

enum tier timeline_track_tier(const struct timeline *timeline, track_id id)
{
    const track_id owner = owner_of(timeline->model, id);
    const struct track *track = model_track(timeline->model, owner);
    if (timeline->displays[id].pinned)
        return TIER_PINNED;
    if (track->collector_total)
        return TIER_TOTALS;
    if (track->kind == TRACK_COUNTER)
        return TIER_COUNTERS;
    if (track->kind == TRACK_STREAM && (track->depth || owner != id))
        return TIER_DEVICES;
    if (track->depth == 0 && track->sample_depth == 0)
        return TIER_MARKERS;
    return timeline->displays[owner].is_quiet ? TIER_QUIET : TIER_WORK;
}

enum {
    KEY_PARTS = 11
};

/* The streams of a device stay together, whatever the order. */
static void fill_key(const struct timeline *timeline, track_id id, int64_t key[KEY_PARTS])
{
    const struct model *model = timeline->model;
    const track_id owner = owner_of(model, id);
    const struct track *track = model_track(model, owner);
    const struct process *process = model_process(model, track->process);
    const int64_t sort_key =
        timeline->track_sort_keys ? (int64_t)MIN(timeline->track_sort_keys[owner], INT64_MAX) : 0;
    const int64_t parts[KEY_PARTS] = {timeline_track_tier(timeline, id),
                                      track->kind == TRACK_STREAM ? 0 : -sort_key,
                                      (int64_t)MIN(process->rank, INT64_MAX),
                                      process->sort_index,
                                      track->process,
                                      track->kind,
                                      track->device,
                                      -sort_key,
                                      track->sort_index,
                                      owner,
                                      id};
    memcpy(key, parts, sizeof parts);
}

static int compare_tracks(const void *a, const void *b, void *context)
{
    const struct timeline *timeline = context;
    int64_t left[KEY_PARTS];
    int64_t right[KEY_PARTS];
    fill_key(timeline, *(const track_id *)a, left);
    fill_key(timeline, *(const track_id *)b, right);
    for (size_t at = 0; at < KEY_PARTS; at++) {
        const bool reversed = timeline->tracks_reversed && at > 0 && at < KEY_PARTS - 1;
        if (left[at] != right[at])
            return reversed ? COMPARE(right[at], left[at]) : COMPARE(left[at], right[at]);
    }
    return 0;
}

void timeline_sort_tracks(struct timeline *timeline)
{
    vec_sort_with(&timeline->tracks, compare_tracks, timeline);
}

/* Whether `site` is on the stack of `context`, leaving out the innermost scope unless `itself`. */
static bool is_under(const struct model *model, context_id context, site_id site, bool itself)
{
    if (!itself)
        context = model_context(model, context)->parent;
    while (context && model_context(model, context)->site != site)
        context = model_context(model, context)->parent;
    return context != 0;
}

static uint64_t part_of_sort_key(const struct timeline *timeline, const struct sum *sum,
                                 bool sampled, site_id site)
{
    const struct model *model = timeline->model;
    const context_id id = (context_id)sum->context;
    const struct context *context = model_context(model, id);
    if (timeline->track_order == TRACKS_BY_CALLS)
        return sum->count;
    if (timeline->track_order == TRACKS_BY_BUSY)
        return sampled || context->depth == 1 ? sum->amount : 0;
    const bool counts = sampled ? is_under(model, id, site, true)
                                : context->site == site && !is_under(model, id, site, false);
    return counts ? sum->amount : 0;
}

static uint64_t sort_key_of(const struct timeline *timeline, track_id track, site_id site)
{
    const uint32_t depth = model_track(timeline->model, track)->depth;
    struct sums sums = {0};
    for (uint32_t row = 0; row < MAX(depth, 1U); row++) {
        const struct series series =
            timeline_series(timeline, depth ? SERIES_SPANS : SERIES_SAMPLES, track, row);
        series_sum(&series, timeline->view->range, &sums);
    }
    uint64_t sort_key = 0;
    vec_each (const struct sum, sum, &sums.rows)
        sort_key = count_add(sort_key, part_of_sort_key(timeline, sum, depth == 0, site));
    sums_free(&sums);
    return sort_key;
}

void timeline_reorder_tracks(struct timeline *timeline, bool reverse)
{
    static const char *const names[TRACK_ORDER_COUNT] = {"their order in the trace", "time in ",
                                                         "busy time", "calls or samples"};
    const struct model *model = timeline->model;
    const site_id site = model_context(model, timeline->view->selection.context)->site;
    if (reverse) {
        timeline->tracks_reversed = !timeline->tracks_reversed;
        return;
    }
    const enum track_order before = timeline->track_order;
    timeline->track_order = (before + 1) % TRACK_ORDER_COUNT;
    if (timeline->track_order == TRACKS_BY_SELECTION && !site)
        timeline->track_order++;
    uint64_t *sort_keys =
        timeline->track_order == TRACKS_AS_TRACED ? NULL : NEW_ARRAY(uint64_t, model->tracks.count);
    for (track_id track = 1; sort_keys && track < model->tracks.count; track++) {
        store_set_progress(timeline->view->store, "Sorting", track, model->tracks.count);
        sort_keys[track] = sort_key_of(timeline, track, site);
    }
    if (store_is_stopped(timeline->view->store)) {
        timeline->track_order = before;
        free(sort_keys);
        return;
    }
    free(timeline->track_sort_keys);
    timeline->track_sort_keys = sort_keys;
    view_say(timeline->view, "Tracks are sorted by %s%s.", names[timeline->track_order],
             timeline->track_order == TRACKS_BY_SELECTION ? label_scope(model, site).text : "");
}
