/*
 * A model of what accesses cost in a typical processor's caches. A loop finds its data again in a
 * cache if all that one of its iterations touches fits there. So misses follow from the trip count
 * and the step of each loop around an access, and can be told for a nest that was never run.
 */
#ifndef VIEWS_FINDINGS_COSTS_H
#define VIEWS_FINDINGS_COSTS_H

#include "views/findings/access_index.h"
#include "views/findings/findings.h"

struct rule_context;

enum {
    CACHE_LEVELS = 3,
    MOST_LOOPS = 8 /* that are followed around an access */
};

extern const double cache_sizes[CACHE_LEVELS];

/* One loop around a stream. Loops of one trip are left out. */
struct loop_step {
    context_id loop;
    bool is_block_loop; /* it runs over the blocks that `loop` is cut into */
    double trips;       /* on average */
    int64_t step;       /* NO_STRIDE if it is not known, and so taken to be large */
    double reach;       /* the cache that all the code of one iteration fills, in bytes */
};

/* The accesses of one loop that walk a buffer in step, on all the chosen tracks. */
struct stream {
    context_id scope; /* its innermost loop, or else its context */
    pattern_id busiest;
    uint32_t twins; /* its buffer, on any process */
    enum access_class access_class;
    uint32_t element; /* bytes */
    uint64_t covered; /* the bytes of each step that are used */
    double size;      /* of the buffer */
    double passes;    /* iterations that make an access */
    double jumps;
    uint64_t bytes[2];                      /* accessed, by `write` */
    uint64_t wasted[2];                     /* see traffic_wasted() */
    struct loop_step loops[MOST_LOOPS + 1]; /* from the innermost */
    size_t loop_count;
};

typedef VEC(struct stream) stream_list;

struct stream_cost {
    double accesses; /* in cycles */
    double misses[CACHE_LEVELS];
    double total;
};

struct costs {
    const struct access_index *index;
    stream_list streams;       /* by the preorder of their scopes */
    double *cycles;            /* by context, inclusive */
    struct profile_row *times; /* by context, in nanoseconds; NULL if the trace has none */
    double shortest_time;      /* that the samples tell well enough */
    double total_time;
    double total_cycles;
};

struct costs costs_estimate(const struct rule_context *rule_context);
void costs_free(struct costs *costs);

/* Those within a scope. They are borrowed, so do not free them. */
stream_list costs_streams_within(const struct costs *costs, context_id scope);

struct stream_cost stream_cost(const struct stream *stream);

/* The cache that a scope fills in one visit, and a loop in one iteration. */
double costs_footprint(const struct costs *costs, context_id scope);
double costs_reach(const struct costs *costs, context_id loop);

/* The cycles saved within `inner` if `outer` moved to just inside it. It may be negative. */
double costs_of_interchange(const struct costs *costs, context_id inner, context_id outer);

/* The same if `inner` ran in blocks of `trips`, in a loop just outside `outer`. */
double costs_of_tiling(const struct costs *costs, context_id inner, context_id outer, double trips);

/* Scales cycles that are saved in a context by the time that it was measured to take. */
struct time_gain costs_time_gain(const struct costs *costs, context_id context, double cycles);

/* A stream's entry for a loop, or NULL. */
const struct loop_step *stream_loop(const struct stream *stream, context_id loop);

/* streams.c: gathers the patterns into streams, without their `reach`. */
stream_list streams_gather(const struct rule_context *rule_context);

#endif
