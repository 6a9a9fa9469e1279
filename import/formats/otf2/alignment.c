/* Relates the clocks of ranks that each count from their own start, as EZTrace's do. */
#include "import/formats/otf2/reader.h"

#ifdef CAN_READ_OTF2

void otf_note_sync_event(struct otf_reader *reader, OTF2_CommRef communicator, int64_t begin,
                         int64_t end)
{
    const process_id process = reader->cursor.process;
    if (!reader->from_eztrace)
        return;
    if (process != reader->aligned_process)
        alignment_end_process(&reader->alignment, reader->error);
    reader->aligned_process = process;
    alignment_note(&reader->alignment,
                   (struct meeting_part){communicator, MEETING_COLLECTIVE, .clock = process,
                                         .rank = process, .thread = reader->cursor.track,
                                         .begin = begin, .end = end});
}

bool otf_align_ranks(struct otf_reader *reader)
{
    alignment_end_process(&reader->alignment, reader->error);
    /* Ranks with sync events are aligned even if another rank's file is lost. */
    clock_shifts shifts = alignment_solve(&reader->alignment, CLOCKS_UNRELATED);
    vec_each (const struct clock_shift, rank, &shifts)
        sink_shift_process(reader->sink, (process_id)rank->clock, rank->shift);
    const bool all_aligned = shifts.count == reader->rank_count;
    vec_free(&shifts);
    return all_aligned;
}

#endif
