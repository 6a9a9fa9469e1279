/* The accesses that waste traffic, gathered by loop. */
#ifndef VIEWS_FINDINGS_TRAFFIC_H
#define VIEWS_FINDINGS_TRAFFIC_H

#include "views/findings/rule.h"

/* The accesses of one class and stride that one loop makes to one buffer, in all its contexts. */
struct loop_accesses {
    site_id loop;
    pattern_id busiest;
    uint64_t wasted;
    uint64_t wasted_in_loop; /* by all accesses that one interchange would fix; else as `wasted` */
};

typedef VEC(struct loop_accesses) loop_accesses_list;

/* The accesses of one class that waste enough to be listed. The caller frees the list. */
loop_accesses_list traffic_wasteful_accesses(const struct rule_context *rule_context,
                                             enum access_class access_class);

/* Adds a finding at the busiest pattern, with the wasted bytes as the gain. */
struct finding *traffic_add_finding(struct rule_context *rule_context, enum finding_kind kind,
                                    const struct loop_accesses *accesses);

#endif
