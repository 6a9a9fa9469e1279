/*
 * A collector that has lost an event's time may write 0, which is days or decades before the rest.
 * Events at 0 are therefore held back until the input's other times are known.
 */
#include "import/sink/state.h"

#define MINUTE INT64_C(60000000000)
#define DAY (MINUTE * 60 * 24)

enum {
    /* The gap after a placeholder is at least this many times as long as the rest of the trace. */
    LEAST_GAP_RATIO = 10
};

static const struct repair_kind placeholder = {
    "placeholder_times", "events are at time 0, long before all others; dropped, or moved to the "
                         "start if their length is plausible"};

bool placeholders_hold(struct sink *sink, enum record_kind kind, uint64_t tiebreak)
{
    struct input_state *input = vec_last(&sink->inputs);
    /* An entry at 0 is believed: without it, its scope would leave no sign of its length. */
    const bool stands_alone = kind == RECORD_SPAN || kind == RECORD_FLOW || kind == RECORD_MARKER ||
                              kind == RECORD_COUNTER;
    if (!stands_alone || !sink->input_is_open || !input->arrival_order_ignored)
        return false;
    if (!sink->at_zero)
        sink->at_zero = spool_create(sizeof(struct record), SIDE_SPOOL_BUDGET, sink->error);
    const bool is_blank =
        kind == RECORD_FLOW || (kind == RECORD_SPAN && tiebreak == tiebreak_of_span(0));
    input->zero_is_plausible = input->zero_is_plausible || !is_blank;
    return true;
}

/* Where the current input really starts, if 0 is a placeholder in it; else 0. */
static int64_t true_start(const struct sink *sink)
{
    const struct input_state *input = vec_last(&sink->inputs);
    int64_t earliest = INT64_MAX;
    int64_t latest = 0;
    for (track_id id = input->first_track; id < sink->tracks.count; id++) {
        const struct track_state *track = &sink->tracks.items[id];
        earliest = track->used ? MIN(earliest, track->earliest) : earliest;
        latest = track->used ? MAX(latest, track->latest) : latest;
    }
    const bool is_far = earliest >= (input->zero_is_plausible ? DAY : MINUTE) &&
                        earliest <= latest && earliest / LEAST_GAP_RATIO > latest - earliest;
    return is_far ? earliest : 0;
}

void placeholders_release(struct sink *sink)
{
    if (!sink->at_zero)
        return;
    const int64_t start = true_start(sink);
    for (struct record record; spool_next(sink->at_zero, &record.key);) {
        const uint64_t length = record.kind == RECORD_SPAN ? duration_of_span(&record) : 0;
        sink_repair(sink, &placeholder, start != 0);
        if (start && (length == 0 || length > (uint64_t)start / LEAST_GAP_RATIO))
            continue;
        record.key.time = key_from_time(start);
        events_spool(sink, record.kind == RECORD_FLOW ? sink->pairs : sink->events, &record);
    }
    spool_close(sink->at_zero);
    sink->at_zero = NULL;
}
