/* The part of a store that a report is about. */
#ifndef VIEWS_QUERY_H
#define VIEWS_QUERY_H

#include "store/store.h"

enum live_at {
    LIVE_NOT_ASKED,
    LIVE_AT_PEAK,
    LIVE_AT_END,
    LIVE_AT_POSITION
};

struct query {
    struct interval range;
    bool *tracks;    /* which are chosen, by id; NULL for all. The query owns it */
    string_id event; /* whose samples to count; 0 for the default */
    enum live_at live_at;
    position at;
    bool all; /* also the runtime's own memory, and async spans */
};

#define QUERY_EVERYTHING ((struct query){.range = WHOLE_TRACE})

/* Reads "1.5s", "20ms", "40%" or a value of the store's clock, as the first position of that time.
 */
bool query_parse_time(const struct model *model, const char *text, position *at,
                      struct error *error);

/* Sets the range. Either end may be NULL. An end at or past that of the trace leaves it open. */
bool query_set_range(struct query *query, const struct model *model, const char *from,
                     const char *to, struct error *error);

/* Takes "peak", "end" or a time. */
bool query_set_live_at(struct query *query, const struct model *model, const char *text,
                       struct error *error);

/* Adds the tracks of "rank:0-15,20", "host:NAME", "gpu:0" or "thread:NAME". Fails if none match. */
bool query_add_tracks(struct query *query, const struct model *model, const char *text,
                      struct error *error);

/* Chooses the samples of one event. Fails, listing them, if the store has no such event. */
bool query_set_event(struct query *query, const struct model *model, const char *name,
                     struct error *error);

bool query_is_ranged(const struct query *query);
bool query_has_track(const struct query *query, track_id track);

/* Whether any chosen track belongs to the process that owns a buffer. */
bool query_has_buffer(const struct query *query, const struct model *model, buffer_id buffer);

void query_free(struct query *query);

#endif
