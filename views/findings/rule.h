/* The interface of a rule, and shared helpers. Each rule's file has a line in registry.c. */
#ifndef VIEWS_FINDINGS_RULE_H
#define VIEWS_FINDINGS_RULE_H

#include "base/map.h"
#include "views/data/aggregated.h"
#include "views/data/traffic.h"
#include "views/data/true_time.h"
#include "views/findings/costs.h"
#include "views/findings/effects.h"
#include "views/findings/findings.h"
#include "views/findings/lifetime.h"
#include "views/text/labels.h"

/* The share of a unit's total below which a finding is not listed unless all are asked for. */
#define SMALLEST_SHARE 0.01

/* The same for a time that a model predicts, which is less certain. */
#define SMALLEST_MODELLED_SHARE 0.03

/* The same for all the moves of allocations and frees together. */
#define SMALLEST_RETIMING_SHARE 0.05

/* What is known of one buffer's use. */
struct buffer_use {
    pattern_id first; /* holds its first access; 0 if it has none */
    pattern_id last;
    bool several_tracks;
    bool is_examined;
    uint32_t twins; /* the same for the same buffer of all processes; 0 if it plays no part */
};

struct rule_context {
    struct true_time true_time;
    struct profile_row *true_times; /* by context, if they are estimated; else NULL */
    struct store *store;
    const struct model *model;
    const struct query *query;
    bool all;
    VEC(buffer_id) buffers;  /* those to examine, a space at a time, from the highest peak down */
    struct buffer_use *uses; /* by buffer */
    uint64_t totals[GAIN_UNIT_COUNT]; /* the peak and the time are those of the query */
    space_id peak_space;              /* which has that peak */
    uint64_t smallest_buffer;         /* all smaller ones together cannot matter to the peak */
    bool misses_many_uses; /* the source skips accesses, and that makes many buffers look unused */
    finding_list findings;

    /* These two are empty for a trace without accesses. */
    struct access_index index;
    struct costs costs;

    struct intern keys;             /* see rule_context_key() */
    struct map space_of_key;        /* the first that has such a finding */
    struct map finding_of_key;      /* see traffic_add_finding() */
    VEC(struct peak) peaks;         /* by space, once asked for */
    struct aggregation aggregation; /* of the process that was last asked about */
    struct interval last_aggregated;
    struct effects effects; /* once asked for */
};

struct rule {
    const char *name; /* the `kind` of reports, so never renamed */

    /* Optional: called for each allocated buffer that is large enough to matter to the peak. */
    void (*examine_lifetime)(struct rule_context *rule_context, const struct lifetime *lifetime);

    /* Optional: called once. */
    void (*examine)(struct rule_context *rule_context);

    bool sums_whole_run;  /* so a range gets a part of each gain, by the time of its context */
    bool bundles_any_two; /* its findings with one `shared_advice` are one edit of the source */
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

/* Sets `time` to what saving that many cycles of the cost model in a context is worth. */
void rule_context_set_time_gain(const struct rule_context *rule_context, struct finding *finding,
                                context_id context, double cycles);

/* Equal for the findings that say the same of different processes. They count from 1. */
uint32_t rule_context_key(struct rule_context *rule_context, const struct finding *finding);

/* A space's peak in the query's range. */
struct peak rule_context_peak(struct rule_context *rule_context, space_id space);

/* Sets the gain to what its freed intervals take off the peak of its buffer's space. */
void rule_context_set_peak_gain(struct rule_context *rule_context, struct finding *finding);

static inline bool rule_context_has_buffer(const struct rule_context *rule_context,
                                           buffer_id buffer)
{
    return rule_context->uses[buffer].is_examined;
}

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

/* Whether a buffer without reads is likely to have some that the trace lacks. */
bool may_be_used_unseen(const struct model *model, const struct buffer *buffer);

#define CHECK_UNWATCHED "no code reads the values in the parts of the run that were not watched"
#define CAVEAT_UNWATCHED "accesses were watched in only a part of the run"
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

/* Whether some of its visits are in aggregated iterations. */
bool context_is_aggregated(const struct model *model, context_id context);

/* What holds a buffer's blocks, as far as the trace tells. */
enum holder_kind {
    HELD_BY_POINTER,
    HELD_BY_CONTAINER, /* of the C++ library, in one piece */
    HELD_IN_NODES      /* of a set, a map or a list */
};

enum holder_kind holder_kind_of(const struct model *model, buffer_id buffer);

/* Takes a flag for each context, and also sets those of all ancestors of a flagged context. */
void flag_enclosing_scopes(const struct model *model, bool *flags);

/* "for i in scale (stencil.c:22)". */
struct label label_scope_with_location(const struct model *model, site_id site);

/* Whether a unit's total is a formula of an extracted trace, so that no gain counts as small. */
bool rule_context_is_symbolic(const struct rule_context *rule_context, enum gain_unit unit);

/* Makes a finding a hint, unless it is one. Its advice then ends with what to check. */
void finding_ask_to_check(struct finding *finding, const char *caveat, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* The steps after the rules, in order */

/* guards.c: drops or doubts the fixes to a lifetime that code beyond the accesses may notice. */
void guards_apply(struct rule_context *rule_context);

/* repeats.c: keeps one of each finding that several processes have, and names its ranks. */
void repeats_merge(struct rule_context *rule_context);

/* ranking.c: sorts the findings, and drops those that are not listed. It calls the rest. */
void ranking_choose(struct rule_context *rule_context);

/* joint_fixes.c: groups anew the fixes that lower the peak only together; then tells of that. */
void joint_fixes_group(struct rule_context *rule_context);
void joint_fixes_describe(struct rule_context *rule_context);

/* The share of the peak that the flagged findings gain together. `is_left_out` may be NULL. */
double findings_joint_share(const struct rule_context *rule_context, const bool *flags,
                            bool (*is_left_out)(const struct finding *finding));

/* alternatives.c: marks what contradicts a finding that is listed before it. False if none does. */
bool alternatives_mark(struct rule_context *rule_context, const bool *is_listed);

/* Frees the findings that are not flagged, and the flags. */
void findings_keep_flagged(finding_list *findings, bool *flags);

/* A context's time, as if our probes had slowed all code alike. A GAIN_TIME is given so. */
uint64_t rule_context_time_of(const struct rule_context *rule_context, context_id context);

#endif
