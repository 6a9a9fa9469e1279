/* Where a track is at a time. Asking near the last time, before or after it, reads no index. */
#ifndef VIEWS_DATA_STAYS_H
#define VIEWS_DATA_STAYS_H

#include "base/map.h"
#include "store/store.h"

/* A longest interval in which a track's innermost scope stays the same visit. */
struct stay {
    struct interval when;
    struct span_item visit; /* zeroed outside every scope */
};

/* The spans of one depth, around the last time that was asked for. */
struct stay_row {
    struct series spans;
    uint64_t begun;        /* how many have */
    struct span_item last; /* of those; zeroed if none has */
    position next_start;
};

/* Set `store`, and leave the rest zeroed. */
struct stays {
    struct store *store;
    VEC(struct stay_row) rows;
    struct map first_row; /* + 1, by track */
    /* The links of the stream that launch_of() was last asked about, and their place. */
    track_id launching_stream;
    struct series launches;
};

/* The stay that holds `at`. */
struct stay stays_at(struct stays *stays, track_id track, position at);

/* The first of a track's rows, which follow it by depth. Valid until another track is asked for. */
struct stay_row *stays_rows(struct stays *stays, track_id track);

void stay_row_seek(struct stay_row *row, position at);

/* The visit of `context`, which must be on the stack of the track's last stay. */
struct span_item stays_visit(const struct stays *stays, track_id track, context_id context);

void stays_free(struct stays *stays);

#endif
