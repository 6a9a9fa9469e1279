/* The time of each context, for panes that show it beside accesses. */
#ifndef VIEWS_DATA_SCOPE_TIMES_H
#define VIEWS_DATA_SCOPE_TIMES_H

#include "base/number.h"
#include "store/store.h"
#include "views/data/query.h"

struct scope_times {
    struct profile_row *of_context; /* NULL where the trace tells nothing true; else free it */
    uint64_t whole;
    bool is_real; /* in nanoseconds, and not instructions */
    bool is_estimate;
    uint64_t least_reliable; /* a shorter time rests on too few samples to divide by */
};

struct scope_times scope_times_of(struct store *store, const struct query *query);

/* "time" or "instr". */
const char *scope_times_heading(const struct scope_times *times);

/* A time as its share of the whole: "~12%". Empty if it is not known. */
struct label scope_times_share(const struct scope_times *times, uint64_t time);

#endif
