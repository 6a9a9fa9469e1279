/* Relates the clocks of ranks that each count from their own start, as EZTrace's do. */
#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

enum {
    /* Only the first ones are used, before the clocks have drifted far. */
    SYNC_EVENTS_KEPT = 64,
    /* Drift can make the constraints contradict each other, and then they never converge. */
    MOST_PASSES = 16
};

/* A rank's sync events, in order. The nth of each rank are one collective. */
struct rank_clock {
    const struct otf_sync_event *sync_events;
    size_t count;
    int64_t shift;
};

typedef VEC(struct rank_clock) rank_clocks;

void otf_note_sync_event(struct otf_reader *reader, OTF2_CommRef communicator, int64_t begin,
                         int64_t end)
{
    /* Only within one communicator do all ranks agree on the order of collectives. */
    if (reader->sync_events.count == 0)
        reader->sync_event_communicator = communicator;
    if (communicator != reader->sync_event_communicator ||
        reader->cursor.sync_events == SYNC_EVENTS_KEPT)
        return;
    reader->cursor.sync_events++;
    vec_push(&reader->sync_events, (struct otf_sync_event){reader->cursor.process, begin, end});
}

static int compare_sync_events(const void *a, const void *b)
{
    const struct otf_sync_event *left = a;
    const struct otf_sync_event *right = b;
    return left->process != right->process ? COMPARE(left->process, right->process)
                                           : COMPARE(left->end, right->end);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Ranks leave a collective at about the same time; the median ignores those that were held up. */
static int64_t median_offset(const struct rank_clock *reference, const struct rank_clock *rank,
                             size_t count)
{
    int64_t offsets[SYNC_EVENTS_KEPT];
    for (size_t at = 0; at < count; at++)
        offsets[at] = reference->sync_events[at].end - rank->sync_events[at].end;
    qsort(offsets, count, sizeof offsets[0], compare_times);
    return offsets[count / 2];
}

/* Delays the ranks that would leave a collective before the last enters. Returns whether any. */
static bool delay_early_leavers(const rank_clocks *ranks, size_t sync_event)
{
    int64_t last_arrival = INT64_MIN;
    vec_each (const struct rank_clock, rank, ranks)
        last_arrival = MAX(last_arrival, rank->sync_events[sync_event].begin + rank->shift);
    bool delayed = false;
    vec_each (struct rank_clock, rank, ranks) {
        if (rank->sync_events[sync_event].end + rank->shift >= last_arrival)
            continue;
        /* The limit keeps these sums in range. The sink refuses a shift that is so large. */
        const int64_t latest = MIN(last_arrival, SINK_TIME_LIMIT);
        rank->shift = latest - rank->sync_events[sync_event].end;
        delayed = true;
    }
    return delayed;
}

static void find_shifts(const rank_clocks *ranks)
{
    size_t shared = SYNC_EVENTS_KEPT;
    vec_each (const struct rank_clock, rank, ranks)
        shared = MIN(shared, rank->count);
    vec_each (struct rank_clock, rank, ranks)
        rank->shift = median_offset(&ranks->items[0], rank, shared);

    bool delayed = true;
    for (int pass = 0; delayed && pass < MOST_PASSES; pass++) {
        delayed = false;
        for (size_t sync_event = 0; sync_event < shared; sync_event++)
            delayed = delay_early_leavers(ranks, sync_event) || delayed;
    }
}

bool otf_align_ranks(struct otf_reader *reader)
{
    rank_clocks ranks = {0};
    vec_sort(&reader->sync_events, compare_sync_events);
    vec_each (const struct otf_sync_event, sync_event, &reader->sync_events) {
        if (ranks.count == 0 || vec_last(&ranks)->sync_events->process != sync_event->process)
            vec_push(&ranks, (struct rank_clock){.sync_events = sync_event});
        vec_last(&ranks)->count++;
    }
    /* Ranks with sync events are aligned even if another rank's file is lost. */
    find_shifts(&ranks);
    vec_each (const struct rank_clock, rank, &ranks)
        sink_shift_process(reader->sink, rank->sync_events->process, rank->shift);
    const bool all_aligned = ranks.count > 0 && ranks.count == reader->rank_count;
    vec_free(&ranks);
    return all_aligned;
}

#endif
