/* The footprint of a memory space as it would be after some fixes. */
#ifndef VIEWS_FINDINGS_WHAT_IF_H
#define VIEWS_FINDINGS_WHAT_IF_H

#include "views/findings/findings.h"

/*
 * Fixes for other spaces change nothing. Nor does one that moves a buffer into another's storage,
 * if a second fix takes that storage away.
 */
struct what_if {
    struct store *store;
    space_id space;
    const struct finding *const *fixes;
    size_t count;
};

/* Whether the store has the footprint of a space over time, with its peak. */
bool what_if_is_known(struct store *store, space_id space);

/* The highest footprint in `range`, exactly. */
struct peak what_if_peak(const struct what_if *what_if, struct interval range);

struct local_peak {
    struct interval when;
    uint64_t bytes;
};

typedef VEC(struct local_peak) peak_list;

/* The same for each part of `range` in which the same fixes are in effect. Free the result. */
peak_list what_if_local_peaks(const struct what_if *what_if, struct interval range);

/* The peak with the findings' fixes applied; UNKNOWN if none of them changes the footprint. */
uint64_t what_if_peak_with(struct store *store, space_id space, struct interval range,
                           const struct finding *findings, size_t count);

/* The bytes that one fix takes off the footprint at a position. */
uint64_t what_if_saving_at(struct store *store, const struct finding *fix, position at);

#endif
