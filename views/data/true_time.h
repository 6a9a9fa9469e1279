/*
 * The times that a traced program would have taken alone. Our tracer's probes slow some code far
 * more than other, so the lengths of its scopes mislead. Samples tell the probes from the program.
 */
#ifndef VIEWS_DATA_TRUE_TIME_H
#define VIEWS_DATA_TRUE_TIME_H

#include "base/number.h"
#include "store/store.h"
#include "store/sums.h"

struct true_time {
    bool is_estimated; /* if not, there are no probes, they cost little, or else: */
    bool is_distorted; /* there are too few samples to tell */
    double share;      /* of the processor time, the program's own */
    string_id event;
};

struct true_time true_time_of(const struct model *model);

/* A sentence for the user, or "". */
struct label true_time_note(const struct true_time *true_time);

/* For a time that the probes lengthen as they do the whole run, such as a wait. */
uint64_t true_time_shrink(const struct true_time *true_time, uint64_t time);

/* Replaces the times in the sums of one track's scopes, if they are to be estimated. */
void true_time_correct(const struct true_time *true_time, struct store *store, track_id track,
                       struct interval range, struct sums *sums);

#endif
