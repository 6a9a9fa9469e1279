/*
 * A part's side of a parallel import: what it exchanges with other parts and sends to the merger.
 */
#include "import/copy/merge/parts.h"

#include "import/copy/merge/message.h"

enum {
    MERGE_MESSAGE_SIZE = 1 << 20
};

/* What clocks_relate() needs to know of an input. */
struct input_description {
    size_t index;
    struct source source;
    bool has_own_clock;
    int64_t earliest;
    int64_t latest;
};

void part_begin(struct sink *sink)
{
    sink->messages = spool_create(sizeof(struct record), SIDE_SPOOL_BUDGET, sink->error);
}

bool part_next_meetings(struct sink *sink, struct bytes *out)
{
    alignment_end_process(&sink->alignment, sink->error);
    out->length = 0;
    struct sampled_part part;
    while (out->length < MERGE_MESSAGE_SIZE && alignment_take(&sink->alignment, &part))
        MERGE_MESSAGE_PUT(out, &part);
    return out->length > 0;
}

void part_learn_meetings(struct sink *sink, struct slice meetings)
{
    for (struct sampled_part part; MERGE_MESSAGE_TAKE(&meetings, &part);)
        alignment_add(&sink->alignment, &part, sink->error);
}

void part_find_shifts(struct sink *sink, struct bytes *out)
{
    clock_shifts shifts = hosts_find_shifts(sink);
    vec_each (const struct clock_shift, shift, &shifts)
        MERGE_MESSAGE_PUT(out, shift);
    vec_free(&shifts);
}

void part_measure_inputs(struct sink *sink, struct slice shifts_found)
{
    clock_shifts shifts = {0};
    for (struct clock_shift shift; MERGE_MESSAGE_TAKE(&shifts_found, &shift);)
        vec_push(&shifts, shift);
    hosts_shift(sink, &shifts);
    vec_free(&shifts);
    clocks_measure(sink);
}

void part_describe_inputs(const struct sink *sink, struct bytes *out)
{
    vec_each (const struct input_state, input, &sink->inputs) {
        struct input_description described;
        memset(&described, 0, sizeof described); /* Its padding is sent too. */
        described.index = (size_t)(input - sink->inputs.items);
        described.source = input->source;
        described.has_own_clock = input->has_own_clock;
        described.earliest = input->earliest;
        described.latest = input->latest;
        if (input->kept)
            MERGE_MESSAGE_PUT(out, &described);
    }
}

void part_learn_inputs(struct sink *sink, struct slice description)
{
    for (struct input_description described; MERGE_MESSAGE_TAKE(&description, &described);) {
        if (described.index >= sink->inputs.count) {
            error_set(sink->error, "the processes of this import were given different traces");
            return;
        }
        struct input_state *input = &sink->inputs.items[described.index];
        if (input->kept)
            clocks_merge_source(&input->source, &described.source);
        else
            input->source = described.source;
        input->kept = true;
        input->has_own_clock = described.has_own_clock;
        input->earliest = MIN(input->earliest, described.earliest);
        input->latest = MAX(input->latest, described.latest);
    }
}

bool part_is_mergeable(const struct sink *sink)
{
    vec_each (const struct input_state, input, &sink->inputs)
        if (input->kept &&
            (input->source.accesses != EVIDENCE_NONE || input->source.clock == CLOCK_ACCESSES))
            return false;
    return true;
}

bool part_finish(struct sink *sink)
{
    if (sink->error->failed || !clocks_relate(sink))
        return false;
    sink_write_processes(sink);
    sink_list_repairs(sink);
    return !sink->error->failed;
}

static int64_t store_time(const struct sink *sink, track_id track, int64_t time)
{
    return (int64_t)model_time(sink->model, sink_position(sink, track, time));
}

static bool is_kept(const struct sink *sink, track_id track)
{
    return sink_keeps_process(sink, sink->model->tracks.items[track].process);
}

static void pack_header(const struct sink *sink, struct bytes *out)
{
    bytes_append_byte(out, MERGE_MESSAGE_HEADER);
    MERGE_MESSAGE_PUT(out, &sink->memory_events);
    for (site_id site = 1; site < sink->model->sites.count; site++) {
        const uint64_t variant = sink_variant_of(sink, site);
        MERGE_MESSAGE_PUT(out, &variant);
    }
}

static bool pack_messages(struct sink *sink, struct bytes *out)
{
    bytes_assign(out, (struct slice){&(char){MERGE_MESSAGE_POINT_TO_POINT}, 1});
    struct record record;
    while (out->length < MERGE_MESSAGE_SIZE && spool_next(sink->messages, &record.key)) {
        if (!is_kept(sink, record.track))
            continue;
        record.key.time =
            key_from_time(store_time(sink, record.track, time_from_key(record.key.time)));
        MERGE_MESSAGE_PUT(out, &record);
    }
    return out->length > 1;
}

static bool pack_sync_events(struct sink *sink, struct bytes *out)
{
    bytes_assign(out, (struct slice){&(char){MERGE_MESSAGE_SYNC_EVENTS}, 1});
    struct reported_sync_event sync_event;
    while (sink->sync_events && out->length < MERGE_MESSAGE_SIZE &&
           spool_next(sink->sync_events->spool, &sync_event.key)) {
        const track_id track = (track_id)sync_event.key.group;
        if (!is_kept(sink, track))
            continue;
        sync_event.key.time =
            key_from_time(store_time(sink, track, time_from_key(sync_event.key.time)));
        sync_event.departure = store_time(sink, track, sync_event.departure);
        MERGE_MESSAGE_PUT(out, &sync_event);
    }
    return out->length > 1;
}

bool part_next_message(struct sink *sink, struct bytes *out)
{
    out->length = 0;
    if (sink->merge_messages_sent++ > 0)
        return pack_messages(sink, out) || pack_sync_events(sink, out);
    pack_header(sink, out);
    return true;
}
