/* Gives each host whose clock violates causality a shift, which all its processes share. */
#include "base/hash.h"
#include "import/sink/state.h"
#include "import/sink/waits.h"

/* Unlike the id of its name, this is the same in all the processes of a parallel import. */
static uint64_t clock_of(const struct sink *sink, process_id process)
{
    return hash_slice(0, slice_of(sink_text(sink, sink->model->processes.items[process].host)));
}

void sink_meeting(struct sink *sink, track_id track, struct meeting_part part)
{
    const process_id process = sink->model->tracks.items[track].process;
    if (process != sink->meeting_process) {
        alignment_end_process(&sink->alignment, sink->error);
        sink->meeting_process = process;
        sink->meeting_clock = clock_of(sink, process);
    }
    part.clock = sink->meeting_clock;
    part.thread = track;
    if (!sink->options.align_start)
        alignment_note(&sink->alignment, part);
}

clock_shifts hosts_find_shifts(struct sink *sink)
{
    alignment_end_process(&sink->alignment, sink->error);
    return alignment_solve(&sink->alignment, CLOCKS_SYNCHRONISED);
}

void hosts_shift(struct sink *sink, const clock_shifts *shifts)
{
    struct map shift_of_clock = {0};
    int64_t least = 0;
    int64_t most = 0;
    vec_each (const struct clock_shift, one, shifts) {
        map_set(&shift_of_clock, one->clock, (uint64_t)one->shift);
        least = MIN(least, one->shift + one->suspected);
        most = MAX(most, one->shift + one->suspected);
    }
    sink->model->overview.clock_skew = (uint64_t)(most - least);
    for (process_id process = 1; most > least && process < sink->processes.count; process++)
        sink_shift_process(sink, process,
                           (int64_t)map_get(&shift_of_clock, clock_of(sink, process)));
    map_free(&shift_of_clock);
}
