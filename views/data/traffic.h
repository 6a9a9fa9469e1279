/* What accesses bring into the cache. No cache is simulated, so these are estimates. */
#ifndef VIEWS_DATA_TRAFFIC_H
#define VIEWS_DATA_TRAFFIC_H

#include <math.h>

#include "base/recent_lines.h"
#include "store/model.h"

/* The context itself if it is a loop, else the nearest loop around it, or 0. */
context_id innermost_loop(const struct model *model, context_id context);

/* The innermost loop around a pattern, or 0. */
site_id traffic_loop_of(const struct model *model, const struct pattern *pattern);

/* The bytes that a strided pattern's loop uses of each of the source's steps. */
uint64_t traffic_covered(const struct pattern *pattern);

/* The outer loop in which a strided pattern advances by one element, or 0. */
context_id traffic_linear_loop(const struct model *model, const struct pattern *pattern);

/* The rest of the cache lines that a strided or indirect pattern brings in: an upper bound. */
uint64_t traffic_wasted(const struct model *model, const struct pattern *pattern);

/* The bytes accessed and wasted, of all buffers but the minor ones; may be UNKNOWN. */
uint64_t traffic_total(const struct model *model);

/* The bytes of the cache lines that are touched, once for each pass. Both may be UNKNOWN. */
struct line_traffic {
    uint64_t fetched;
    uint64_t used;
};

/* By pattern. Those that walk a buffer in step share their lines. The caller frees the result. */
struct line_traffic *traffic_by_pattern(const struct model *model);

static inline void traffic_add(struct line_traffic *sum, struct line_traffic more)
{
    *sum = (struct line_traffic){count_add(sum->fetched, more.fetched),
                                 count_add(sum->used, more.used)};
}

static inline struct line_traffic traffic_share(struct line_traffic traffic, uint64_t part,
                                                uint64_t whole)
{
    if (part == whole || traffic.fetched == UNKNOWN)
        return traffic;
    const long double share = (long double)part / (long double)whole;
    return (struct line_traffic){(uint64_t)roundl(traffic.fetched * share),
                                 (uint64_t)roundl(traffic.used * share)};
}

/* In percent; NAN if nothing is known to be fetched. */
static inline double traffic_line_use(struct line_traffic traffic)
{
    return traffic.fetched && traffic.fetched != UNKNOWN
               ? 100 * (double)traffic.used / (double)traffic.fetched
               : NAN;
}

#endif
