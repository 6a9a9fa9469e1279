/* How busy a thread or a device is in each column of an axis. */
#ifndef VIEWS_DATA_LOAD_H
#define VIEWS_DATA_LOAD_H

#include "store/activity.h"
#include "store/store.h"
#include "views/draw/axis.h"

/* The rest of the time is idle. On a GPU, all work counts as PART_BUSY. */
enum part {
    PART_BUSY,
    PART_COMMUNICATION,
    PART_WAITING,
    PART_IO,
    PART_COUNT
};

struct load {
    float parts[PART_COUNT]; /* shares of the column; NAN where the store cannot tell */
    context_id context;      /* the innermost scope with a fair share of it, or 0 */
    bool is_filled;          /* that scope covers nearly all of it */
};

/* Set `store`, and leave the rest zeroed. */
struct load_painter {
    struct store *store;
    uint32_t depth;  /* no scope below this one is named */
    string_id event; /* whose samples name the scopes of a track without spans */
    uint64_t stalling_depths;
    struct map idleness; /* by track: what is known of the time between its scopes */
};

/* Each fills in a load for each column. */
void load_paint_track(struct load_painter *painter, const struct axis *axis, track_id track,
                      struct load *loads);

/* The union of the work of a device's streams. Returns false if it is only a lower bound. */
bool load_paint_device(struct load_painter *painter, const struct axis *axis,
                       const track_id *streams, size_t count, struct load *loads);

/* The mean of `drawn` of the tracks, evenly spread. It names a scope that fills them all. */
void load_paint_mean(struct load_painter *painter, const struct axis *axis, const track_id *tracks,
                     size_t count, size_t drawn, struct load *loads);

/* A part's share of the whole axis, in percent; NAN if it is not known. */
double load_percent(const struct model *model, const struct axis *axis, const struct load *loads,
                    enum part part);

/* The largest part of a load, from `first` on. */
enum part load_largest(const struct load *load, enum part first);

/* Whether a cell's dominant scope covers nearly all of it. */
static inline bool cell_is_filled(const struct cell *cell, uint64_t cell_width)
{
    return cell->share >= cell_width - cell_width / 5;
}

#endif
