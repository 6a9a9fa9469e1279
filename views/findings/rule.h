/* The interface of a rule, and shared helpers. Each rule's file has a line in registry.c. */
#ifndef VIEWS_FINDINGS_RULE_H
#define VIEWS_FINDINGS_RULE_H

#include "views/data/traffic.h"
#include "views/data/true_time.h"
#include "views/findings/findings.h"
#include "views/findings/lifetime.h"
#include "views/text/labels.h"

/* The share of a unit's total below which a finding is not listed unless all are asked for. */
#define SMALLEST_SHARE 0.01

/* The same for a finding that may still count as part of a group or bundle. */
#define SMALLEST_JOINT_SHARE (SMALLEST_SHARE / 10)

/* What the access patterns say of one buffer. */
struct buffer_use {
    pattern_id first; /* holds its first access; 0 if it has none */
    pattern_id last;
    bool several_tracks;
};

struct rule_context {
    struct true_time true_time;
    struct profile_row *true_times; /* by context, if they are estimated; else NULL */
    struct store *store;
    const struct model *model;
    bool all;
    VEC(buffer_id) buffers;  /* those to examine, ascending */
    struct buffer_use *uses; /* by buffer */
    uint64_t totals[GAIN_UNIT_COUNT];
    bool misses_many_uses; /* the source skips accesses, and that makes many buffers look unused */
    finding_list findings;
};

struct rule {
    const char *name; /* the `kind` of reports, so never renamed */

    /* Optional: called for each allocated buffer that is large enough to matter to the peak. */
    void (*examine_lifetime)(struct rule_context *rule_context, const struct lifetime *lifetime);

    /* Optional: called once. */
    void (*examine)(struct rule_context *rule_context);
};

const struct rule *rule_of(enum finding_kind kind);

/* Each adds a finding for the rule to complete, which is valid until the next is added. */
struct finding *rule_context_add(struct rule_context *rule_context, enum finding_kind kind,
                                 site_id site);
struct finding *rule_context_add_for_buffer(struct rule_context *rule_context,
                                            enum finding_kind kind, buffer_id buffer);

/* Sets the gain, and the share that it is of the unit's total. */
void rule_context_set_gain(const struct rule_context *rule_context, struct finding *finding,
                           enum gain_unit unit, uint64_t gain);

/* The share of a unit's total that `amount` is; 0 if either is unknown. */
double rule_context_share(const struct rule_context *rule_context, enum gain_unit unit,
                          uint64_t amount);

/* Sets the gain to what its freed intervals take off the peak of its buffer's space. */
void rule_context_set_peak_gain(const struct rule_context *rule_context, struct finding *finding);

/* Whether a buffer is an allocation that could make a listed difference to the peak. */
bool rule_context_may_lower_peak(const struct rule_context *rule_context, buffer_id buffer);

/* Why the source may have missed scopes, allocations or accesses by the program itself, or NULL. */
const char *caveat_about_run(const struct model *model, enum evidence evidence);
const char *caveat_about_scopes(const struct model *model);
const char *caveat_about_allocations(const struct model *model);

/* Why the source may have missed any access to a buffer, or NULL. */
const char *caveat_about_accesses(const struct model *model, buffer_id buffer);

/* The same for the order of its accesses. */
const char *caveat_about_order(const struct rule_context *rule_context, buffer_id buffer);

/* Whether a source omits accesses by design, so that a buffer without any may still be used. */
static inline bool evidence_skips_accesses(enum evidence evidence)
{
    return evidence == EVIDENCE_FIRST_VISIT || evidence == EVIDENCE_SAMPLED;
}

#define CAVEAT_AGGREGATED "only the first iterations were traced in order; the rest are aggregated"

/* The calls of a context that are not in aggregated iterations. */
static inline uint64_t calls_in_detail(const struct context *context)
{
    return context->calls - MIN(context->calls, context->aggregated_calls);
}

static inline bool context_is_loop(const struct model *model, context_id context)
{
    return model_context_site(model, context)->kind == SITE_LOOP;
}

/* Takes a flag for each context, and also sets those of all ancestors of a flagged context. */
void flag_enclosing_scopes(const struct model *model, bool *flags);

/* "for i in scale (stencil.c:22)". */
struct label label_scope_with_location(const struct model *model, site_id site);

/* Whether a unit's total is a formula of an extracted trace, so that no gain counts as small. */
bool rule_context_is_symbolic(const struct rule_context *rule_context, enum gain_unit unit);

/* Groups the fixes that lower the peak only together, and adds that to their gain and advice. */
void joint_fixes_group(struct rule_context *rule_context);

/* A context's time, as if our probes had slowed all code alike. A GAIN_TIME is given so. */
uint64_t rule_context_time_of(const struct rule_context *rule_context, context_id context);

#endif
