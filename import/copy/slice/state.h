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

struct excerpt {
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
position excerpt_position(const struct excerpt *excerpt, position at);

/* Opens the old series under `key`, within the range. */
struct cursor excerpt_open(const struct excerpt *excerpt, struct series_key key);

/* Copies out a cursor's next item, still at its old time. Fails at the end, or after an error. */
bool excerpt_take(struct excerpt *excerpt, struct cursor *cursor, union item *item);

/* Moves an item to the excerpt's axis, and appends it. */
void excerpt_append(struct excerpt *excerpt, struct series_writer *series, union item *item);

/* Copies a series that adds to no total, such as a level, under a new owner. */
void excerpt_copy_plain(struct excerpt *excerpt, struct series_key key, uint32_t owner);

/* tracks.c: scopes, samples, markers, links and counters, with their totals. */
void excerpt_copy_tracks(struct excerpt *excerpt);

/* accesses.c: first lists the patterns that occur in the range, then copies a buffer at a time. */
void excerpt_choose_patterns(struct excerpt *excerpt);
void excerpt_copy_accesses(struct excerpt *excerpt, buffer_id old, struct buffer *buffer);

/* memory.c: spaces, buffers, patterns and edges, with their series. */
void excerpt_copy_memory(struct excerpt *excerpt);

#endif
