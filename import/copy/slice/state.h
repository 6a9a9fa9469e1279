/*
 * A store slice copies series and recounts their totals. It bypasses the sink, which would need
 * data that a store lacks, such as where iterations begin, and would not know of uses outside the
 * range. Rows keep their ids, except buffers and patterns, many of which drop out.
 */
#ifndef IMPORT_COPY_SLICE_STATE_H
#define IMPORT_COPY_SLICE_STATE_H

#include "base/progress.h"
#include "store/cursor.h"
#include "store/rows.h"
#include "store/series_writer.h"
#include "store/store.h"

struct slicer {
    struct store *source;
    const struct model *old;
    struct store_writer *writer;
    struct model *model;
    struct interval range; /* its end may be open */
    progress_function progress;
    struct error *error;
    uint64_t items_done;
    uint64_t items_total;
    buffer_id *buffer_of;   /* by old id; 0 for one that is left out */
    pattern_id *pattern_of; /* likewise */
};

/* Converts an old position to the slice's axis, clamped to the range. */
position slicer_position(const struct slicer *slicer, position at);

/* Opens the old series under `key`, within the range. */
struct cursor slicer_open(const struct slicer *slicer, struct series_key key);

/* Copies out a cursor's next item, still at its old time. Fails at the end, or after an error. */
bool slicer_take(struct slicer *slicer, struct cursor *cursor, union item *item);

/* Shifts all the positions in an item to the slice's axis, and appends it. */
void slicer_append(struct slicer *slicer, struct series_writer *series, union item *item);

/* Copies a series that adds to no total, such as a level, under a new owner. */
void slicer_copy_plain(struct slicer *slicer, struct series_key key, uint32_t owner);

/* Copies a table whose rows keep their ids. With `recounted`, their totals start at 0. */
void slicer_copy_table(const struct slicer *slicer, enum table_id table, bool recounted);

/* tracks.c: scopes, samples, markers, links and counters, with their totals. */
void slicer_copy_tracks(struct slicer *slicer);

/* accesses.c: first lists the patterns that occur in the range, then copies a buffer at a time. */
void slicer_choose_patterns(struct slicer *slicer);
void slicer_copy_accesses(struct slicer *slicer, buffer_id old, struct buffer *buffer);

/* memory.c: spaces, buffers, patterns and edges, with their series. */
void slicer_copy_memory(struct slicer *slicer);

#endif
