/* Nests the scopes of one track, and writes them as a series for each depth. */
#ifndef IMPORT_SINK_SCOPES_H
#define IMPORT_SINK_SCOPES_H

#include "import/sink/state.h"
#include "store/series_writer.h"

struct open_scope {
    struct sink_scope scope;
    struct spool_key key; /* of its entry */
    context_id context;
    struct interval when; /* the end is UNKNOWN until an exit comes */
    uint64_t weight;
};

/* A track beside this one, for scopes that overlap without nesting. */
struct lane {
    track_id track;
    struct interval last_root;
};

/* Set the first three members and leave the rest zeroed. */
struct scopes {
    struct sink *sink;
    track_id track;
    struct spool *later; /* takes the records that need another round */

    VEC(struct open_scope) open;
    VEC(struct open_scope) cut_off; /* ended by an outer exit, with their own still to come */
    VEC(struct series_writer) rows;
    VEC(struct lane) lanes;
    struct lane no_lane; /* stands for those past the limit */
    struct spool_key last_forwarded;
    bool has_work; /* some scope was not a collector's total */
};

/*
 * Whether the track has both whole spans and entries with exits. Only lengths tell how those nest,
 * so this round just turns the entries and exits into spans, and the next one nests them all.
 */
static inline bool scopes_need_pairing(const struct scopes *scopes)
{
    const struct track_state *state = &scopes->sink->tracks.items[scopes->track];
    return state->has_spans && state->has_entries;
}

/* Each takes the next record of the track, whose position is `at`. */
void scopes_enter(struct scopes *scopes, const struct record *record, position at);
void scopes_exit(struct scopes *scopes, const struct record *record, position at);
void scopes_span(struct scopes *scopes, const struct record *record, position at);

/* Adds a memory event or an iteration to the memory spool, with its context. */
void scopes_forward(struct scopes *scopes, const struct record *record, position at);

/* Ends what is still open, and releases everything. */
void scopes_finish(struct scopes *scopes);

#endif
