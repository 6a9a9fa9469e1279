/*
 * An excerpt copies series and counts their totals again. It does not go through the sink, which
 * would need what a store no longer has, such as where iterations begin, and could not know of uses
 * outside the range. Rows keep their ids, except buffers and patterns, of which many drop out.
 */
#ifndef IMPORT_COPY_SLICE_STATE_H
#define IMPORT_COPY_SLICE_STATE_H

#include "base/progress.h"
#include "store/cursor.h"
#include "store/series_writer.h"
#include "store/store.h"

struct store_slice {
    struct store *source;
    const struct model *old;
    struct store_writer *writer;
    struct model *model;
    struct interval range; /* its end may be open */
    bool whole;            /* so figures that cannot be counted again still hold */
    progress_function progress;
    struct error *error;
    uint64_t items_done;
    uint64_t items_total;
    buffer_id *buffer_of;   /* by old id; 0 for one that is left out */
    pattern_id *pattern_of; /* likewise */
};

/* An old position on the excerpt's axis; the nearer edge, if it lies outside. */
position store_slice_position(const struct store_slice *store_slice, position at);

/* Opens the old series under `key`, within the range. */
struct cursor store_slice_open(const struct store_slice *store_slice, struct series_key key);

/* Copies out a cursor's next item, still at its old time. Fails at the end, or after an error. */
bool store_slice_take(struct store_slice *store_slice, struct cursor *cursor, union item *item);

/* Moves an item to the excerpt's axis, and appends it. */
void store_slice_append(struct store_slice *store_slice, struct series_writer *series,
                        union item *item);

/* Copies a series that adds to no total, such as a level, under a new owner. */
void store_slice_copy_plain(struct store_slice *store_slice, struct series_key key, uint32_t owner);

/* tracks.c: scopes, samples, markers, links and counters, with their totals. */
void store_slice_copy_tracks(struct store_slice *store_slice);

/* accesses.c: first lists the patterns that occur in the range, then copies a buffer at a time. */
void store_slice_choose_patterns(struct store_slice *store_slice);
void store_slice_copy_accesses(struct store_slice *store_slice, buffer_id old,
                               struct buffer *buffer);

/* memory.c: spaces, buffers, patterns and edges, with their series. */
void store_slice_copy_memory(struct store_slice *store_slice);

#endif
