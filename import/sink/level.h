/* Writes a value that changes in steps, such as a footprint, as a series of level items. */
#ifndef IMPORT_SINK_LEVEL_H
#define IMPORT_SINK_LEVEL_H

#include "store/series_writer.h"

/* Set `series.key` and leave the rest zeroed. */
struct level {
    struct series_writer series;
    position since;
    uint64_t value;
    uint64_t blocks; /* while this is 0, the series has a gap */
    bool is_stale;   /* of the present value; see level_item */
};

void level_set(struct store_writer *store, struct level *level, position at, uint64_t value,
               uint64_t blocks);

/* Adds one block of `size` bytes, or removes one. */
void level_raise(struct store_writer *store, struct level *level, position at, uint64_t size);
void level_lower(struct store_writer *store, struct level *level, position at, uint64_t size);

/* Lets the last value hold through the end of the trace, and finishes the series. */
void level_finish(struct store_writer *store, struct level *level);

#endif
