/* Where the time, or the samples, went: the figures behind every view of that. */
#ifndef VIEWS_REPORTS_PROFILE_H
#define VIEWS_REPORTS_PROFILE_H

#include "views/data/query.h"

/* Any figure may be UNKNOWN. Of samples, `inclusive` and `self` are weights, which may be calls. */
struct profile_row {
    site_id site;
    bool ranks_last; /* a summary or an async span, which is no work on any stack */
    uint64_t calls;
    uint64_t inclusive; /* recursion counts once */
    uint64_t self;
    /*
     * The same as far as there are times. A scope in a fold may have none, which makes the two
     * above UNKNOWN. Here it counts as 0, and its time stays with the nearest scope around it that
     * has one.
     */
    uint64_t timed_inclusive;
    uint64_t timed_self;
    uint64_t iterations;
    uint64_t samples; /* with this site as their leaf */
    uint64_t inclusive_samples;
    /* Of `inclusive`, over the ranks. */
    uint64_t least;
    uint64_t mean;
    uint64_t most;
    uint64_t slowest_rank;
    double share; /* see branch_shares(); only from profile_compute() */
};

struct profile {
    VEC(struct profile_row) rows; /* the highest `inclusive` first; the caller frees them */
    string_id event;              /* whose samples it counts; 0 if it measures scopes */
    size_t ranks;                 /* compared; 0 unless there are several, and that was asked for */
    bool has_shares;
};

/* The event with the most samples, which is the default where there are no scopes; or 0. */
string_id profile_commonest_event(const struct model *model);

/* The event whose samples a query counts; 0 if it measures scopes. */
string_id profile_event(const struct model *model, const struct query *query);

/* Without a range, tracks or `by_rank`, this reads only the tables and takes no time. */
struct profile profile_compute(struct store *store, const struct query *query, bool by_rank);

/*
 * The figures of each context, by id; the caller frees them. There is no recursion to allow for,
 * and what does not apply, such as the samples of a scope, is 0.
 */
struct profile_row *profile_by_context(struct store *store, const struct query *query);

/* Sorts the rows by `timed_self` instead. */
void profile_sort_by_self(struct profile *profile);

#endif
