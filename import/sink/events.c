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

/*
 * Adds a record with the group and tiebreak of `key`, and returns it for the caller to fill in its
 * zeroed payload. Built elsewhere and copied, it would wait for its own stores.
 */
static inline struct record *add(struct sink *sink, struct spool *spool, struct moment moment,
                                 enum record_kind kind, struct spool_key key)
{
    if (moment.time == 0 && placeholders_hold(sink, kind, key.tiebreak))
        spool = sink->at_zero;
    else
        sink_extend_trace(sink, moment);
    struct record *record = spool_add_in_place(spool);
    record->key =
        (struct spool_key){key.group, key_from_time(moment.time), key.tiebreak, ++sink->sequence};
    record->kind = kind;
    record->track = moment.track;
    record->context = moment.stack;
    record->step = 0;
    record->block = (struct sink_block){0};
    return record;
}

static inline struct record *add_to_track(struct sink *sink, struct moment moment,
                                          enum record_kind kind, uint64_t tiebreak)
{
    return add(sink, sink->events, moment, kind,
               (struct spool_key){.group = moment.track, .tiebreak = tiebreak});
}

static struct record *add_point(struct sink *sink, struct moment moment, enum record_kind kind)
{
    const bool last = vec_last(&sink->inputs)->arrival_order_ignored;
    return add_to_track(sink, moment, kind, last ? TIEBREAK_LAST : TIEBREAK_BY_ARRIVAL);
}

static struct record *add_of_blocks(struct sink *sink, struct moment moment, enum record_kind kind)
{
    const process_id process = sink->model->tracks.items[moment.track].process;
    if (!sink->processes.items[process].has_plain_blocks)
        return add_point(sink, moment, kind);
    sink->tracks.items[moment.track].has_plain_blocks = true;
    return add(sink, sink->memory, moment, kind, (struct spool_key){.group = process});
}

/* Ids are local to an input, and async spans and flows have separate sets of them. */
static uint64_t pair_group(const struct sink *sink, enum record_kind family, uint64_t id)
{
    return hash_word(hash_word(0, map_key((uint32_t)sink->inputs.count, family)), id);
}

static void begin_scope(struct sink *sink, struct record *record, const struct sink_scope *scope)
{
    record->scope = *scope;
    if (sink->unnumbered_site.count)
        steps_fold(sink, &record->scope);
}

void sink_enter(struct sink *sink, struct moment moment, const struct sink_scope *scope)
{
    sink->tracks.items[moment.track].has_entries = true;
    begin_scope(sink, add_to_track(sink, moment, RECORD_ENTER, TIEBREAK_BY_ARRIVAL), scope);
}

void sink_exit(struct sink *sink, struct moment moment, const struct sink_scope *scope)
{
    sink->tracks.items[moment.track].has_entries = true;
    add_to_track(sink, moment, RECORD_EXIT, TIEBREAK_BY_ARRIVAL)->scope = *scope;
}

void sink_span(struct sink *sink, struct moment start, int64_t end, const struct sink_scope *scope)
{
    sink->tracks.items[start.track].has_spans = true;
    const uint64_t tiebreak = tiebreak_of_span((uint64_t)end - (uint64_t)start.time);
    const uint64_t before = spool_count(sink->events);
    struct record *span = add_to_track(sink, start, RECORD_SPAN, tiebreak);
    begin_scope(sink, span, scope);
    if (spool_count(sink->events) > before) /* It is not held as a placeholder. */
        extend_to_end(sink, span, start.time);
}

void sink_iterate(struct sink *sink, struct moment moment)
{
    add_point(sink, moment, RECORD_ITERATE);
}

void sink_marker(struct sink *sink, struct moment moment, const struct sink_scope *scope)
{
    add_point(sink, moment, RECORD_MARKER)->scope = *scope;
}

void sink_counter(struct sink *sink, struct moment moment, double value)
{
    add_point(sink, moment, RECORD_COUNTER)->value = value;
}

void sink_sample(struct sink *sink, struct moment moment, string_id event, uint64_t count,
                 uint64_t weight)
{
    add_point(sink, moment, RECORD_SAMPLE)->sample = (struct sample_record){event, count, weight};
}

void sink_allocate(struct sink *sink, struct moment moment, const struct sink_block *block)
{
    add_of_blocks(sink, moment, RECORD_ALLOCATE)->block = *block;
}

void sink_free(struct sink *sink, struct moment moment, const struct sink_block *block)
{
    add_of_blocks(sink, moment, RECORD_FREE)->block = *block;
}

void sink_peak(struct sink *sink, struct moment moment, space_id space, uint64_t bytes)
{
    add_of_blocks(sink, moment, RECORD_PEAK)->block =
        (struct sink_block){.space = space, .level = bytes};
}

void sink_total(struct sink *sink, struct moment moment, const struct sink_block *blocks,
                enum total_kind kind, uint64_t amount)
{
    struct record *record = add_of_blocks(sink, moment, RECORD_TOTAL);
    record->total = kind;
    record->block = *blocks;
    record->block.size = amount;
}

void sink_snapshot_part(struct sink *sink, struct moment moment, const struct sink_block *blocks)
{
    add_of_blocks(sink, moment, RECORD_SNAPSHOT_PART)->block = *blocks;
}

void sink_snapshot(struct sink *sink, struct moment moment, space_id space, uint64_t bytes)
{
    add_of_blocks(sink, moment, RECORD_SNAPSHOT)->block =
        (struct sink_block){.space = space, .level = bytes};
}

void sink_access(struct sink *sink, struct moment moment, const struct sink_access *access)
{
    add_point(sink, moment, RECORD_ACCESS)->access = *access;
}

void sink_run(struct sink *sink, struct moment moment, const struct sink_run *run)
{
    add_point(sink, moment, RECORD_RUN)->run = *run;
}

void sink_range(struct sink *sink, struct moment moment, const struct sink_range *range)
{
    add_point(sink, moment, RECORD_RANGE)->range = *range;
}

void sink_estimate(struct sink *sink, struct moment moment, const struct sink_estimate *estimate)
{
    add_point(sink, moment, RECORD_ESTIMATE)->estimate = *estimate;
}

void sink_extent(struct sink *sink, struct moment moment, const struct sink_extent *extent)
{
    add_point(sink, moment, RECORD_EXTENT)->extent = *extent;
}

void sink_async_begin(struct sink *sink, struct moment moment, uint64_t id,
                      const struct sink_scope *scope)
{
    const struct spool_key key = {.group = pair_group(sink, RECORD_ASYNC_BEGIN, id)};
    begin_scope(sink, add(sink, sink->pairs, moment, RECORD_ASYNC_BEGIN, key), scope);
}

void sink_async_end(struct sink *sink, struct moment moment, uint64_t id,
                    const struct sink_scope *scope)
{
    const struct spool_key key = {.group = pair_group(sink, RECORD_ASYNC_BEGIN, id)};
    add(sink, sink->pairs, moment, RECORD_ASYNC_END, key)->scope = *scope;
}

void sink_flow(struct sink *sink, struct moment moment, uint64_t id, enum flow_step step)
{
    const struct spool_key key = {.group = pair_group(sink, RECORD_FLOW, id), .tiebreak = step};
    add(sink, sink->pairs, moment, RECORD_FLOW, key)->step = step;
}

/* Ranks are the job's, so the two ends of a message may come from different inputs. */
static void add_message(struct sink *sink, struct moment moment, enum record_kind kind,
                        const struct sink_message *message)
{
    const uint64_t route = hash_word(RECORD_SEND, map_key(message->from, message->to));
    const struct spool_key key = {.group = hash_word(route, message->channel)};
    add(sink, sink->messages ? sink->messages : sink->pairs, moment, kind, key)->message = *message;
}

void sink_send(struct sink *sink, struct moment moment, const struct sink_message *message)
{
    add_message(sink, moment, RECORD_SEND, message);
}

void sink_receive(struct sink *sink, struct moment moment, const struct sink_message *message)
{
    add_message(sink, moment, RECORD_RECEIVE, message);
}
