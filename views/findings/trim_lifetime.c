#include "views/findings/trim_lifetime.h"

#include "views/data/aggregated.h"
#include "views/data/counts.h"
#include "views/findings/what_if.h"

/* A long idle time is this share of the buffer's lifetime, and SMALLEST_SHARE of the run. */
#define LONG_IDLE 0.25

static struct statement bound_of(struct store *store, track_id track,
                                 const struct live_interval *live, enum lifetime_end end)
{
    if (end == BEFORE_FIRST_USE)
        return statement_at(store, track, live->first_use, live->when.start);
    return statement_at(store, track, live->last_use,
                        live->freed ? live->when.end : live->when.start);
}

static struct interval idle_time(const struct live_interval *live, const struct statement *bound,
                                 enum lifetime_end end)
{
    return end == BEFORE_FIRST_USE
               ? (struct interval){live->when.start, bound->when.start}
               : (struct interval){bound->when.end, live->when.end + !live->freed};
}

/* Whether a position is in aggregated iterations, where the order of scopes is synthetic. */
static bool is_aggregated_at(struct rule_context *rule_context, const struct lifetime *lifetime,
                             position at)
{
    const process_id process = buffer_process(rule_context->model, lifetime->buffer);
    if (rule_context->aggregation.process != process) {
        stays_free(&rule_context->aggregation.stays);
        rule_context->aggregation = aggregation_open(rule_context->store, process);
        rule_context->last_aggregated = (struct interval){0};
    }
    struct interval interval = rule_context->last_aggregated;
    if (!interval_holds(interval, at) &&
        !aggregation_find(&rule_context->aggregation, at, &interval))
        return false;
    rule_context->last_aggregated = interval;
    return true;
}

/* Whether some other buffer's use begins or ends in an idle time of this one. */
static bool has_other_uses(struct store *store, buffer_id buffer, struct interval idle)
{
    const space_id space = model_buffer(store_model(store), buffer)->space;
    struct series needed = store_series(store, SERIES_SPACE_NEEDED, space, 0);
    return series_count_before(&needed, idle.end) > series_count_before(&needed, idle.start);
}

/* Whether a call runs once in each life of a buffer, and its function has no other caller.
 * Only the compiler's scopes tell that: machine code moves a loop's last statements out of it. */
static bool serves_only(const struct rule_context *rule_context, context_id id, buffer_id buffer)
{
    const struct model *model = rule_context->model;
    const struct context *call = model_context(model, id);
    const struct site *site = model_site(model, call->site);
    return id && site->kind == SITE_FUNCTION && site->facts &&
           index_contexts_of(&rule_context->index, call->site).count == 1 &&
           call->calls <= model_buffer_group(model, model_buffer(model, buffer)->group)->members;
}

/* Moves the bound into a call that goes on with other work, if the peak would else be there. */
static void enter_calls(const struct rule_context *rule_context, track_id track, buffer_id buffer,
                        const struct live_interval *live, enum lifetime_end end,
                        struct statement *bound)
{
    struct store *store = rule_context->store;
    const struct model *model = rule_context->model;
    const struct series footprint =
        store_series(store, SERIES_SPACE_LIVE, model_buffer(model, buffer)->space, 0);
    const position use = end == BEFORE_FIRST_USE ? live->first_use : live->last_use;
    struct span_item visit;
    for (struct statement inner = *bound;
         serves_only(rule_context, inner.context, buffer) &&
         visit_at(store, track, model_context(model, inner.context)->depth, use, &visit);) {
        inner =
            (struct statement){inner.context, (context_id)visit.context, visit.when, visit.weight};
        const struct interval gained =
            end == BEFORE_FIRST_USE ? (struct interval){bound->when.start + 1, inner.when.start}
                                    : (struct interval){inner.when.end + 1, bound->when.end};
        const struct interval idle = idle_time(live, bound, end);
        if (gained.start < gained.end && has_other_uses(store, buffer, gained) &&
            (idle.start >= idle.end ||
             series_highest(&footprint, gained) + live->bytes > series_highest(&footprint, idle)))
            *bound = inner;
    }
}

/* Lists the idle times, and fails unless the same statement bounds them all. */
static bool list_idle_times(struct rule_context *rule_context, track_id track,
                            const struct lifetime *lifetime, enum lifetime_end end,
                            struct statement *statement, freed_interval_list *freed_intervals)
{
    struct store *store = rule_context->store;
    bool found = false;
    bool is_idle = false;
    uint64_t intervals = 0;
    uint64_t largest = 0;
    vec_each (const struct live_interval, live, &lifetime->intervals) {
        /* Uses in aggregated iterations are unknown, so the intervals traced in detail decide. */
        if (lifetime->partly_aggregated && live->bytes <= largest &&
            is_aggregated_at(rule_context, lifetime, live->when.start)) {
            vec_push(freed_intervals, (struct freed_interval){.when = live->when});
            continue;
        }
        largest = MAX(largest, live->bytes);
        intervals = count_add(intervals, live->weight);
        if (live->first_use == UNKNOWN)
            continue;
        struct statement bound = bound_of(store, track, live, end);
        if (lifetime->intervals.count == 1 && live->blocks == 1)
            enter_calls(rule_context, track, lifetime->buffer, live, end, &bound);
        if (!found)
            *statement = bound;
        else if (bound.scope != statement->scope || bound.context != statement->context)
            return false;
        found = true;
        const struct interval idle = idle_time(live, &bound, end);
        if (idle.start < idle.end)
            vec_push(freed_intervals, (struct freed_interval){.when = idle});
        /* With aggregated iterations, moving only past other allocations does not count. */
        if (idle.start < idle.end && !is_idle)
            is_idle = !lifetime->partly_aggregated || has_other_uses(store, lifetime->buffer, idle);
    }
    /* Otherwise the allocation or free would run in iterations that do not need the buffer. */
    const struct model *model = store_model(store);
    return is_idle && (!context_is_loop(model, statement->scope) ||
                       statement_executions(model, statement) <= intervals);
}

/*
 * Live intervals in aggregated iterations are assumed to be freed entirely. If the peak lies in
 * such iterations, that holds only for a fix that also lowers the peak of the first live interval.
 */
static void drop_unproven_intervals(struct rule_context *rule_context,
                                    const struct lifetime *lifetime, struct finding *fix)
{
    struct store *store = rule_context->store;
    const space_id space = model_buffer(store_model(store), lifetime->buffer)->space;
    const struct what_if current = {.store = store, .space = space};
    if (!lifetime->partly_aggregated ||
        !is_aggregated_at(rule_context, lifetime,
                          model_space(store_model(store), space)->peak_at) ||
        what_if_saving_at(store, fix, what_if_peak(&current, lifetime->intervals.items[0].when).at))
        return;
    size_t kept = 0;
    vec_each (const struct freed_interval, freed_interval, &fix->freed_intervals)
        if (!is_aggregated_at(rule_context, lifetime, freed_interval->when.start))
            fix->freed_intervals.items[kept++] = *freed_interval;
    fix->freed_intervals.count = kept;
}

static bool is_long_idle(const struct model *model, const struct lifetime *lifetime,
                         const struct finding *fix)
{
    double idle = 0;
    double lived = 0;
    const struct freed_interval *freed_interval = fix->freed_intervals.items;
    vec_each (const struct live_interval, live, &lifetime->intervals) {
        const bool has_freed_interval = freed_interval <= vec_last(&fix->freed_intervals) &&
                                        freed_interval->when.start <= live->when.end;
        const struct interval gone =
            has_freed_interval ? freed_interval++->when : (struct interval){0};
        /* An interval that is freed entirely is in aggregated iterations. */
        if (gone.start == live->when.start && gone.end == live->when.end)
            continue;
        idle += (double)(gone.end - gone.start);
        lived += (double)(live->when.end - live->when.start);
    }
    return idle >= LONG_IDLE * lived && idle >= SMALLEST_SHARE * (double)model->overview.end;
}

/* The code that runs in the idle times, or more. */
static struct stretch idle_code(const struct rule_context *rule_context,
                                const struct pattern *access, const struct lifetime *lifetime,
                                enum lifetime_end end, const struct statement *statement)
{
    const struct model *model = rule_context->model;
    const struct live_interval *live = lifetime->intervals.items;
    while (live < vec_last(&lifetime->intervals) && live->first_use == UNKNOWN)
        live++;
    const struct statement outer = bound_of(rule_context->store, access->track, live, end);
    struct stretch stretch = {.scope = outer.scope};
    if (!outer.context || context_is_loop(model, outer.scope))
        return stretch;
    *(end == BEFORE_FIRST_USE ? &stretch.last_line : &stretch.first_line) =
        index_line_in(&rule_context->index, outer.scope, outer.context);
    stretch.except[0] = outer.context == statement->context ? outer.context : 0;
    return stretch;
}

struct finding *trim_lifetime_add(struct rule_context *rule_context, enum finding_kind kind,
                                  const struct lifetime *lifetime, enum lifetime_end end,
                                  struct statement *statement)
{
    const struct buffer_use *use = &rule_context->uses[lifetime->buffer];
    const struct pattern *access =
        model_pattern(rule_context->model, end == BEFORE_FIRST_USE ? use->first : use->last);
    if (!use->first || (use->several_tracks && lifetime->intervals.count > 1))
        return NULL;
    struct finding fix = {.buffer = lifetime->buffer};
    if (!list_idle_times(rule_context, access->track, lifetime, end, statement,
                         &fix.freed_intervals)) {
        vec_free(&fix.freed_intervals);
        return NULL;
    }

    const bool is_long = is_long_idle(rule_context->model, lifetime, &fix);
    drop_unproven_intervals(rule_context, lifetime, &fix);

    struct finding *finding = rule_context_add_for_buffer(rule_context, kind, lifetime->buffer);
    finding->freed_intervals = fix.freed_intervals;
    finding->caveat = caveat_about_order(rule_context, lifetime->buffer);
    if (!finding->caveat && lifetime->partly_aggregated)
        finding->caveat = CAVEAT_AGGREGATED;
    finding->minor = finding->minor || rule_context->misses_many_uses;
    finding->other_site = statement_site(rule_context->model, statement, access->site);
    finding->context = access->context;
    finding->track = access->track;
    finding->at = end == BEFORE_FIRST_USE ? access->first : access->last;
    /* A pattern in a folded loop ends with the first iteration, but its buffer is used later. */
    if (end == AFTER_LAST_USE)
        finding->at = MAX(finding->at, vec_last(&lifetime->intervals)->last_use);
    rule_context_set_peak_gain(rule_context, finding);
    if (kind != FINDING_LEAK && !finding->is_repeat)
        finding->idle = idle_code(rule_context, access, lifetime, end, statement);
    const space_id space = model_buffer(rule_context->model, lifetime->buffer)->space;
    const bool gains =
        finding->gain != 0 && !finding->is_repeat &&
        what_if_saving_at(rule_context->store, &fix, rule_context_peak(rule_context, space).at);
    finding->needs_group = kind != FINDING_LEAK && !gains && !is_long;
    return finding;
}
