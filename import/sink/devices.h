/* What a format may know of a GPU's memory beside its allocations. */
#ifndef IMPORT_SINK_DEVICES_H
#define IMPORT_SINK_DEVICES_H

#include "import/sink/sink.h"

/* Sets the capacity of the spaces "gpu:N" that the current input has defined so far. */
void sink_set_capacity(struct sink *sink, uint64_t device, uint64_t bytes);

/* The bytes that a caching allocator holds from `time` on, in use or not. */
void sink_reserved(struct sink *sink, space_id space, int64_t time, uint64_t bytes);

/* Counts an allocation that a device refused. The format adds a marker to `track` (store/quirks.h).
 */
void sink_out_of_memory(struct sink *sink, track_id track, space_id space, uint64_t size);

#endif
