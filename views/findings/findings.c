#include "views/findings/findings.h"

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/data/counts.h"
#include "views/findings/rule.h"
#include "views/findings/what_if.h"
#include "views/reports/profile.h"

enum {
    /* The ranks of a job mostly have the same buffers, so a wide one is judged by its largest. */
    MOST_BUFFERS = 1 << 16,
    BUFFERS_OF_WIDE_JOB = 1 << 13
};

/* Choosing what to examine */

typedef VEC(space_id) space_list;

static int compare_peaks(const void *a, const void *b, void *state)
{
    const struct model *const *model = state;
    const space_id left = *(const space_id *)a;
    const space_id right = *(const space_id *)b;
    return FIRST_ORDER(
        count_compare_descending(model_space(*model, left)->peak, model_space(*model, right)->peak),
        COMPARE(left, right));
}

/* The spaces of the chosen processes, from the highest peak down. Free them. */
static space_list chosen_spaces(const struct model *model, const struct query *query)
{
    bool *is_chosen = query->tracks ? query_processes(query, model) : NULL;
    space_list spaces = {0};
    for (space_id id = 1; id < model->spaces.count; id++)
        if (!is_chosen || is_chosen[model_space(model, id)->process])
            vec_push(&spaces, id);
    vec_sort_with(&spaces, compare_peaks, &model);
    free(is_chosen);
    return spaces;
}

static bool *examined_processes(const struct model *model, const space_list *spaces)
{
    bool *is_examined = NEW_ARRAY(bool, model->processes.count);
    size_t buffers = 0;
    vec_each (const space_id, id, spaces) {
        const struct buffer_range range = model_buffers_of(model, *id);
        is_examined[model_space(model, *id)->process] |=
            model->buffers.count <= MOST_BUFFERS || buffers < BUFFERS_OF_WIDE_JOB;
        buffers += range.end - MIN(range.first, range.end);
    }
    return is_examined;
}

struct label findings_coverage(const struct model *model, const struct query *query)
{
    space_list spaces = chosen_spaces(model, query);
    bool *is_examined = examined_processes(model, &spaces);
    size_t examined = 0;
    bool left_out = false;
    vec_each (const space_id, id, &spaces)
        left_out |=
            model_space(model, *id)->end_buffer && !is_examined[model_space(model, *id)->process];
    for (process_id id = 0; id < model->processes.count; id++)
        examined += is_examined[id];
    free(is_examined);
    vec_free(&spaces);
    if (left_out)
        return label_printf("Buffers were examined on the %s with the highest peaks.",
                            number_counted(examined, "process", "processes").text);
    if (trace_estimates_accesses(model))
        return label_printf("Bursts cannot judge lifetimes: record fewer steps, or --detail all.");
    return (struct label){""};
}

space_id findings_peak(struct store *store, const struct query *query, struct peak *peak)
{
    const struct model *model = store_model(store);
    space_id highest = model->overview.peak_space;
    *peak = (struct peak){model_space(model, highest)->peak, model_space(model, highest)->peak_at};
    if (!highest || (!query->tracks && !query_is_ranged(query)))
        return highest;
    space_list spaces = chosen_spaces(model, query);
    *peak = (struct peak){0};
    highest = 0;
    vec_each (const space_id, id, &spaces) {
        if (model_space(model, *id)->peak <= peak->bytes)
            break;
        const struct peak own =
            what_if_peak(&(struct what_if){.store = store, .space = *id}, query->range);
        if (own.bytes > peak->bytes) {
            *peak = own;
            highest = *id;
        }
    }
    vec_free(&spaces);
    return highest;
}

static void number_twins(struct rule_context *rule_context, struct intern *twins, buffer_id id)
{
    const struct buffer *buffer = model_buffer(rule_context->model, id);
    if (!rule_context->uses[id].twins)
        rule_context->uses[id].twins = intern_add(
            twins, INTERN_WORDS(buffer->name, buffer->place, buffer->context, buffer->kind));
}

static void gather_buffers(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    struct intern twins = {0};
    rule_context->uses = NEW_ARRAY(struct buffer_use, model->buffers.count);
    for (pattern_id id = 1; id < model->patterns.count; id++) {
        const struct pattern *pattern = model_pattern(model, id);
        struct buffer_use *use = &rule_context->uses[pattern->buffer];
        if (!use->first)
            use->first = use->last = id; /* Patterns are sorted by their first access. */
        if (pattern->last >= model_pattern(model, use->last)->last)
            use->last = id;
        use->several_tracks |= pattern->track != model_pattern(model, use->first)->track;
        number_twins(rule_context, &twins, pattern->buffer);
    }
    space_list spaces = chosen_spaces(model, rule_context->query);
    bool *is_examined = examined_processes(model, &spaces);
    vec_each (const space_id, space, &spaces) {
        const struct buffer_range range = model_buffers_of(model, *space);
        for (buffer_id id = range.first;
             is_examined[model_space(model, *space)->process] && id < range.end; id++) {
            if (model_buffer(model, id)->space != *space)
                continue;
            vec_push(&rule_context->buffers, id);
            rule_context->uses[id].is_examined = true;
            number_twins(rule_context, &twins, id);
        }
    }
    free(is_examined);
    vec_free(&spaces);
    intern_free(&twins);
}

/* The size below which all the buffers of a space together are too small to list. */
static uint64_t smallest_buffer(const struct rule_context *rule_context, space_id space)
{
    enum {
        ALWAYS_EXAMINED = 1000 /* a buffer of this part of the peak */
    };
    const uint64_t peak = rule_context->totals[GAIN_PEAK_BYTES];
    VEC(uint64_t) sizes = {0};
    vec_each (const buffer_id, id, &rule_context->buffers) {
        const struct buffer *buffer = model_buffer(rule_context->model, *id);
        if (buffer->space == space && !buffer->minor)
            vec_push(&sizes, buffer->live_at_peak);
    }
    vec_sort(&sizes, compare_numbers);
    uint64_t smallest = peak && peak != UNKNOWN ? peak / ALWAYS_EXAMINED : UNKNOWN;
    uint64_t sum = 0;
    vec_each (const uint64_t, size, &sizes) {
        sum = count_add(sum, *size);
        if (rule_context_share(rule_context, GAIN_PEAK_BYTES, sum) >= SMALLEST_SHARE)
            smallest = MIN(smallest, *size);
    }
    vec_free(&sizes);
    return smallest;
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

/* Following a range */

static double part_in_range(const struct model *model, const struct profile_row *whole,
                            const struct profile_row *ranged, context_id context)
{
    while (context && (whole[context].inclusive == UNKNOWN || !whole[context].inclusive ||
                       ranged[context].inclusive == UNKNOWN))
        context = model_context(model, context)->parent;
    return context ? (double)ranged[context].inclusive / (double)whole[context].inclusive : 1;
}

static void narrow_to_range(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    struct query query = {.range = WHOLE_TRACE, .tracks = rule_context->query->tracks};
    struct profile_row *whole = profile_by_context(rule_context->store, &query);
    query.range = rule_context->query->range;
    struct profile_row *ranged = profile_by_context(rule_context->store, &query);
    double times[2] = {0};
    for (context_id id = 1; id < model->contexts.count; id++) {
        if (!model_context(model, id)->parent && whole[id].inclusive != UNKNOWN) {
            times[0] += (double)whole[id].inclusive;
            times[1] += (double)ranged[id].inclusive;
        }
    }
    bool *flags = NEW_ARRAY(bool, rule_context->findings.count);
    for (size_t at = 0; at < rule_context->findings.count; at++) {
        struct finding *finding = &rule_context->findings.items[at];
        const bool is_sum =
            rule_of(finding->kind)->sums_whole_run && finding->unit != GAIN_PEAK_BYTES;
        const double part = is_sum ? part_in_range(model, whole, ranged, finding->context) : 1;
        flags[at] = part > 0;
        if (!is_sum || finding->gain == UNKNOWN)
            continue;
        finding->gain = (uint64_t)((double)finding->gain * MIN(part, 1));
        finding->share = rule_context_share(rule_context, finding->unit, finding->gain);
        finding->time.nanoseconds *= part;
        finding->time.share = MIN(finding->time.share * part * times[0] / MAX(times[1], 1), 1);
    }
    findings_keep_flagged(&rule_context->findings, flags);
    free(whole);
    free(ranged);
}

static void finding_free(struct finding *finding)
{
    bytes_free(&finding->message);
    bytes_free(&finding->advice);
    bytes_free(&finding->shared_advice);
    bytes_free(&finding->brief);
    vec_free(&finding->freed_intervals);
}

void findings_keep_flagged(finding_list *findings, bool *flags)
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

finding_list findings_compute(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    const struct true_time true_time = true_time_of(model);
    struct peak peak;
    const space_id peak_space = findings_peak(store, query, &peak);
    const position end = MIN(query->range.end, model->overview.end);
    struct rule_context rule_context = {
        .true_time = true_time,
        .true_times = true_time.is_estimated ? profile_by_context(store, &QUERY_EVERYTHING) : NULL,
        .store = store,
        .model = model,
        .query = query,
        .all = query->all,
        .peak_space = peak_space,
        .totals = {[GAIN_PEAK_BYTES] = peak.bytes,
                   [GAIN_TRAFFIC_BYTES] = traffic_total(model),
                   [GAIN_TIME] = true_time_shrink(
                       &true_time, model_time(model, end - MIN(end, query->range.start))),
                   [GAIN_ALLOCATIONS] = model->overview.allocations},
        .effects.index = &rule_context.index,
    };
    gather_buffers(&rule_context);
    rule_context.smallest_buffer = smallest_buffer(&rule_context, peak_space);
    rule_context.misses_many_uses = misses_many_uses(&rule_context);
    if (model->patterns.count > 1) {
        rule_context.index = access_index_build(model);
        rule_context.costs = costs_estimate(&rule_context);
    }
    apply_rules(&rule_context);
    if (query_is_ranged(query))
        narrow_to_range(&rule_context);
    guards_apply(&rule_context);
    repeats_merge(&rule_context);
    ranking_choose(&rule_context);

    vec_free(&rule_context.effects.all);
    stays_free(&rule_context.aggregation.stays);
    vec_free(&rule_context.peaks);
    map_free(&rule_context.space_of_key);
    map_free(&rule_context.finding_of_key);
    intern_free(&rule_context.keys);
    costs_free(&rule_context.costs);
    access_index_free(&rule_context.index);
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
