/*
 * An annotation such as ProfilerStep is believed. Otherwise, of the scopes that recur through most
 * of the busiest thread's run, those with equal numbers of visits vote for that number of steps.
 */
#include "views/data/main_loop.h"

#include "base/alloc.h"
#include "store/activity.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/data/counts.h"
#include "views/data/distribution.h"

enum {
    FEWEST_STEPS = 3,
    MOST_CANDIDATES = 512,
    /* A scope may be visited this often in a step. One that is rarer by more writes output. */
    MOST_VISITS_IN_A_STEP = 4,
    /* Samples would miss some of the visits to a scope that is shorter. */
    FEWEST_SAMPLES_IN_TWO_VISITS = 5,
    /* Of the upper quartile of the steps' lengths to the lower. */
    WIDEST_SPREAD = 3,
    FEWEST_STEPS_CHECKED = 32,
    MOST_STEPS_CHECKED = 1024,
    MOST_ELECTIONS = 16
};

/* Anchors with a name */

/* Zero for a scope that is no step. */
static int credit_of_name(const struct model *model, const struct site *site)
{
    struct step_name step;
    if (!site_names_step(model, site, &step))
        return 0;
    return slice_is(step.stem, "ProfilerStep") ? 3 : step.is_epoch ? 1 : 2;
}

/* The step that takes most time. One that takes little of the run is a part, as an optimizer's. */
static bool *annotated_sites(const struct model *model)
{
    uint64_t *times = NEW_ARRAY(uint64_t, model->sites.count);
    uint64_t *calls = NEW_ARRAY(uint64_t, model->sites.count);
    model_each (const struct context, context, &model->contexts) {
        times[context->site] = count_add(times[context->site], context->time);
        calls[context->site] = count_add(calls[context->site], context->calls);
    }
    site_id best = 0;
    int best_credit = 0;
    for (site_id id = 1; id < model->sites.count; id++) {
        const int credit = calls[id] ? credit_of_name(model, model_site(model, id)) : 0;
        const bool is_plausible =
            credit == 3 ||
            (credit && calls[id] > 1 && times[id] > model_time(model, model->overview.end) / 4);
        if (is_plausible &&
            FIRST_ORDER(COMPARE(credit, best_credit), COMPARE(times[id], times[best])) > 0) {
            best = id;
            best_credit = credit;
        }
    }
    free(times);
    free(calls);
    if (!best)
        return NULL;

    /* A store of format 1 has a site for each number. */
    bool *sites = NEW_ARRAY(bool, model->sites.count);
    struct step_name chosen;
    struct step_name other;
    site_names_step(model, model_site(model, best), &chosen);
    for (site_id id = 1; id < model->sites.count; id++)
        sites[id] = site_names_step(model, model_site(model, id), &other) &&
                    slice_equals(chosen.stem, other.stem);
    return sites;
}

static void anchor_at_sites(const struct model *model, const bool *sites, struct main_loop *loop)
{
    bool *is_inside = NEW_ARRAY(bool, model->contexts.count);
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = model_context(model, id);
        is_inside[id] = is_inside[context->parent] || sites[context->site];
        if (!is_inside[id] || is_inside[context->parent] || !context->calls)
            continue;
        context_set_add(&loop->named, model, id);
        loop->anchor = loop->anchor ? loop->anchor : id;
    }
    free(is_inside);
    loop->is_annotated = credit_of_name(model, model_context_site(model, loop->anchor)) > 0;
}

/* Anchors by their visits */

struct candidate {
    context_id context;
    uint64_t visits;
    uint64_t time;
    struct interval extent;
};

typedef VEC(struct candidate) candidate_list;

void sum_spans(struct store *store, track_id track, struct sums *sums)
{
    for (uint32_t row = 0; row < model_track(store_model(store), track)->depth; row++) {
        const struct series series = store_series(store, SERIES_SPANS, track, row);
        series_sum(&series, WHOLE_TRACE, sums);
    }
}

static track_id busiest_track(const struct model *model, enum track_kind kind)
{
    track_id busiest = 0;
    model_each (const struct track, track, &model->tracks)
        if (track->kind == kind && track->scopes > model_track(model, busiest)->scopes)
            busiest = (track_id)track_row;
    return busiest;
}

uint64_t shortest_sampled_visit(const struct model *model)
{
    const string_id event = model_find_event(model, slice_of(LINE_TIME_EVENT));
    struct sum all = {0};
    model_each (const struct sample_total, total, &model->sample_totals) {
        all.count += total->event == event ? total->count : 0;
        all.amount += total->event == event ? total->weight : 0;
    }
    return all.count ? all.amount / all.count * FEWEST_SAMPLES_IN_TWO_VISITS / 2 : UNKNOWN;
}

static struct interval extent_of(struct store *store, track_id track, context_id context,
                                 bool *wanted)
{
    struct series row = store_series(store, SERIES_SPANS, track,
                                     model_context(store_model(store), context)->depth - 1);
    uint64_t ends[] = {0, row.root.count - 1};
    union item first;
    union item last;
    wanted[context] = true;
    const bool found = series_find_wanted(&row, wanted, true, &ends[0]) &&
                       series_find_wanted(&row, wanted, false, &ends[1]) &&
                       series_get(&row, ends[0], &first) && series_get(&row, ends[1], &last);
    wanted[context] = false;
    return found ? (struct interval){first.when.start, last.when.end} : (struct interval){0};
}

static int compare_times(const void *a, const void *b)
{
    const struct candidate *left = a;
    const struct candidate *right = b;
    return FIRST_ORDER(count_compare_descending(left->time, right->time),
                       COMPARE(left->context, right->context));
}

static int compare_visits(const void *a, const void *b)
{
    const struct candidate *left = a;
    const struct candidate *right = b;
    return FIRST_ORDER(COMPARE(left->visits, right->visits),
                       COMPARE(left->extent.start, right->extent.start),
                       COMPARE(left->context, right->context));
}

static uint64_t length_of(const struct model *model, struct interval interval)
{
    return model_time(model, interval.end - interval.start);
}

/* Output, and the calls of libraries but MPI, follow no step. */
static bool may_be_anchor(const struct model *model, const struct site *site)
{
    const struct slice name = slice_of(model_string(model, site->name));
    struct library_call call;
    return call_is_binding(name) || site->kind == SITE_PARALLEL ||
           (site_is_work(site) && site->kind != SITE_COMMUNICATION && !site->runtime &&
            !scope_is_placeholder(name.data) && !call_named(name, &call));
}

/* The scopes that recur for at least half as long as any does. Returns that longest time. */
static uint64_t list_candidates(struct store *store, track_id track, bool sampled,
                                candidate_list *list)
{
    const struct model *model = store_model(store);
    const uint64_t shortest = sampled ? shortest_sampled_visit(model) : 0;
    struct sums sums = {0};
    sum_spans(store, track, &sums);
    vec_each (const struct sum, sum, &sums.rows) {
        const struct site *site = model_context_site(model, (context_id)sum->context);
        if (sum->count >= FEWEST_STEPS && sum->count != UNKNOWN && site->caller == sampled &&
            sum->amount / sum->count >= shortest && may_be_anchor(model, site))
            vec_push(list,
                     (struct candidate){(context_id)sum->context, sum->count, sum->amount, {0}});
    }
    sums_free(&sums);
    vec_sort(list, compare_times);
    list->count = MIN(list->count, (size_t)MOST_CANDIDATES);

    bool *wanted = NEW_ARRAY(bool, model->contexts.count);
    uint64_t longest = 0;
    vec_each (struct candidate, candidate, list) {
        candidate->extent = extent_of(store, track, candidate->context, wanted);
        longest = MAX(longest, length_of(model, candidate->extent));
    }
    free(wanted);
    size_t kept = 0;
    vec_each (const struct candidate, candidate, list)
        if (length_of(model, candidate->extent) >= longest / 2)
            list->items[kept++] = *candidate;
    list->count = kept;
    vec_sort(list, compare_visits);
    return longest;
}

struct tally {
    size_t votes;
    uint64_t time;
};

/* Counts the candidates from `first` to `end` that lie in no other of them. */
static struct tally tally_of(const struct model *model, const struct candidate *first,
                             const struct candidate *end)
{
    struct tally tally = {0};
    for (const struct candidate *one = first; one < end; one++) {
        const struct candidate *other = first;
        while (other < end &&
               (other == one || !model_is_within(model, one->context, other->context)))
            other++;
        tally.votes += other == end;
        tally.time += other == end && one->time != UNKNOWN ? one->time : 0;
    }
    return tally;
}

/* The fewest visits of scopes that together fill half of `length`, or else the commonest. */
static uint64_t elect(const struct model *model, const candidate_list *list, uint64_t length)
{
    uint64_t elected = 0;
    size_t most_votes = 0;
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        const uint64_t visits = list->items[first].visits;
        while (end < list->count && list->items[end].visits == visits)
            end++;
        const struct tally tally = tally_of(model, list->items + first, list->items + end);

        if (tally.time >= length / 2)
            return visits;
        if (tally.votes > most_votes && visits <= MOST_STEPS) {
            most_votes = tally.votes;
            elected = visits;
        }
    }
    return elected;
}

/*
 * To samples, consecutive visits to a function look like one. So they elect the longest scope
 * beside which another has about as many visits.
 */
static uint64_t elect_sampled(const struct model *model, const candidate_list *list)
{
    struct candidate best = {0};
    vec_each (const struct candidate, one, list)
        vec_each (const struct candidate, other, list)
            if (one->time > best.time &&
                MAX(one->visits, other->visits) - MIN(one->visits, other->visits) <=
                    one->visits / 8 &&
                !model_is_within(model, one->context, other->context) &&
                !model_is_within(model, other->context, one->context))
                best = *one;
    return best.visits;
}

/* How long the loop runs before its anchor, if that is longer than it runs after it. */
static uint64_t lead_in_of(const candidate_list *list, const struct candidate *anchor)
{
    struct interval loop = anchor->extent;
    vec_each (const struct candidate, candidate, list)
        if (candidate->visits % anchor->visits == 0)
            loop = (struct interval){MIN(loop.start, candidate->extent.start),
                                     MAX(loop.end, candidate->extent.end)};
    const uint64_t before = anchor->extent.start - loop.start;
    return before > loop.end - anchor->extent.end ? before : 0;
}

/* Whether most visits come at about equal intervals, and not in bursts. */
static bool is_regular(struct store *store, track_id track, context_id anchor)
{
    struct context_set only = {0};
    context_set_add(&only, store_model(store), anchor);
    struct scan scan = scan_of_owner(store, SERIES_SPANS, track);
    scan.contexts = &only;
    struct distribution lengths = {0};
    for (position before = UNKNOWN; lengths.count < MOST_STEPS_CHECKED && scan_next(&scan);
         before = scan.item.when.start)
        if (before != UNKNOWN && !scan.item.span.flags)
            distribution_add(&lengths, scan.item.when.start - before);
    distribution_finish(&lengths);
    const bool regular = lengths.count < FEWEST_STEPS_CHECKED ||
                         distribution_percentile(&lengths, 75) / WIDEST_SPREAD <=
                             distribution_percentile(&lengths, 25);
    distribution_free(&lengths);
    context_set_free(&only);
    return regular;
}

/* The earliest of the candidates with the elected number of visits, or a small part of it. */
static const struct candidate *anchor_among(const candidate_list *list, uint64_t elected,
                                            bool takes_part)
{
    vec_each (const struct candidate, candidate, list)
        if (elected && elected % candidate->visits == 0 &&
            elected / candidate->visits <= (takes_part ? MOST_VISITS_IN_A_STEP : 1))
            return candidate;
    return NULL;
}

static void anchor_by_visits(struct store *store, enum track_kind kind, bool sampled,
                             struct main_loop *loop)
{
    const struct model *model = store_model(store);
    const track_id track = busiest_track(model, kind);
    candidate_list list = {0};
    const uint64_t length = list_candidates(store, track, sampled, &list);
    for (int round = 0; round < MOST_ELECTIONS && !loop->anchor; round++) {
        const uint64_t elected =
            sampled ? elect_sampled(model, &list) : elect(model, &list, length);
        /* A kernel with fewer visits is rather one that alternates with another. */
        const struct candidate *anchor =
            anchor_among(&list, elected, !sampled && kind == TRACK_THREAD);
        if (!anchor)
            break;
        loop->visits = anchor->visits;
        /* A loop that the trace has, or that calls MPI, may vary as it likes. */
        const struct slice name =
            slice_of(model_string(model, model_context_site(model, anchor->context)->name));
        if (model_context_site(model, main_loop_holder(model, anchor->context))->kind ==
                SITE_LOOP ||
            call_is_binding(name) || is_regular(store, track, anchor->context)) {
            loop->anchor = anchor->context;
            loop->lead_in = lead_in_of(&list, anchor);
        }
        size_t kept = 0;
        vec_each (const struct candidate, candidate, &list) {
            if (candidate->visits != loop->visits)
                list.items[kept++] = *candidate;
            else if (loop->anchor)
                vec_push(&loop->peers, candidate->context);
        }
        list.count = kept;
    }
    vec_free(&list);
}

struct main_loop main_loop_find(struct store *store, const bool *sites)
{
    const struct model *model = store_model(store);
    struct main_loop loop = {0};
    if (!trace_has_clock(model) || trace_has_first_visits_only(model) || trace_is_static(model))
        return loop;
    bool *annotated = sites ? NULL : annotated_sites(model);
    if (sites || annotated) {
        anchor_at_sites(model, sites ? sites : annotated, &loop);
    } else {
        anchor_by_visits(store, TRACK_THREAD, false, &loop);
        if (!loop.anchor)
            anchor_by_visits(store, TRACK_THREAD, true, &loop);
        /* Without ranges, a GPU's host shows only calls of the runtime, but the kernels recur. */
        if (!loop.anchor)
            anchor_by_visits(store, TRACK_STREAM, false, &loop);
    }
    free(annotated);
    loop.is_estimate = model_context_site(model, loop.anchor)->caller;
    return loop;
}

void main_loop_free(struct main_loop *loop)
{
    context_set_free(&loop->named);
    vec_free(&loop->peers);
}

uint64_t main_loop_fit(const struct main_loop *loop, const struct model *model,
                       const struct sum *sum)
{
    if (loop->named.has)
        return loop->named.has[sum->context] ? sum->count : 0;
    /* Ranks may reach the loop by other callers, or lack a neighbour, or have been killed. */
    const size_t count = loop->peers.count;
    const site_id site = model_context(model, sum->context)->site;
    for (size_t at = 0; at < count && sum->count == loop->visits; at++)
        if (model_context(model, loop->peers.items[at])->site == site)
            return 2 * (count - at) + (loop->peers.items[at] == sum->context);
    return sum->context == loop->anchor &&
           (trace_is_cut(model) ||
            (sum->count + 1 >= loop->visits && sum->count <= loop->visits + 1));
}

context_id main_loop_holder(const struct model *model, context_id anchor)
{
    context_id holder = anchor;
    while (holder && model_context(model, holder)->calls > model_context(model, anchor)->calls / 2)
        holder = model_context(model, holder)->parent;
    return holder;
}
