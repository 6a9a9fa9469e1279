/* A buffer whose content is dead across the peak, because its next use overwrites it. */
#include "views/findings/statement.h"

struct bounds {
    struct statement before;
    struct statement after;
};

static struct bounds bounds_of(struct store *store, track_id track, const struct dead_gap *gap)
{
    return (struct bounds){statement_at(store, track, gap->start, gap->end),
                           statement_at(store, track, gap->end, gap->start)};
}

static struct interval time_between(const struct bounds *bounds)
{
    return (struct interval){bounds->before.when.end, bounds->after.when.start};
}

static bool is_same_statement(const struct statement *a, const struct statement *b)
{
    return a->scope == b->scope && a->context == b->context;
}

/*
 * Lists the gaps that lie between the same two statements as the one at the peak, and returns their
 * number, weighted for folded loops.
 */
static uint64_t list_gaps_like(struct store *store, track_id track, const struct bounds *at_peak,
                               const struct dead_gap *first, const struct dead_gap *end,
                               freed_interval_list *freed_intervals)
{
    uint64_t gaps = 0;
    for (const struct dead_gap *gap = first; gap < end; gap++) {
        const struct bounds bounds = bounds_of(store, track, gap);
        if (!is_same_statement(&bounds.before, &at_peak->before) ||
            bounds.after.context != at_peak->after.context)
            continue;
        vec_push(freed_intervals, (struct freed_interval){.when = time_between(&bounds)});
        gaps = count_add(gaps, bounds.before.weight);
    }
    return gaps;
}

/* The free also runs in the last iteration of a loop, after which the block may stay freed. */
static void add_last_interval(struct store *store, track_id track, buffer_id id,
                              const struct statement *before, freed_interval_list *freed_intervals)
{
    struct lifetime lifetime = lifetime_read(store, id);
    if (lifetime.intervals.count && freed_intervals->count) {
        const struct live_interval *live = vec_last(&lifetime.intervals);
        const position last_gap_start = vec_last(freed_intervals)->when.start;
        const struct statement last = statement_at(store, track, live->last_use, last_gap_start);
        if (is_same_statement(&last, before) && last.when.end > last_gap_start &&
            last.when.end < live->when.end)
            vec_push(freed_intervals,
                     (struct freed_interval){.when = {last.when.end, live->when.end + 1}});
    }
    lifetime_free(&lifetime);
}

/* A gap that ends with a folded loop ends at the buffer's first use in the next iteration. */
static context_id first_user_in(const struct model *model, buffer_id id, context_id scope)
{
    model_each (const struct pattern, pattern, &model->patterns)
        if (pattern->buffer == id && model_is_within(model, pattern->context, scope))
            return pattern->context == scope
                       ? 0
                       : model_ancestor(model, pattern->context,
                                        model_context(model, scope)->depth + 1);
    return 0;
}

/* A free after a statement runs at each execution, so the content must be dead after each. */
static bool is_always_dead(const struct model *model, const struct statement *before, uint64_t gaps)
{
    /* No gap follows the last iteration of a loop. */
    const uint64_t last_iterations =
        context_is_loop(model, before->scope) ? model_context(model, before->scope)->calls : 0;
    return count_add(gaps, last_iterations) >= statement_executions(model, before);
}

/* The access that a statement is, if it is no call or loop; else 0. */
static site_id access_of(const struct rule_context *rule_context, buffer_id id,
                         const struct statement *statement)
{
    const struct row_list patterns = index_patterns_of(&rule_context->index, id);
    site_id site = 0;
    vec_each (const pattern_id, row, &patterns) {
        const struct pattern *pattern = model_pattern(rule_context->model, *row);
        if (pattern->context == statement->scope && pattern->first <= statement->when.start &&
            statement->when.start <= pattern->last)
            site = pattern->site;
    }
    return site;
}

static void add(struct rule_context *rule_context, buffer_id id, track_id track,
                const struct bounds *bounds, freed_interval_list freed_intervals, uint64_t gaps)
{
    const struct model *model = rule_context->model;
    struct finding *finding = rule_context_add_for_buffer(rule_context, FINDING_IDLE_GAP, id);
    finding->freed_intervals = freed_intervals;
    finding->caveat = caveat_about_order(rule_context, id);
    if (!finding->caveat && context_is_aggregated(model, bounds->before.context))
        finding->caveat = CAVEAT_AGGREGATED;
    finding->other_site =
        statement_site(model, &bounds->before, access_of(rule_context, id, &bounds->before));
    const site_id next = access_of(rule_context, id, &bounds->after);
    finding->track = track;
    finding->at = bounds->before.when.end;
    rule_context_set_peak_gain(rule_context, finding);
    finding->needs_group = finding->gain == 0;
    bytes_printf(&finding->message,
                 "%s is idle across the peak, from %s to %s of the run, and what it then holds is "
                 "never read.",
                 finding->subject.text, label_progress(model, bounds->before.when.end).text,
                 label_progress(model, bounds->after.when.start).text);
    bytes_printf(&finding->advice, "Free it after %s, and allocate it again before %s.",
                 finding->other_site
                     ? statement_label(model, &bounds->before, finding->other_site).text
                     : "its last access before the peak",
                 bounds->after.context || next ? statement_label(model, &bounds->after, next).text
                                               : "its next access");
    if (gaps > 1)
        bytes_printf(&finding->advice, " That makes %s more allocations, one each time.",
                     number_grouped(gaps).text);
}

static void examine_buffer(struct rule_context *rule_context, const struct dead_gap *first,
                           const struct dead_gap *end)
{
    const struct model *model = rule_context->model;
    const buffer_id id = first->buffer;
    const struct buffer *buffer = model_buffer(model, id);
    /* Gaps are those of single blocks, and say nothing of the others that are live. */
    if (!rule_context_may_lower_peak(rule_context, id) ||
        !rule_context_has_buffer(rule_context, id) || !buffer->reads || buffer->output ||
        buffer->unseen || rule_context->uses[id].several_tracks ||
        lifetime_count_intervals(rule_context->store, id) !=
            store_series(rule_context->store, SERIES_ALLOCATIONS, id, 0).root.count)
        return;
    const position peak = rule_context_peak(rule_context, buffer->space).at;
    const struct dead_gap *gap = first;
    while (gap < end && gap->end <= peak)
        gap++;
    if (gap == end || gap->start >= peak)
        return;

    const track_id track = model_pattern(model, rule_context->uses[id].first)->track;
    struct bounds bounds = bounds_of(rule_context->store, track, gap);
    if (!interval_overlaps(time_between(&bounds), (struct interval){peak, peak + 1}))
        return;
    freed_interval_list freed_intervals = {0};
    const uint64_t gaps =
        list_gaps_like(rule_context->store, track, &bounds, first, end, &freed_intervals);
    if (!is_always_dead(model, &bounds.before, gaps)) {
        vec_free(&freed_intervals);
        return;
    }
    add_last_interval(rule_context->store, track, id, &bounds.before, &freed_intervals);
    struct span_item scope;
    const uint32_t depth = model_context(model, bounds.after.scope)->depth;
    if (!bounds.after.context && depth &&
        visit_at(rule_context->store, track, depth - 1, gap->end, &scope) && scope.folded &&
        scope.when.end == gap->end + 1)
        bounds.after.context = first_user_in(model, id, bounds.after.scope);
    add(rule_context, id, track, &bounds, freed_intervals, gaps);
}

static void examine(struct rule_context *rule_context)
{
    const struct model *model = rule_context->model;
    VEC(struct dead_gap) gaps = {0}; /* of one buffer */
    model_each (const struct dead_gap, gap, &model->dead_gaps) {
        vec_push(&gaps, *gap);
        if (gap_row + 1 < model->dead_gaps.count &&
            model_dead_gap(model, gap_row + 1)->buffer == gap->buffer)
            continue;
        examine_buffer(rule_context, gaps.items, gaps.items + gaps.count);
        gaps.count = 0;
    }
    vec_free(&gaps);
}

const struct rule idle_gap_rule = {.name = "idle-gap", .examine = examine};
