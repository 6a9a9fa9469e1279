/* Relates the clocks of ranks that each count from their own start, as EZTrace's do. */
#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

enum {
    /* Early ones, so that clocks have had little time to drift. */
    MEETINGS_KEPT = 64,
    /* Drift can make the constraints contradict each other, and then they never settle. */
    MOST_PASSES = 16
};

/* A rank's meetings, in order. The nth of each rank are one collective. */
struct attendance {
    const struct otf_meeting *meetings;
    size_t count;
    int64_t shift;
};

typedef VEC(struct attendance) attendances;

void otf_note_meeting(struct otf_reader *reader, OTF2_CommRef communicator, int64_t begin,
                      int64_t end)
{
    /* Only within one communicator do all ranks agree on the order of collectives. */
    if (reader->meetings.count == 0)
        reader->meeting_communicator = communicator;
    if (communicator != reader->meeting_communicator || reader->cursor.meetings == MEETINGS_KEPT)
        return;
    reader->cursor.meetings++;
    vec_push(&reader->meetings, (struct otf_meeting){reader->cursor.process, begin, end});
}

static int compare_meetings(const void *a, const void *b)
{
    const struct otf_meeting *left = a;
    const struct otf_meeting *right = b;
    return left->process != right->process ? COMPARE(left->process, right->process)
                                           : COMPARE(left->end, right->end);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Ranks leave a collective at about the same time; the median ignores those that were held up. */
static int64_t usual_lead(const struct attendance *reference, const struct attendance *rank,
                          size_t count)
{
    int64_t leads[MEETINGS_KEPT];
    for (size_t at = 0; at < count; at++)
        leads[at] = reference->meetings[at].end - rank->meetings[at].end;
    qsort(leads, count, sizeof leads[0], compare_times);
    return leads[count / 2];
}

/* Delays the ranks that would leave a meeting before the last has come. Returns whether any did. */
static bool delay_early_leavers(const attendances *ranks, size_t meeting)
{
    int64_t last_arrival = INT64_MIN;
    vec_each (const struct attendance, rank, ranks)
        last_arrival = MAX(last_arrival, rank->meetings[meeting].begin + rank->shift);
    bool delayed = false;
    vec_each (struct attendance, rank, ranks) {
        if (rank->meetings[meeting].end + rank->shift >= last_arrival)
            continue;
        /* The limit keeps these sums in range. The sink refuses a shift that is so large. */
        const int64_t latest = MIN(last_arrival, SINK_TIME_LIMIT);
        rank->shift = latest - rank->meetings[meeting].end;
        delayed = true;
    }
    return delayed;
}

static void find_shifts(const attendances *ranks)
{
    size_t shared = MEETINGS_KEPT;
    vec_each (const struct attendance, rank, ranks)
        shared = MIN(shared, rank->count);
    vec_each (struct attendance, rank, ranks)
        rank->shift = usual_lead(&ranks->items[0], rank, shared);

    bool delayed = true;
    for (int pass = 0; delayed && pass < MOST_PASSES; pass++) {
        delayed = false;
        for (size_t meeting = 0; meeting < shared; meeting++)
            delayed = delay_early_leavers(ranks, meeting) || delayed;
    }
}

bool otf_align_ranks(struct otf_reader *reader)
{
    attendances ranks = {0};
    vec_sort(&reader->meetings, compare_meetings);
    vec_each (const struct otf_meeting, meeting, &reader->meetings) {
        if (ranks.count == 0 || vec_last(&ranks)->meetings->process != meeting->process)
            vec_push(&ranks, (struct attendance){.meetings = meeting});
        vec_last(&ranks)->count++;
    }
    /* Those that did meet are aligned even if another's file is lost. */
    find_shifts(&ranks);
    vec_each (const struct attendance, rank, &ranks)
        sink_shift_process(reader->sink, rank->meetings->process, rank->shift);
    const bool all_met = ranks.count > 0 && ranks.count == reader->rank_count;
    vec_free(&ranks);
    return all_met;
}

#endif
