/* Reads the event spool a track at a time, gives each record its position, and writes it. */
#include "import/sink/level.h"
#include "import/sink/scopes.h"
#include "store/cursor.h"
#include "store/rows.h"
#include "store/store.h"

enum {
    /* Of the records that share a tick, this many are spread out at a time. */
    MAX_TICK_RECORDS = 4096
};

struct track_writer {
    struct sink *sink;
    track_id id;
    struct scopes scopes;
    struct series_writer markers;
    struct series_writer links;
    struct level counter;
    VEC(struct series_writer) samples;
    VEC(struct link_item) unbound_links; /* they wait for the next scope */
    VEC(struct record) tick;
    position tick_used;             /* the last position given out in the current tick */
    bool has_activity;              /* scopes, samples or memory events */
    struct row_index *sample_index; /* shared by all tracks */
};

static void write_marker(struct track_writer *writer, const struct record *record, position at)
{
    struct sink *sink = writer->sink;
    const struct span_item marker = {
        .when = {at, at},
        .context = sink_context(sink, 0, record->scope.site, 0),
        .weight = 1,
        .iterations = UNKNOWN,
        .args = record->scope.args,
    };
    series_append(sink->store, &writer->markers, &(union item){.span = marker});
    sink->model->overview.markers++;
}

static struct series_writer *samples_of(struct track_writer *writer, string_id event)
{
    vec_each (struct series_writer, series, &writer->samples)
        if (series->key.row == event)
            return series;
    vec_push(&writer->samples, (struct series_writer){.key = {SERIES_SAMPLES, writer->id, event}});
    return vec_last(&writer->samples);
}

static void write_sample(struct track_writer *writer, const struct record *record, position at)
{
    struct model *model = writer->sink->model;
    const string_id event = (string_id)record->sample.event;
    const struct sample_item sample = {
        {at, at}, record->context, record->sample.count, record->sample.weight};
    series_append(writer->sink->store, samples_of(writer, event), &(union item){.sample = sample});

    model_join(model, TABLE_SAMPLE_TOTALS, writer->sample_index,
               &(struct sample_total){event, record->context, sample.count, sample.weight});
    model->overview.samples = count_add(model->overview.samples, sample.count);

    struct context *context = &model->contexts.items[record->context];
    struct track *track = &model->tracks.items[writer->id];
    context->first = MIN(context->first, at);
    track->sample_depth = MAX(track->sample_depth, context->depth);
}

static void write_link(struct track_writer *writer, const struct link_record *record, position at)
{
    const struct link_item link = {
        .when = {at, at},
        .outgoing = record->outgoing,
        .other_track = record->other_track,
        .other_at = record->other_track
                        ? sink_position(writer->sink, record->other_track, record->other_time)
                        : at,
        .bytes = record->bytes,
        .other_rank = record->other_rank,
        .more_messages = record->more_messages,
    };
    if (record->at_next_scope)
        vec_push(&writer->unbound_links, link);
    else
        series_append(writer->sink->store, &writer->links, &(union item){.link = link});
}

static void bind_links(struct track_writer *writer, position at)
{
    vec_each (struct link_item, link, &writer->unbound_links) {
        link->when = (struct interval){at, at};
        series_append(writer->sink->store, &writer->links, &(union item){.link = *link});
    }
    writer->unbound_links.count = 0;
}

static void write_record(struct track_writer *writer, const struct record *record, position at)
{
    const enum record_kind kind = record->kind;
    if (scopes_need_pairing(&writer->scopes) && kind != RECORD_ENTER && kind != RECORD_EXIT) {
        spool_add(writer->scopes.later, &record->key);
        return;
    }
    writer->sink->model->tracks.items[writer->id].events++;
    if (kind != RECORD_MARKER && kind != RECORD_COUNTER && kind != RECORD_LINK)
        writer->has_activity = true;
    if (kind == RECORD_ENTER || kind == RECORD_SPAN)
        bind_links(writer, at);

    switch (kind) {
    case RECORD_ENTER:
        scopes_enter(&writer->scopes, record, at);
        break;
    case RECORD_EXIT:
        scopes_exit(&writer->scopes, record, at);
        break;
    case RECORD_SPAN:
        scopes_span(&writer->scopes, record, at);
        break;
    case RECORD_MARKER:
        write_marker(writer, record, at);
        break;
    case RECORD_COUNTER:
        level_set(writer->sink->store, &writer->counter, at, level_from_double(record->value), 1);
        break;
    case RECORD_SAMPLE:
        write_sample(writer, record, at);
        break;
    case RECORD_LINK:
        write_link(writer, &record->link, at);
        break;
    default:
        scopes_forward(&writer->scopes, record, at);
        break;
    }
}

/* Spreads the held records evenly over the rest of their tick, or half of it if more follow. */
static void write_tick(struct track_writer *writer, bool more_follow)
{
    if (writer->tick.count == 0)
        return;
    const int64_t time = time_from_key(writer->tick.items[0].key.time);
    const position start = sink_position(writer->sink, writer->id, time);
    const position last = start + (UINT64_C(1) << writer->sink->model->overview.subtick_bits) - 1;
    const position from = MAX(start, writer->tick_used);
    const uint64_t room = (last - from) / (more_follow ? 2 : 1);
    for (size_t at = 0; at < writer->tick.count; at++) {
        writer->tick_used = from + room * (at + 1) / (writer->tick.count + 1);
        write_record(writer, &writer->tick.items[at], writer->tick_used);
    }
    writer->tick.count = 0;
}

static void take_record(struct track_writer *writer, const struct record *record)
{
    if (writer->sink->model->overview.subtick_bits == 0) {
        const int64_t time = time_from_key(record->key.time);
        write_record(writer, record, sink_position(writer->sink, writer->id, time));
        return;
    }
    const bool same_tick = writer->tick.count && writer->tick.items[0].key.time == record->key.time;
    if (!same_tick || writer->tick.count == MAX_TICK_RECORDS)
        write_tick(writer, same_tick);
    vec_push(&writer->tick, *record);
}

static struct track_writer begin_track(struct sink *sink, track_id id, struct spool *later,
                                       struct row_index *sample_index)
{
    return (struct track_writer){
        .sink = sink,
        .id = id,
        .scopes = {.sink = sink, .track = id, .later = later},
        .markers.key = {SERIES_MARKERS, id, 0},
        .links.key = {SERIES_LINKS, id, 0},
        .counter.series.key = {SERIES_COUNTER, id, 0},
        .sample_index = sample_index,
    };
}

static void count_track(struct overview *overview, const struct track *track, bool has_activity)
{
    if (track->kind == TRACK_ASYNC) {
        overview->async_spans += track->scopes;
        return;
    }
    overview->scopes = count_add(overview->scopes, track->scopes);
    overview->tracks += has_activity && !track->lane_of;
}

static void finish_track(struct track_writer *writer)
{
    struct sink *sink = writer->sink;
    write_tick(writer, false);
    bind_links(writer, sink->model->overview.end);
    scopes_finish(&writer->scopes);
    struct track_state *state = &sink->tracks.items[writer->id];
    if (scopes_need_pairing(&writer->scopes)) {
        state->has_entries = false;
    } else {
        count_track(&sink->model->overview, sink_track_at(sink, writer->id),
                    writer->has_activity || state->has_plain_blocks);
        state->has_plain_blocks = false;
    }

    series_finish(sink->store, &writer->markers);
    series_finish(sink->store, &writer->links);
    level_finish(sink->store, &writer->counter);
    vec_each (struct series_writer, series, &writer->samples)
        series_finish(sink->store, series);
    vec_free(&writer->samples);
    vec_free(&writer->unbound_links);
    vec_free(&writer->tick);
}

/* Writes the tracks in the event spool. Returns a spool of what must wait for another round. */
static struct spool *write_round(struct sink *sink, struct row_index *sample_index)
{
    struct spool *later = spool_create(sizeof(struct record), SIDE_SPOOL_BUDGET, sink->error);
    struct track_writer writer = {.sink = sink};
    const uint64_t count = spool_count(sink->events);
    const struct record *record;
    for (uint64_t done = 0; (record = spool_take(sink->events)); done++) {
        sink_progress(sink, "ordering", done, count);
        if (!writer.id || record->track != writer.id) {
            if (!sink_keeps_process(sink, sink_track_at(sink, record->track)->process))
                continue;
            if (writer.id)
                finish_track(&writer);
            writer = begin_track(sink, record->track, later, sample_index);
        }
        take_record(&writer, record);
    }
    if (writer.id)
        finish_track(&writer);
    return later;
}

void tracks_write(struct sink *sink)
{
    struct row_index sample_index = {0};
    while (spool_count(sink->events) > 0) {
        struct spool *later = write_round(sink, &sample_index);
        spool_close(sink->events);
        sink->events = later;
    }
    row_index_free(&sample_index);
    for (track_id id = 1; id < sink->tracks.count; id++)
        sink->model->overview.tracks += sink->tracks.items[id].has_plain_blocks &&
                                        sink_keeps_process(sink, sink_track_at(sink, id)->process);
}

const struct record *tracks_next_in_memory(struct sink *sink)
{
    for (struct record *record; (record = spool_take(sink->memory));) {
        const process_id process = (process_id)record->key.group;
        if (!sink->processes.items[process].has_plain_blocks)
            return record;
        if (!sink_keeps_process(sink, process))
            continue;
        record->key.time = sink_position(sink, record->track, time_from_key(record->key.time));
        struct context *context = &sink->model->contexts.items[record->context];
        context->first = MIN(context->first, record->key.time);
        sink->model->tracks.items[record->track].events++;
        return record;
    }
    return NULL;
}

/* Copies the flows that start before `limit`. */
static void copy_flows(struct track_writer *writer, struct cursor *flows, position limit)
{
    for (const union item *flow; (flow = cursor_peek(flows)) && flow->when.start < limit;)
        series_append(writer->sink->store, &writer->links, cursor_take(flows));
}

void tracks_write_links(struct sink *sink)
{
    struct store *written = store_writer_store(sink->store);
    struct record record;
    uint64_t done = 0;
    for (bool more = spool_next(sink->events, &record.key); more;) {
        /* The new series takes the place of any that has the track's flows. */
        struct track_writer writer = begin_track(sink, record.track, NULL, NULL);
        struct cursor flows =
            cursor_open(store_series(written, SERIES_LINKS, writer.id, 0), WHOLE_TRACE);
        for (; more && record.track == writer.id; more = spool_next(sink->events, &record.key)) {
            sink_progress(sink, "linking", done++, spool_count(sink->events));
            const position at = sink_position(sink, record.track, time_from_key(record.key.time));
            copy_flows(&writer, &flows, at);
            sink->model->tracks.items[record.track].events++;
            write_link(&writer, &record.link, at);
        }
        copy_flows(&writer, &flows, UNKNOWN);
        cursor_close(&flows);
        series_finish(sink->store, &writer.links);
    }
}
