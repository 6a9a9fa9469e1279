/* The wait analysis's input and output: reported sync events, and the waits in the store. */
#include "base/alloc.h"
#include "base/hash.h"
#include "import/analysis/waits/state.h"
#include "store/series_writer.h"

struct reported_sync_events *waits_reported(struct sink *sink)
{
    if (!sink->sync_events) {
        sink->sync_events = NEW(struct reported_sync_events);
        sink->sync_events->spool =
            spool_create(sizeof(struct reported_sync_event), WAIT_SPOOL_BUDGET, sink->error);
    }
    return sink->sync_events;
}

void sink_sync_event(struct sink *sink, struct moment arrival, int64_t departure,
                     enum sync_event_kind kind, uint64_t group)
{
    struct reported_sync_event sync_event = {
        .key = {.group = arrival.track, .time = key_from_time(arrival.time)},
        .departure = departure,
        .kind = kind,
        .group = group,
    };
    sync_event.key.sequence = spool_count(waits_reported(sink)->spool);
    if (kind != SYNC_EVENT_OF_THREADS) {
        const uint64_t key =
            hash_word(hash_word(0, group), sink_track_at(sink, arrival.track)->process);
        sync_event.round = map_get(&sink->sync_events->rounds, key) + 1;
        map_set(&sink->sync_events->rounds, key, sync_event.round);
    }
    spool_add(sink->sync_events->spool, &sync_event.key);
}

void waits_close(struct sink *sink)
{
    if (!sink->sync_events)
        return;
    spool_close(sink->sync_events->spool);
    map_free(&sink->sync_events->rounds);
    free(sink->sync_events);
    sink->sync_events = NULL;
}

void waits_add(struct wait_analysis *analysis, track_id track, enum wait_row row,
               struct wait_item wait)
{
    if (wait.when.start >= wait.when.end)
        return;
    const struct wait_record record = {
        .key = {.group = map_key(track, row),
                .time = wait.when.start,
                .sequence = spool_count(analysis->waits)},
        .wait = wait,
    };
    spool_add(analysis->waits, &record.key);
}

void delays_add(struct model *model, struct row_index *index, struct series_key series,
                const struct wait_item *wait)
{
    const uint64_t time = model_time(model, wait->when.end) - model_time(model, wait->when.start);
    const struct delay delay = {
        .call = (context_id)wait->call,
        .late_track = (track_id)wait->late_track,
        .inferred = wait->inferred,
        .participants = wait->participants,
        .waits = 1,
        .time = time,
        .longest = time,
        .longest_track = series.owner,
        .longest_at = wait->when.start,
        .estimated = series.row == WAITS_ESTIMATED ? time : 0,
    };
    if (series.row != WAITS_UNKNOWN)
        model_join(model, TABLE_DELAYS, index, &delay);
}

static void write_waits(struct wait_analysis *analysis)
{
    struct sink *sink = analysis->sink;
    struct series_writer series = {0};
    struct row_index delay_rows = {0};
    position reached = 0;
    struct wait_record record;
    for (uint64_t done = 0; spool_next(analysis->waits, &record.key); done++) {
        sink_progress(sink, "waits", done, spool_count(analysis->waits));
        if (record.key.group != map_key(series.key.owner, series.key.row)) {
            series_finish(sink->store, &series);
            series =
                (struct series_writer){.key = {SERIES_WAITS, (track_id)(record.key.group >> 32),
                                               (uint32_t)record.key.group}};
            reached = 0;
        }
        /* Waits on one track must not overlap. */
        record.wait.when.start = MAX(record.wait.when.start, reached);
        if (record.wait.when.start >= record.wait.when.end)
            continue;
        reached = record.wait.when.end;
        series_append(sink->store, &series, &(union item){.wait = record.wait});
        delays_add(sink->model, &delay_rows, series.key, &record.wait);
    }
    series_finish(sink->store, &series);
    row_index_free(&delay_rows);
}

void waits_analyse(struct sink *sink)
{
    if (sink->error->failed || sink->model->overview.source.clock != CLOCK_NS)
        return;
    struct context_activity *context_activities = context_activities_of(sink->model);
    struct wait_analysis analysis = {
        .sink = sink,
        .context_activities = context_activities,
        .participants = spool_create(sizeof(struct participant), WAIT_SPOOL_BUDGET, sink->error),
        .waits = spool_create(sizeof(struct wait_record), WAIT_SPOOL_BUDGET, sink->error),
    };
    waits_scan_calls(&analysis);
    waits_close(sink);
    waits_from_sync_events(&analysis);
    spool_close(analysis.participants);
    waits_estimate(&analysis);
    write_waits(&analysis);
    spool_close(analysis.waits);
    free(analysis.detail_lost);
    free(context_activities);
    sink->model->overview.has_waits = true;
}
