#include "views/findings/findings.h"

#include "base/alloc.h"
#include "base/map.h"
#include "views/data/counts.h"
#include "views/findings/bundle.h"
#include "views/findings/rule.h"
#include "views/findings/traffic.h"
#include "views/reports/profile.h"

/* The ranks of a job mostly have the same buffers, so a wide one is judged by its largest. */
enum {
    MOST_BUFFERS = 1 << 16,
    BUFFERS_OF_WIDE_JOB = 1 << 13
};

static int compare_peaks(const void *a, const void *b, void *state)
{
    const struct model *const *model = state;
    const space_id left = *(const space_id *)a;
    const space_id right = *(const space_id *)b;
    return FIRST_ORDER(
        count_compare_descending(model_space(*model, left)->peak, model_space(*model, right)->peak),
        COMPARE(left, right));
}

static bool *examined_processes(const struct model *model)
{
    VEC(space_id) spaces = {0};
    for (space_id id = 1; id < model->spaces.count; id++)
        vec_push(&spaces, id);
    vec_sort_with(&spaces, compare_peaks, &model);
    bool *is_examined = NEW_ARRAY(bool, model->processes.count);
    size_t buffers = 0;
    vec_each (const space_id, id, &spaces) {
        const struct buffer_range range = model_buffers_of(model, *id);
        is_examined[model_space(model, *id)->process] |=
            model->buffers.count <= MOST_BUFFERS || buffers < BUFFERS_OF_WIDE_JOB;
        buffers += range.end - MIN(range.first, range.end);
    }
    vec_free(&spaces);
    return is_examined;
}

struct label findings_coverage(const struct model *model)
{
    bool *is_examined = examined_processes(model);
    size_t examined = 0;
    bool left_out = false;
    model_each (const struct space, space, &model->spaces)
        left_out = left_out || (space->end_buffer && !is_examined[space->process]);
    for (process_id id = 0; id < model->processes.count; id++)
        examined += is_examined[id];
    free(is_examined);
    return left_out ? label_printf("Buffers were examined on the %s with the highest peaks.",
                                   number_counted(examined, "process", "processes").text)
                    : (struct label){""};
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const buffer_id *)a, *(const buffer_id *)b);
}

static void choose_buffers(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    bool *is_examined = examined_processes(model);
    model_each (const struct space, space, &model->spaces) {
        const struct buffer_range range = model_buffers_of(model, (space_id)space_row);
        for (buffer_id id = range.first; is_examined[space->process] && id < range.end; id++)
            if (model_buffer(model, id)->space == space_row)
                vec_push(&rule_context->buffers, id);
    }
    vec_sort(&rule_context->buffers, compare_ids);
    free(is_examined);
}

static struct buffer_use *gather_uses(const struct model *model)
{
    struct buffer_use *uses = NEW_ARRAY(struct buffer_use, model->buffers.count);
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        struct buffer_use *use = &uses[model_pattern(model, id)->buffer];
        if (!use->first)
            use->first = use->last = id; /* Patterns are sorted by their first access. */
        if (model_pattern(model, id)->last >= model_pattern(model, use->last)->last)
            use->last = id;
        if (model_pattern(model, id)->track != model_pattern(model, use->first)->track)
            use->several_tracks = true;
    }
    return uses;
}

static bool misses_many_uses(const struct rule_context *rule_context)
{
    size_t allocated = 0;
    size_t untouched = 0;
    vec_each (const buffer_id, id, &rule_context->buffers) {
        const struct buffer *buffer = model_buffer(rule_context->model, *id);
        if (buffer->kind != BUFFER_ALLOCATED || !evidence_skips_accesses(buffer->access_evidence))
            continue;
        allocated++;
        untouched += !buffer->reads && !buffer->writes;
    }
    return untouched > allocated / 4;
}

static void apply_rules(struct rule_context *rule_context)
{
    vec_each (const buffer_id, buffer, &rule_context->buffers) {
        if (!rule_context_may_lower_peak(rule_context, *buffer))
            continue;
        struct lifetime lifetime = lifetime_read(rule_context->store, *buffer);
        for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
            if (rule_of(kind)->examine_lifetime)
                rule_of(kind)->examine_lifetime(rule_context, &lifetime);
        lifetime_free(&lifetime);
    }
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (rule_of(kind)->examine)
            rule_of(kind)->examine(rule_context);
}

static int compare_findings(const void *a, const void *b)
{
    const struct finding *left = a;
    const struct finding *right = b;
    return FIRST_ORDER(
        COMPARE(left->minor, right->minor), COMPARE(right->rank, left->rank),
        COMPARE(left->bundle.number, right->bundle.number), COMPARE(left->group, right->group),
        left->group ? COMPARE(left->buffer, right->buffer) : COMPARE(right->share, left->share),
        COMPARE(left->kind, right->kind), COMPARE(left->buffer, right->buffer),
        COMPARE(left->context, right->context), COMPARE(left->site, right->site));
}

static void finding_free(struct finding *finding)
{
    bytes_free(&finding->message);
    bytes_free(&finding->advice);
    bytes_free(&finding->shared_advice);
    bytes_free(&finding->brief);
    vec_free(&finding->freed_intervals);
}

/* Equal for duplicate findings, such as those of different processes. */
static uint32_t key_of(const struct model *model, const struct finding *finding,
                       struct intern *keys)
{
    const struct buffer *buffer = model_buffer(model, finding->buffer);
    return intern_add(keys, INTERN_WORDS(finding->kind, finding->site, buffer->name,
                                         buffer->context, finding->other_site));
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

static bool may_be_listed(const struct rule_context *rule_context, const struct finding *finding)
{
    return (rule_context->all || !finding->minor) && (!finding->needs_group || finding->group);
}

/* Frees the findings that are not flagged, and the flags. */
static void keep_flagged(finding_list *findings, bool *flags)
{
    size_t kept = 0;
    for (size_t at = 0; at < findings->count; at++) {
        if (flags[at])
            findings->items[kept++] = findings->items[at];
        else
            finding_free(&findings->items[at]);
    }
    findings->count = kept;
    free(flags);
}

/*
 * Deduplicates findings across processes. Prefers the process with the peak, so that the predicted
 * peak includes all its fixes; otherwise keeps the first.
 */
static void drop_repeats(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    finding_list *findings = &rule_context->findings;
    struct intern keys = {0};
    struct map space_of_key = {0};
    vec_each (const struct finding, finding, findings) {
        const space_id space = model_buffer(model, finding->buffer)->space;
        const uint32_t key = key_of(model, finding, &keys);
        const bool leads = finding->freed_intervals.count && finding->share > 0 &&
                           space == model->overview.peak_space;
        if (may_be_listed(rule_context, finding) && (leads || !map_get(&space_of_key, key)))
            map_set(&space_of_key, key, space);
    }
    bool *flags = NEW_ARRAY(bool, findings->count);
    for (size_t at = 0; at < findings->count; at++) {
        const struct finding *finding = &findings->items[at];
        flags[at] = may_be_listed(rule_context, finding) &&
                    map_get(&space_of_key, key_of(model, finding, &keys)) ==
                        model_buffer(model, finding->buffer)->space;
    }
    keep_flagged(findings, flags);
    map_free(&space_of_key);
    intern_free(&keys);
}

static void drop_small_ones(struct rule_context *rule_context)
{
    finding_list *findings = &rule_context->findings;
    bool *flags = NEW_ARRAY(bool, findings->count);
    for (size_t at = 0; at < findings->count; at++) {
        const struct finding *finding = &findings->items[at];
        flags[at] =
            MAX(MAX(finding->share, finding->bundle.share), finding->rank) >= SMALLEST_SHARE ||
            is_listed_without_gain(rule_context, finding);
    }
    keep_flagged(findings, flags);
}

static void rank(struct rule_context *rule_context)
{
    vec_each (struct finding, finding, &rule_context->findings) {
        if (finding->rank == 0)
            finding->rank = finding->share;
        bytes_string(&finding->message);
        bytes_string(&finding->advice);
        bytes_string(&finding->shared_advice);
        bytes_string(&finding->brief);
    }
    vec_sort(&rule_context->findings, compare_findings);
    drop_repeats(rule_context);
    bundle_gather(rule_context);
    if (!rule_context->all)
        drop_small_ones(rule_context);
    vec_sort(&rule_context->findings, compare_findings);
}

finding_list findings_compute(struct store *store, bool all)
{
    const struct model *model = store_model(store);
    const struct true_time true_time = true_time_of(model);
    struct rule_context rule_context = {
        .true_time = true_time,
        .true_times = true_time.is_estimated ? profile_by_context(store, &QUERY_EVERYTHING) : NULL,
        .store = store,
        .model = model,
        .all = all,
        .uses = gather_uses(model),
        .totals = {[GAIN_PEAK_BYTES] = model_space(model, model->overview.peak_space)->peak,
                   [GAIN_TRAFFIC_BYTES] = traffic_total(model),
                   [GAIN_TIME] =
                       true_time_shrink(&true_time, model_time(model, model->overview.end)),
                   [GAIN_ALLOCATIONS] = model->overview.allocations},
    };
    choose_buffers(&rule_context);
    rule_context.misses_many_uses = misses_many_uses(&rule_context);
    apply_rules(&rule_context);
    joint_fixes_group(&rule_context);
    rank(&rule_context);
    free(rule_context.uses);
    free(rule_context.true_times);
    vec_free(&rule_context.buffers);
    return rule_context.findings;
}

void findings_free(finding_list *findings)
{
    vec_each (struct finding, finding, findings)
        finding_free(finding);
    vec_free(findings);
}
