/* Writes a series, with its zoom tiles, in one pass and in little memory. */
#ifndef STORE_SERIES_WRITER_H
#define STORE_SERIES_WRITER_H

#include "store/activity.h"
#include "store/series.h"
#include "store/writer.h"

/* Set `key` and leave the rest zeroed. Any number may be open at once. */
struct series_writer {
    struct series_key key;
    VEC(uint64_t) words;     /* the items of the unfinished block; its capacity is whole items */
    size_t width;            /* of an item; 0 before the first */
    struct pyramid *pyramid; /* NULL before the first block is written */
};

/* Private to series_add(). */
void series_make_room(struct store_writer *store, struct series_writer *series);

/*
 * Appends an item, whose kind's words the caller must all set at once. It must not start before the
 * one before it.
 */
static inline union item *series_add(struct store_writer *store, struct series_writer *series)
{
    if (series->words.count == series->words.capacity)
        series_make_room(store, series);
    series->words.count += series->width;
    return (union item *)(series->words.items + series->words.count - series->width);
}

/* The same, for an item that is at hand. */
void series_append(struct store_writer *store, struct series_writer *series,
                   const union item *item);

/* Enters the series in the store, unless it is empty, and releases the writer's memory. */
void series_finish(struct store_writer *store, struct series_writer *series);

/*
 * Between these two, a worker thread writes the blocks if one is available. The caller may then
 * only append to series, finish them and add buffers, and must read neither back.
 */
void series_begin_background(struct store_writer *store);
void series_end_background(struct store_writer *store);

/* Zoom tiles need the activity of each span's context. This tells it where the model cannot. */
void series_set_activity(struct store_writer *store, context_id context,
                         struct known_activity activity);

#endif
