/* Sync events: how a format reports the participants of barriers and collectives. */
#ifndef IMPORT_SINK_WAITS_H
#define IMPORT_SINK_WAITS_H

#include "import/analysis/clocks/alignment.h"
#include "import/sink/sink.h"
#include "store/items.h"
#include "store/rows.h"

enum sync_event_kind {
    /* A barrier within one process. Its rounds are told apart by time. */
    SYNC_EVENT_OF_THREADS,
    /* A collective that no rank can leave before all have arrived. */
    SYNC_EVENT_OF_RANKS,
    /* A collective that some may leave at once, such as a broadcast. */
    SYNC_EVENT_ROOTED
};

/*
 * Reports the sync event of the blocking call from `arrival` to `departure`, which the format also
 * reports as a scope. Without this, participants are inferred from the names of the calls.
 *
 * Among threads, `group` is the process's own id for the barrier. Among ranks it identifies the
 * communicator, and is the same in every process. Each process reports a group's collectives in
 * order: its nth matches the nth of the others.
 */
void sink_sync_event(struct sink *sink, struct moment arrival, int64_t departure,
                     enum sync_event_kind kind, uint64_t group);

/*
 * Reports a part in a meeting, by which the clocks of hosts are aligned. The sink fills in `clock`
 * and `thread`. Report all the parts of one process before those of the next.
 */
void sink_meeting(struct sink *sink, track_id track, struct meeting_part part);

/* Adds a wait of `series` to the model's delays. */
void delays_add(struct model *model, struct row_index *index, struct series_key series,
                const struct wait_item *wait);

#endif
