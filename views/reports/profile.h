/* Inclusive and exclusive (self) time or samples, for every view that shows a profile. */
#ifndef VIEWS_REPORTS_PROFILE_H
#define VIEWS_REPORTS_PROFILE_H

#include "views/data/query.h"

struct profile {
    VEC(struct profile_row) rows; /* the highest `inclusive` first; the caller frees them */
    string_id event;              /* the sampled event; 0 if it measures scopes */
    size_t ranks;                 /* 0 unless `by_rank` was given and there are several */
    bool has_shares;
};

/*
 * Whether our runtime saw a thread asleep there, as in poll(). A launcher's or library's idle
 * threads would otherwise head every profile.
 */
bool site_is_asleep(const struct model *model, const struct site *site);

/* The event with the most samples, which is the default where there are no scopes; or 0. */
string_id profile_commonest_event(const struct model *model);

/* The event whose samples a query counts; 0 if it measures scopes. */
string_id profile_event(const struct model *model, const struct query *query);

/* Whether there are sampled times for a query, beside values on a clock that is not time. */
bool profile_has_side_times(const struct model *model, const struct query *query);

/* The query for the samples that give time to lines. Its event is 0 if there are none. */
struct query profile_query_of_lines(const struct model *model, const struct query *query);

/* Without a range, tracks or `by_rank`, this is fast: it reads only the tables. */
struct profile profile_compute(struct store *store, const struct query *query, bool by_rank);

/*
 * A row for each context, by id; the caller frees them. Recursion needs no correction here. Values
 * that do not apply, such as the samples of a scope, are 0.
 */
struct profile_row *profile_by_context(struct store *store, const struct query *query);

/* profile_compute() with a row for each site, by id. One that has no part in it is zeroed. */
struct profile profile_by_site(struct store *store, const struct query *query, bool by_rank);

/* Fills in `event`, `self` and `hottest`, which start at 0, from such a profile. */
void profile_find_hottest(const struct profile *by_site, struct rankings *rankings);

/* Sorts the rows by `timed_self` instead. */
void profile_sort_by_self(struct profile *profile);

#endif
