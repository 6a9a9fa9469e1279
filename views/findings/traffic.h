/*
 * Traffic is the bytes accessed, plus the rest of each cache line that a strided or
 * indirect access brings in. No cache is simulated, so that rest is an upper bound.
 */
#ifndef VIEWS_FINDINGS_TRAFFIC_H
#define VIEWS_FINDINGS_TRAFFIC_H

#include "base/recent_lines.h"
#include "views/findings/rule.h"

/* The bytes that a pattern brings in without using them. */
uint64_t traffic_wasted(const struct model *model, const struct pattern *pattern);

/* Of all buffers but the minor ones; may be UNKNOWN. */
uint64_t traffic_total(const struct model *model);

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

/* The innermost loop around a pattern, or 0. */
site_id traffic_loop_of(const struct model *model, const struct pattern *pattern);

/* The outer loop in which a strided pattern advances by one element, or 0. */
context_id traffic_linear_loop(const struct model *model, const struct pattern *pattern);

#endif
