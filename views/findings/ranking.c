/* Orders the findings by their gain, and chooses those that are worth listing. */
#include "base/alloc.h"
#include "views/findings/bundle.h"
#include "views/findings/rule.h"

enum {
    /* In nanoseconds or instructions. A shorter run stands for one whose data leaves the caches. */
    SHORTEST_TIMED_RUN = 20000000
};

static int compare_findings(const void *a, const void *b)
{
    const struct finding *left = a;
    const struct finding *right = b;
    return FIRST_ORDER(
        COMPARE(left->minor, right->minor), COMPARE(right->rank, left->rank),
        COMPARE(left->kind == FINDING_REUSABLE, right->kind == FINDING_REUSABLE),
        COMPARE(left->bundle.number, right->bundle.number), COMPARE(left->group, right->group),
        left->group ? COMPARE(left->buffer, right->buffer) : COMPARE(right->share, left->share),
        COMPARE(left->kind, right->kind), COMPARE(left->buffer, right->buffer),
        COMPARE(left->context, right->context), COMPARE(left->site, right->site));
}

/* Sizes are symbolic. Reuse, or retiming repeated allocations, then may not lower the peak. */
static bool is_listed_without_gain(const struct rule_context *rule_context,
                                   const struct finding *finding)
{
    const bool about_timing = finding->kind == FINDING_EARLY_ALLOCATION ||
                              finding->kind == FINDING_LATE_FREE ||
                              finding->kind == FINDING_IDLE_GAP;
    return rule_context_is_symbolic(rule_context, finding->unit) &&
           finding->kind != FINDING_REUSABLE &&
           (!about_timing || model_buffer(rule_context->model, finding->buffer)->allocations == 1);
}

static bool is_short_run(const struct model *model)
{
    return model_time(model, model->overview.end) < SHORTEST_TIMED_RUN;
}

static bool only_retimes(const struct finding *finding)
{
    return finding->freed_intervals.count && finding->kind != FINDING_UNUSED &&
           finding->kind != FINDING_WRITE_ONLY && finding->kind != FINDING_OVERSIZED;
}

/* Moving allocations complicates a program, so all the moves together must gain enough. */
static void unlist_petty_moves(struct rule_context *rule_context, bool *is_listed)
{
    const finding_list *findings = &rule_context->findings;
    const double gain = findings_joint_share(rule_context, is_listed, NULL) -
                        findings_joint_share(rule_context, is_listed, only_retimes);
    for (size_t at = 0; gain < SMALLEST_RETIMING_SHARE && at < findings->count; at++) {
        const struct finding *finding = &findings->items[at];
        if (only_retimes(finding) &&
            model_buffer(rule_context->model, finding->buffer)->space == rule_context->peak_space)
            is_listed[at] = false;
    }
}

static bool is_listed(const struct rule_context *rule_context, const struct finding *finding)
{
    const bool is_short = is_short_run(rule_context->model);
    if (finding->minor || (finding->needs_group && !finding->group))
        return false;
    /* Deleting a store costs nothing, and the model leaves out the computation that goes with it.
     */
    if (finding->kind == FINDING_DEAD_STORE)
        return MAX(MAX(finding->share, finding->bundle.share), finding->rank) >= SMALLEST_SHARE / 2;
    if (finding->time.is_known && !finding->peak_gain && !finding->group && !is_short)
        return finding->rank >= SMALLEST_MODELLED_SHARE;
    return MAX(MAX(finding->share, finding->bundle.share), finding->rank) >= SMALLEST_SHARE ||
           is_listed_without_gain(rule_context, finding);
}

/* Groups, bundles and sorts the findings. Returns which are listed by default; free that. */
static bool *rank(struct rule_context *rule_context)
{
    finding_list *findings = &rule_context->findings;
    joint_fixes_group(rule_context);
    vec_each (struct finding, finding, findings) {
        finding->bundle = (struct bundle){0};
        finding->rank =
            finding->time.is_known && !finding->group ? finding->time.share : finding->share;
        if (finding->peak_gain)
            finding->rank = rule_context_share(rule_context, GAIN_PEAK_BYTES, finding->peak_gain);
    }
    vec_sort(findings, compare_findings);
    bundle_gather(rule_context);
    vec_sort(findings, compare_findings);
    bool *flags = NEW_ARRAY(bool, findings->count);
    for (size_t at = 0; at < findings->count; at++)
        flags[at] = is_listed(rule_context, &findings->items[at]);
    if (!is_short_run(rule_context->model) && rule_context->totals[GAIN_PEAK_BYTES] != UNKNOWN)
        unlist_petty_moves(rule_context, flags);
    return flags;
}

void ranking_choose(struct rule_context *rule_context)
{
    finding_list *findings = &rule_context->findings;
    bool *flags = rank(rule_context);
    if (alternatives_mark(rule_context, flags)) {
        free(flags);
        flags = rank(rule_context);
    }
    for (size_t at = 0; rule_context->all && at < findings->count; at++)
        flags[at] = !findings->items[at].needs_group || findings->items[at].group;
    findings_keep_flagged(findings, flags);
    joint_fixes_describe(rule_context);
    vec_each (struct finding, finding, findings) {
        bytes_string(&finding->message);
        bytes_string(&finding->advice);
        bytes_string(&finding->shared_advice);
        bytes_string(&finding->brief);
    }
}
