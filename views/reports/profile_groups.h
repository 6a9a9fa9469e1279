/* The profile by other keys than its scopes. A group's times count each moment once. */
#ifndef VIEWS_REPORTS_PROFILE_GROUPS_H
#define VIEWS_REPORTS_PROFILE_GROUPS_H

#include "views/data/query.h"

enum profile_grouping {
    GROUP_BY_SCOPE,  /* no groups: see profile_compute() */
    GROUP_BY_SYMBOL, /* a function with all that is inlined in it, as the linker and perf see it */
    GROUP_BY_LINE,   /* a library's time is that of the line that calls it */
    GROUP_BY_MODULE,
    GROUP_BY_COUNT
};

/* The texts live as long as the model, and may be empty. */
struct profile_group {
    const char *name; /* of the function or module */
    const char *module;
    string_id file;
    uint32_t line;
    uint64_t inclusive;
    uint64_t self;
    bool is_estimate;
    bool is_asleep;         /* see site_is_asleep() */
    context_id counted_for; /* scratch */
};

typedef VEC(struct profile_group) profile_groups;

/* The highest `self` first, but for sleep. They are in nanoseconds if profile_has_side_times(). The
 * caller frees them. */
profile_groups profile_groups_compute(struct store *store, const struct query *query,
                                      enum profile_grouping grouping);

#endif
