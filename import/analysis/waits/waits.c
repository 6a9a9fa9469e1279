/* The two ends of the wait analysis: what formats state, and what the store keeps. */
#include "base/alloc.h"
#include "base/hash.h"
#include "import/analysis/waits/state.h"
#include "store/series_writer.h"

enum {
    WAIT_SPOOL_BUDGET = 3 << 20
};

void sink_meeting(struct sink *sink, struct moment arrival, int64_t departure,
                  enum meeting_kind kind, uint64_t group)
{
    if (!sink->meetings) {
        sink->meetings = NEW(struct stated_meetings);
        sink->meetings->spool =
            spool_create(sizeof(struct stated_meeting), WAIT_SPOOL_BUDGET, sink->error);
    }
    struct stated_meeting meeting = {
        .key = {.group = arrival.track, .time = key_from_time(arrival.time)},
        .departure = departure,
        .kind = kind,
        .group = group,
    };
    meeting.key.sequence = spool_count(sink->meetings->spool);
    if (kind != MEETING_OF_THREADS) {
        const uint64_t key =
            hash_word(hash_word(0, group), sink_track_at(sink, arrival.track)->process);
        meeting.round = map_get(&sink->meetings->rounds, key) + 1;
        map_set(&sink->meetings->rounds, key, meeting.round);
    }
    spool_add(sink->meetings->spool, &meeting.key);
}

void waits_close(struct sink *sink)
{
    if (!sink->meetings)
        return;
    spool_close(sink->meetings->spool);
    map_free(&sink->meetings->rounds);
    free(sink->meetings);
    sink->meetings = NULL;
}

void waits_add(struct wait_analysis *analysis, track_id track, struct wait_item wait)
{
    if (wait.when.start >= wait.when.end)
        return;
    const struct wait_record record = {
        .key = {.group = track, .time = wait.when.start, .sequence = spool_count(analysis->waits)},
        .wait = wait,
    };
    spool_add(analysis->waits, &record.key);
}

void delays_add(struct model *model, struct map *rows, track_id track, const struct wait_item *wait)
{
    const uint64_t key = map_key((context_id)wait->call, (track_id)wait->late_track);
    if (!map_get(rows, key)) {
        vec_push(&model->delays, (struct delay){.call = (context_id)wait->call,
                                                .late_track = (track_id)wait->late_track});
        map_set(rows, key, model->delays.count);
    }
    struct delay *delay = &model->delays.items[map_get(rows, key) - 1];
    const uint64_t time = model_time(model, wait->when.end) - model_time(model, wait->when.start);
    delay->waits++;
    delay->time = figure_add(delay->time, time);
    delay->party = MAX(delay->party, wait->party);
    delay->inferred = delay->inferred || wait->inferred;
    if (time > delay->longest) {
        delay->longest = time;
        delay->longest_track = track;
        delay->longest_at = wait->when.start;
    }
}

static void write_waits(struct wait_analysis *analysis)
{
    struct sink *sink = analysis->sink;
    struct series_writer series = {0};
    struct map delay_rows = {0};
    position reached = 0;
    struct wait_record record;
    for (uint64_t done = 0; spool_next(analysis->waits, &record.key); done++) {
        sink_progress(sink, "waits", done, spool_count(analysis->waits));
        const track_id track = (track_id)record.key.group;
        if (track != series.key.owner) {
            series_finish(sink->store, &series);
            series = (struct series_writer){.key = {SERIES_WAITS, track, 0}};
            reached = 0;
        }
        /* No moment may count twice. */
        record.wait.when.start = MAX(record.wait.when.start, reached);
        if (record.wait.when.start >= record.wait.when.end)
            continue;
        reached = record.wait.when.end;
        series_append(sink->store, &series, &(union item){.wait = record.wait});
        delays_add(sink->model, &delay_rows, track, &record.wait);
    }
    series_finish(sink->store, &series);
    map_free(&delay_rows);
}

void waits_analyse(struct sink *sink)
{
    if (sink->error->failed || sink->model->overview.source.clock != CLOCK_NS)
        return;
    struct conduct *conducts = conducts_of(sink->model);
    struct wait_analysis analysis = {
        .sink = sink,
        .conducts = conducts,
        .attendances = spool_create(sizeof(struct attendance), WAIT_SPOOL_BUDGET, sink->error),
        .waits = spool_create(sizeof(struct wait_record), WAIT_SPOOL_BUDGET, sink->error),
    };
    waits_survey_calls(&analysis);
    waits_close(sink);
    waits_hold_meetings(&analysis);
    spool_close(analysis.attendances);
    write_waits(&analysis);
    spool_close(analysis.waits);
    free(conducts);
    sink->model->overview.has_waits = true;
}
