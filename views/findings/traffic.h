/* What the rules about wasted traffic share. */
#ifndef VIEWS_FINDINGS_TRAFFIC_H
#define VIEWS_FINDINGS_TRAFFIC_H

#include "views/findings/rule.h"

/* A read and a write of one element bring in its line once, so the greater of the two counts. */
static inline uint64_t stream_wasted(const struct stream *stream)
{
    return MAX(stream->wasted[0], stream->wasted[1]);
}

/* What a change to one stream saves. */
struct saving {
    const struct stream *stream;
    uint64_t bytes;
    double cycles;
    site_id other_site;
};

/*
 * Adds a finding at the stream's busiest pattern. If the same was found under another caller, this
 * adds to the gain of that and returns NULL.
 */
struct finding *traffic_add_finding(struct rule_context *rule_context, enum finding_kind kind,
                                    struct saving saving);

#endif
