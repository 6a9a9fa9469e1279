/* Who waits for whom: what a format can say of barriers and collectives. */
#ifndef IMPORT_SINK_WAITS_H
#define IMPORT_SINK_WAITS_H

#include "base/map.h"
#include "import/sink/sink.h"
#include "store/items.h"

enum sync_event_kind {
    /* A barrier within one process. Its rounds are told apart by time. */
    SYNC_EVENT_OF_THREADS,
    /* A collective that none can leave before all have come. */
    SYNC_EVENT_OF_RANKS,
    /* A collective that some may leave at once, such as a broadcast. */
    SYNC_EVENT_ROOTED
};

/*
 * Says who takes part in the blocking call that lasts from `arrival` to `departure`, which the
 * format also reports as a scope. Without it, that is inferred from the names of the calls.
 *
 * Among threads, `group` is the process's own name for the barrier. Among ranks it stands for the
 * communicator, and is the same in every process. A process reports those in order: its nth meets
 * the nth of the others.
 */
void sink_sync_event(struct sink *sink, struct moment arrival, int64_t departure,
                     enum sync_event_kind kind, uint64_t group);

/* Adds a wait of `track` to the model's delays. `rows` is an index that starts out empty. */
void delays_add(struct model *model, struct map *rows, track_id track,
                const struct wait_item *wait);

#endif
