/*
 * What the sinks of a parallel import exchange. Leftovers have the ids and the clock of the whole.
 */
#include "import/copy/merge/parts.h"

#include "import/analysis/waits/state.h"
#include "import/copy/merge/message.h"

enum {
    MERGE_MESSAGE_SIZE = 1 << 20
};

/* The first byte of a piece of leftovers. */
enum leftover {
    LEFT_MESSAGES,
    LEFT_SYNC_EVENTS,
    LEFT_MEDIAN /* plus its kind */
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

/* Puts a key of a track on the store's clock. Returns the track's id in the whole. */
static track_id translate_key(const struct sink *sink, const struct translation *translation,
                              track_id track, struct spool_key *key)
{
    key->time = key_from_time(store_time(sink, track, time_from_key(key->time)));
    return translation_id(translation, TABLE_TRACKS, track);
}

static bool pack_messages(struct sink *sink, const struct translation *translation,
                          struct bytes *out)
{
    bytes_assign(out, (struct slice){&(char){LEFT_MESSAGES}, 1});
    struct record record;
    while (out->length < MERGE_MESSAGE_SIZE && spool_next(sink->messages, &record.key)) {
        if (!is_kept(sink, record.track))
            continue;
        record.track = translate_key(sink, translation, record.track, &record.key);
        MERGE_MESSAGE_PUT(out, &record);
    }
    return out->length > 1;
}

static bool pack_sync_events(struct sink *sink, const struct translation *translation,
                             struct bytes *out)
{
    bytes_assign(out, (struct slice){&(char){LEFT_SYNC_EVENTS}, 1});
    struct reported_sync_event sync_event;
    while (sink->sync_events && out->length < MERGE_MESSAGE_SIZE &&
           spool_next(sink->sync_events->spool, &sync_event.key)) {
        const track_id track = (track_id)sync_event.key.group;
        if (!is_kept(sink, track))
            continue;
        sync_event.key.group = translate_key(sink, translation, track, &sync_event.key);
        sync_event.departure = store_time(sink, track, sync_event.departure);
        MERGE_MESSAGE_PUT(out, &sync_event);
    }
    return out->length > 1;
}

static bool pack_median(struct sink *sink, enum median_kind kind, struct bytes *out)
{
    bytes_assign(out, (struct slice){&(char){(char)(LEFT_MEDIAN + kind)}, 1});
    struct spool *values = sink->medians[kind].values;
    for (struct spool_key value;
         values && out->length < MERGE_MESSAGE_SIZE && spool_next(values, &value);)
        MERGE_MESSAGE_PUT(out, &value);
    return out->length > 1;
}

bool part_next_leftovers(struct sink *sink, const struct translation *translation,
                         struct bytes *out)
{
    return pack_messages(sink, translation, out) || pack_sync_events(sink, translation, out) ||
           pack_median(sink, MEDIAN_USE_RATIO, out) ||
           pack_median(sink, MEDIAN_REUSE_DISTANCE, out);
}

void whole_begin(struct sink *sink)
{
    /* All processes count as those of one input, whose times need no shift. */
    sink_begin_input(sink, "", UNKNOWN);
    sink_end_input(sink, true);
    vec_extend(&sink->processes, sink->model->processes.count);
    vec_extend(&sink->tracks, sink->model->tracks.count);
}

void whole_take_leftovers(struct sink *sink, struct slice piece)
{
    const int kind = (uint8_t)piece.data[0];
    struct slice rest = slice_after(piece, 1);
    for (struct record record; kind == LEFT_MESSAGES && MERGE_MESSAGE_TAKE(&rest, &record);)
        spool_add(sink->pairs, &record.key);
    for (struct reported_sync_event event;
         kind == LEFT_SYNC_EVENTS && MERGE_MESSAGE_TAKE(&rest, &event);)
        spool_add(waits_reported(sink)->spool, &event.key);
    for (struct spool_key value; kind >= LEFT_MEDIAN && MERGE_MESSAGE_TAKE(&rest, &value);)
        median_add(&sink->medians[kind - LEFT_MEDIAN], level_to_double(value.time), value.tiebreak,
                   sink->error);
}

bool whole_finish(struct sink *sink)
{
    pairs_match(sink);
    tracks_write_links(sink);
    return sink_finish_job(sink);
}
