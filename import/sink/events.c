/* The sink's events: each call gives a record its sort key and spools it. */
#include "base/hash.h"
#include "import/sink/state.h"

void sink_extend_trace(struct sink *sink, struct moment moment)
{
    struct track_state *track = &sink->tracks.items[moment.track];
    if (!track->used || moment.time < track->earliest)
        track->earliest = moment.time;
    if (!track->used || moment.time > track->latest)
        track->latest = moment.time;
    track->used = true;
}

/* A kernel that runs over later ones is cut short, so only the end of the last one is believed. */
static void extend_to_end(struct sink *sink, const struct record *span, int64_t start)
{
    const int64_t end = (int64_t)((uint64_t)start + duration_of_span(span));
    struct track_state *track = &sink->tracks.items[span->track];
    if (!sink_is_kernel_on_stream(sink, span->track, span->scope.site)) {
        track->latest = MAX(track->latest, end);
    } else if (!track->has_kernels || start >= track->last_kernel_start) {
        const bool is_tie = track->has_kernels && start == track->last_kernel_start;
        track->last_kernel_end = is_tie ? MAX(track->last_kernel_end, end) : end;
        track->last_kernel_start = start;
        track->has_kernels = true;
    }
}

void events_spool(struct sink *sink, struct spool *spool, const struct record *record)
{
    const int64_t time = time_from_key(record->key.time);
    sink_extend_trace(sink, (struct moment){.track = record->track, .time = time});
    if (record->kind == RECORD_SPAN)
        extend_to_end(sink, record, time);
    spool_add(spool, &record->key);
}

static void add(struct sink *sink, struct spool *spool, struct moment moment, struct record *record)
{
    record->key.time = key_from_time(moment.time);
    record->key.sequence = ++sink->sequence;
    record->track = moment.track;
    record->context = moment.stack;
    if (sink->unnumbered_site.count &&
        (record->kind == RECORD_ENTER || record->kind == RECORD_SPAN ||
         record->kind == RECORD_ASYNC_BEGIN))
        steps_fold(sink, &record->scope);
    if (moment.time != 0 || !placeholders_hold(sink, record))
        events_spool(sink, spool, record);
}

static void add_to_track(struct sink *sink, struct moment moment, uint64_t tiebreak,
                         struct record *record)
{
    record->key.group = moment.track;
    record->key.tiebreak = tiebreak;
    add(sink, sink->events, moment, record);
}

static void add_point(struct sink *sink, struct moment moment, struct record *record)
{
    const bool last = vec_last(&sink->inputs)->arrival_order_ignored;
    add_to_track(sink, moment, last ? TIEBREAK_LAST : TIEBREAK_BY_ARRIVAL, record);
}

static void add_of_blocks(struct sink *sink, struct moment moment, struct record *record)
{
    const process_id process = sink->model->tracks.items[moment.track].process;
    if (!sink->processes.items[process].has_plain_blocks) {
        add_point(sink, moment, record);
        return;
    }
    sink->tracks.items[moment.track].has_plain_blocks = true;
    record->key.group = process;
    add(sink, sink->memory, moment, record);
}

/* Ids are local to an input, and async spans and flows have separate sets of them. */
static uint64_t pair_group(const struct sink *sink, enum record_kind family, uint64_t id)
{
    return hash_word(hash_word(0, map_key((uint32_t)sink->inputs.count, family)), id);
}

static void add_to_pair(struct sink *sink, struct moment moment, uint64_t group,
                        struct record *record)
{
    record->key.group = group;
    add(sink, sink->pairs, moment, record);
}

void sink_enter(struct sink *sink, struct moment moment, const struct sink_scope *scope)
{
    sink->tracks.items[moment.track].has_entries = true;
    add_to_track(sink, moment, TIEBREAK_BY_ARRIVAL,
                 &(struct record){.kind = RECORD_ENTER, .scope = *scope});
}

void sink_exit(struct sink *sink, struct moment moment, const struct sink_scope *scope)
{
    sink->tracks.items[moment.track].has_entries = true;
    add_to_track(sink, moment, TIEBREAK_BY_ARRIVAL,
                 &(struct record){.kind = RECORD_EXIT, .scope = *scope});
}

void sink_span(struct sink *sink, struct moment start, int64_t end, const struct sink_scope *scope)
{
    sink->tracks.items[start.track].has_spans = true;
    add_to_track(sink, start, tiebreak_of_span((uint64_t)end - (uint64_t)start.time),
                 &(struct record){.kind = RECORD_SPAN, .scope = *scope});
}

void sink_iterate(struct sink *sink, struct moment moment)
{
    add_point(sink, moment, &(struct record){.kind = RECORD_ITERATE});
}

void sink_marker(struct sink *sink, struct moment moment, const struct sink_scope *scope)
{
    add_point(sink, moment, &(struct record){.kind = RECORD_MARKER, .scope = *scope});
}

void sink_counter(struct sink *sink, struct moment moment, double value)
{
    add_point(sink, moment, &(struct record){.kind = RECORD_COUNTER, .value = value});
}

void sink_sample(struct sink *sink, struct moment moment, string_id event, uint64_t count,
                 uint64_t weight)
{
    add_point(sink, moment,
              &(struct record){.kind = RECORD_SAMPLE, .sample = {event, count, weight}});
}

void sink_allocate(struct sink *sink, struct moment moment, const struct sink_block *block)
{
    add_of_blocks(sink, moment, &(struct record){.kind = RECORD_ALLOCATE, .block = *block});
}

void sink_free(struct sink *sink, struct moment moment, const struct sink_block *block)
{
    add_of_blocks(sink, moment, &(struct record){.kind = RECORD_FREE, .block = *block});
}

void sink_peak(struct sink *sink, struct moment moment, space_id space, uint64_t bytes)
{
    add_of_blocks(sink, moment,
                  &(struct record){.kind = RECORD_PEAK, .block = {.space = space, .level = bytes}});
}

void sink_total(struct sink *sink, struct moment moment, const struct sink_block *blocks,
                enum total_kind kind, uint64_t amount)
{
    struct record record = {.kind = RECORD_TOTAL, .total = kind, .block = *blocks};
    record.block.size = amount;
    add_of_blocks(sink, moment, &record);
}

void sink_snapshot_part(struct sink *sink, struct moment moment, const struct sink_block *blocks)
{
    add_of_blocks(sink, moment, &(struct record){.kind = RECORD_SNAPSHOT_PART, .block = *blocks});
}

void sink_snapshot(struct sink *sink, struct moment moment, space_id space, uint64_t bytes)
{
    add_of_blocks(
        sink, moment,
        &(struct record){.kind = RECORD_SNAPSHOT, .block = {.space = space, .level = bytes}});
}

void sink_access(struct sink *sink, struct moment moment, const struct sink_access *access)
{
    add_point(sink, moment, &(struct record){.kind = RECORD_ACCESS, .access = *access});
}

void sink_run(struct sink *sink, struct moment moment, const struct sink_run *run)
{
    add_point(sink, moment, &(struct record){.kind = RECORD_RUN, .run = *run});
}

void sink_range(struct sink *sink, struct moment moment, const struct sink_range *range)
{
    add_point(sink, moment, &(struct record){.kind = RECORD_RANGE, .range = *range});
}

void sink_estimate(struct sink *sink, struct moment moment, const struct sink_estimate *estimate)
{
    add_point(sink, moment, &(struct record){.kind = RECORD_ESTIMATE, .estimate = *estimate});
}

void sink_extent(struct sink *sink, struct moment moment, const struct sink_extent *extent)
{
    add_point(sink, moment, &(struct record){.kind = RECORD_EXTENT, .extent = *extent});
}

void sink_async_begin(struct sink *sink, struct moment moment, uint64_t id,
                      const struct sink_scope *scope)
{
    add_to_pair(sink, moment, pair_group(sink, RECORD_ASYNC_BEGIN, id),
                &(struct record){.kind = RECORD_ASYNC_BEGIN, .scope = *scope});
}

void sink_async_end(struct sink *sink, struct moment moment, uint64_t id,
                    const struct sink_scope *scope)
{
    add_to_pair(sink, moment, pair_group(sink, RECORD_ASYNC_BEGIN, id),
                &(struct record){.kind = RECORD_ASYNC_END, .scope = *scope});
}

void sink_flow(struct sink *sink, struct moment moment, uint64_t id, enum flow_step step)
{
    add_to_pair(sink, moment, pair_group(sink, RECORD_FLOW, id),
                &(struct record){.key.tiebreak = step, .kind = RECORD_FLOW, .step = step});
}

/* Ranks are the job's, so the two ends of a message may come from different inputs. */
static void add_message(struct sink *sink, struct moment moment, enum record_kind kind,
                        const struct sink_message *message)
{
    const uint64_t route = hash_word(RECORD_SEND, map_key(message->from, message->to));
    struct record record = {
        .key.group = hash_word(route, message->channel), .kind = kind, .message = *message};
    add(sink, sink->messages ? sink->messages : sink->pairs, moment, &record);
}

void sink_send(struct sink *sink, struct moment moment, const struct sink_message *message)
{
    add_message(sink, moment, RECORD_SEND, message);
}

void sink_receive(struct sink *sink, struct moment moment, const struct sink_message *message)
{
    add_message(sink, moment, RECORD_RECEIVE, message);
}
