/* The part of a store that a report is about. */
#ifndef VIEWS_DATA_QUERY_H
#define VIEWS_DATA_QUERY_H

#include "store/store.h"

enum live_at {
    LIVE_NOT_ASKED,
    LIVE_AT_PEAK,
    LIVE_AT_END,
    LIVE_AT_POSITION
};

enum {
    MAX_LATENCIES = 9
};

/* In cycles: that of each level of cache, then that of memory. A count of 0 means the defaults. */
struct latencies {
    size_t count;
    uint64_t cycles[MAX_LATENCIES];
};

/* Which calls to list. */
struct call_choice {
    uint64_t least;       /* duration */
    uint64_t too_long;    /* 0 for no limit */
    const char *pattern;  /* for args_match(), or for the name; or NULL */
    const char *argument; /* the key to group by, if the grouping is by one */
    const char *group;    /* the only one to list, a call at a time; or NULL */
    uint64_t most_rows;   /* 0 for the default */
};

struct query {
    struct interval range;
    bool *tracks;    /* which are chosen, by id; NULL for all. The query owns it */
    string_id event; /* whose samples to count; 0 for the default */
    enum live_at live_at;
    position at;
    bool *scope_sites; /* only these and what they call, by id; NULL for all. The query owns it */
    size_t grouping;   /* which of a report's groupings */
    struct latencies latencies;
    struct call_choice calls;
    uint64_t step;     /* the number of a step of the main loop, + 1; or 0 */
    bool by_statement; /* samples that end in a statement stay there, and not in its function */
    bool all;          /* also the runtime's own memory, and async spans */
};

#define QUERY_EVERYTHING ((struct query){.range = WHOLE_TRACE})

/* Reads "1.5s", "20ms", "40%" or a value of the clock, as the first position of that time. */
bool query_parse_time(const struct model *model, const char *text, position *at,
                      struct error *error);

/* Sets the range. Either end may be NULL. An end at or past that of the trace leaves it open. */
bool query_set_range(struct query *query, const struct model *model, const char *from,
                     const char *to, struct error *error);

/* Chooses the calls that take longer, or shorter, than a time. */
bool query_limit_duration(struct query *query, const struct model *model, const char *text,
                          bool longer, struct error *error);

/* Takes "peak", "end" or a time. */
bool query_set_live_at(struct query *query, const struct model *model, const char *text,
                       struct error *error);

/* Adds the tracks of "rank:0-15,20", "host:NAME", "gpu:0" or "thread:NAME". Fails if none match. */
bool query_add_tracks(struct query *query, const struct model *model, const char *text,
                      struct error *error);

/* Chooses the samples of one event. Fails, listing them, if the store has no such event. */
bool query_set_event(struct query *query, const struct model *model, const char *name,
                     struct error *error);

/* Chooses the scopes of that name, in full or as a pane shows it. Fails if there is none. */
bool query_set_scope(struct query *query, const struct model *model, const char *name,
                     struct error *error);

/* Takes "4,14,40,200". */
bool latencies_parse(const char *text, struct latencies *latencies, struct error *error);

/* Of the range and the tracks, to tell whether a result is still of the same. */
uint64_t query_hash(const struct query *query, const struct model *model);

bool query_is_ranged(const struct query *query);
bool query_has_track(const struct query *query, track_id track);

/* For each process, whether a track of it is chosen. The caller frees them. */
bool *query_processes(const struct query *query, const struct model *model);

void query_free(struct query *query);

#endif
