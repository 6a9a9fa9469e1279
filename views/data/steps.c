#include "views/data/steps.h"

#include "base/alloc.h"
#include "base/number.h"
#include "store/activity.h"
#include "store/args.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/data/counts.h"
#include "views/data/main_loop.h"

enum {
    LONGEST_LAST_STEP = 1 << 18 /* in scopes */
};

/* A step of one rank. */
struct own_step {
    struct interval when;
    uint64_t number;
    uint64_t count;
    bool is_exact;
    bool is_estimate; /* one of its ends is inferred */
    uint64_t waiting;
};

struct member {
    uint64_t rank; /* or a number of the process that no rank has */
    track_id track;
};

struct finder {
    struct store *store;
    const struct model *model;
    struct main_loop loop;
    struct context_set waits; /* the calls and kernels that communicate with other ranks */
    struct main_steps steps;
    struct intern row_keys;

    /* Of the rank at hand. */
    const struct member *first;
    const struct member *end;
    track_id thread;
    context_id anchor;
    VEC(struct own_step) own;
};

static uint64_t rank_key(const struct model *model, track_id track)
{
    const process_id process = model_track(model, track)->process;
    const uint64_t rank = model_process(model, process)->rank;
    return rank == UNKNOWN ? map_key(1, process) : rank;
}

bool tracks_share_rank(const struct model *model, track_id one, track_id other)
{
    return rank_key(model, one) == rank_key(model, other);
}

static track_id thread_of(const struct model *model, track_id track)
{
    return model_track(model, track)->lane_of ? model_track(model, track)->lane_of : track;
}

static void find_waits(struct finder *finder)
{
    const struct model *model = finder->model;
    struct context_activity *activities = context_activities_of(model);
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context_activity *own = &activities[id];
        const struct site *site = model_context_site(model, id);
        const struct slice name = slice_of(model_string(model, site->name));
        if (own->call == id &&
            (own->activity == ACTIVITY_COMMUNICATION || own->activity == ACTIVITY_SYNC) &&
            (site->kind == SITE_KERNEL || call_is_binding(name)) &&
            !slice_starts_with(name, "__kmp"))
            context_set_add(&finder->waits, model, id);
    }
    free(activities);
}

static bool choose_anchor(struct finder *finder)
{
    const bool is_kernel =
        model_context_site(finder->model, finder->loop.anchor)->kind == SITE_KERNEL;
    uint64_t best = 0;
    for (const struct member *member = finder->first; member < finder->end; member++) {
        struct sums sums = {0};
        if ((model_track(finder->model, member->track)->kind == TRACK_STREAM) == is_kernel)
            sum_spans(finder->store, member->track, &sums);
        vec_each (const struct sum, sum, &sums.rows) {
            const uint64_t fit = main_loop_fit(&finder->loop, finder->model, sum);
            if (fit > best) {
                best = fit;
                finder->thread = thread_of(finder->model, member->track);
                finder->anchor = (context_id)sum->context;
            }
        }
        sums_free(&sums);
    }
    return best > 0;
}

static uint64_t stated_number(const struct finder *finder, const struct span_item *span)
{
    struct step_name name = {.number = UNKNOWN};
    if (finder->loop.is_annotated &&
        !number_parse_unsigned(
            args_find(store_args(finder->store, span->args), STEP_ARGUMENT).value, &name.number))
        site_names_step(finder->model, model_context_site(finder->model, (context_id)span->context),
                        &name);
    return name.number;
}

static int compare_own(const void *a, const void *b)
{
    return COMPARE(((const struct own_step *)a)->when.start,
                   ((const struct own_step *)b)->when.start);
}

static void list_visits(struct finder *finder)
{
    struct context_set only = {0};
    context_set_add(&only, finder->model, finder->anchor);
    finder->own.count = 0;
    for (const struct member *member = finder->first; member < finder->end; member++) {
        struct scan scan = scan_of_owner(finder->store, SERIES_SPANS, member->track);
        scan.contexts = finder->loop.named.has ? &finder->loop.named : &only;
        while (thread_of(finder->model, member->track) == finder->thread && scan_next(&scan)) {
            const struct span_item *span = &scan.item.span;
            const uint64_t count = span->flags & SPAN_CONTINUED ? 0 : span->weight;
            if (finder->own.count == MOST_STEPS) {
                struct own_step *last = vec_last(&finder->own);
                last->when.end = MAX(last->when.end, span->when.end);
                last->count = count_add(last->count, count);
                last->is_exact = false;
            } else if (count) {
                vec_push(&finder->own,
                         (struct own_step){span->when, stated_number(finder, span), count,
                                           .is_exact = count == 1 && !span->flags});
            }
        }
    }
    context_set_free(&only);
    vec_sort(&finder->own, compare_own);
}

/* The last step goes on while the scopes of its loop recur. */
static position end_of_last_step(const struct finder *finder, context_id holder)
{
    const struct model *model = finder->model;
    const struct interval last = vec_last(&finder->own)->when;
    struct series row = store_series(finder->store, SERIES_SPANS, finder->thread,
                                     model_context(model, holder)->depth);
    struct sums earlier = {0};
    series_sum(&row, (struct interval){finder->own.items[0].when.start, last.end}, &earlier);
    position end = last.end;
    const uint64_t first = series_first_from(&row, end);
    union item item;
    for (uint64_t at = first; at < first + LONGEST_LAST_STEP && series_get(&row, at, &item); at++) {
        if (map_get(&earlier.row_of_context, item.span.context))
            end = MAX(end, item.when.end);
        else if (!model_context_site(model, (context_id)item.span.context)->caller)
            break;
    }
    sums_free(&earlier);

    /* A function that samples see recur may hold what follows the loop, such as MPI_Finalize. */
    struct scan scan = scan_of_owner(finder->store, SERIES_SPANS, finder->thread);
    scan.starts = (struct interval){last.end, end};
    scan.least_length = (last.end - finder->own.items[0].when.start) / finder->own.count;
    while (scan_next(&scan))
        if (model_context(model, (context_id)scan.item.span.context)->first >= last.start)
            end = MIN(end, scan.item.when.start);
    return end;
}

/* Makes each visit last until the next, or until the scope around the loop ends. */
static void extend_visits(struct finder *finder)
{
    const struct model *model = finder->model;
    const context_id holder = main_loop_holder(model, finder->anchor);
    const struct site *site = model_context_site(model, holder);
    struct series holders = store_series(finder->store, SERIES_SPANS, finder->thread,
                                         model_context(model, holder)->depth - 1);
    const position last_end =
        site->kind == SITE_LOOP ? model->overview.end : end_of_last_step(finder, holder);
    vec_each (struct own_step, step, &finder->own) {
        const bool is_last = step == vec_last(&finder->own);
        position end = is_last ? last_end : step[1].when.start;
        union item around;
        if (!site->caller &&
            series_get(&holders, series_first_from(&holders, step->when.start), &around) &&
            around.span.context == holder && around.when.start <= step->when.start &&
            !around.span.flags)
            end = MIN(end, around.when.end);
        step->when.end = MAX(end, step->when.start);
        step->is_estimate = is_last && site->kind != SITE_LOOP;
        step->is_exact = step->is_exact && (is_last || step[1].is_exact);
    }
}

/* The reverse, for an anchor that ends its step. */
static void extend_visits_backward(struct finder *finder)
{
    struct own_step *steps = finder->own.items;
    for (size_t at = finder->own.count - 1; at > 0; at--) {
        steps[at].when.start = MIN(steps[at - 1].when.end, steps[at].when.end);
        steps[at].is_exact = steps[at].is_exact && steps[at - 1].is_exact;
    }
    steps[0].when.start -= MIN(steps[0].when.start, finder->loop.lead_in);
    steps[0].is_estimate = true;
}

/* Numbers the steps, and joins those that are known only together. */
static void number_steps(struct finder *finder)
{
    size_t kept = 0;
    uint64_t next = 1;
    vec_each (struct own_step, step, &finder->own) {
        struct own_step *before = kept ? &finder->own.items[kept - 1] : NULL;
        step->number = step->number == UNKNOWN ? next : step->number;
        next = count_add(step->number, step->count);
        if (before && !before->is_exact && !step->is_exact) {
            before->when.end = step->when.end;
            before->count = count_add(before->count, step->count);
        } else {
            finder->own.items[kept++] = *step;
        }
    }
    finder->own.count = kept;
}

/* The rank waits as long as that of its tracks does which communicates most. */
static void measure_waiting(struct finder *finder, track_id track)
{
    const struct own_step *steps = finder->own.items;
    const size_t count = finder->own.count;
    uint64_t *waiting = NEW_ARRAY(uint64_t, count);
    struct scan scan = scan_of_owner(finder->store, SERIES_SPANS, track);
    scan.contexts = &finder->waits;
    while (scan_next(&scan)) {
        const struct interval call = scan.item.when;
        size_t at;
        BISECT(at, 0, count, steps[at].when.end <= call.start);
        for (; at < count && steps[at].when.start < call.end; at++)
            waiting[at] += count_subtract(MIN(call.end, steps[at].when.end),
                                          MAX(call.start, steps[at].when.start));
    }
    for (size_t at = 0; at < count; at++)
        finder->own.items[at].waiting = MAX(steps[at].waiting, waiting[at]);
    free(waiting);
}

static void add_to_row(const struct finder *finder, const struct own_step *step,
                       struct main_step *row)
{
    const struct model *model = finder->model;
    const uint64_t length = model_time(model, step->when.end) - model_time(model, step->when.start);
    const uint64_t work = count_subtract(length, model_time(model, step->waiting));
    /* A rank that is late delays the others' next step. By the last to arrive, only one is long. */
    const bool follows_latest = !finder->loop.is_annotated && trace_has_common_clock(model);
    if (!row->ranks || (step->when.start > row->when.start) == follows_latest)
        row->when.start = step->when.start;
    if (step->when.end >= row->when.end) {
        row->when.end = step->when.end;
        row->last = finder->thread;
    }
    const uint64_t together = model_time(model, row->when.end) - model_time(model, row->when.start);
    row->duration = step->count == UNKNOWN ? UNKNOWN
                    : follows_latest       ? together / step->count
                                           : MAX(row->duration, length / step->count);
    if (!row->ranks++ || work > row->most_work) {
        row->slowest = finder->thread;
        row->slowest_when = step->when;
        row->most_work = work;
    }
    row->all_work += work;
    row->is_compared = step->is_exact;
    row->is_estimate = step->is_estimate || !step->is_exact || finder->loop.is_estimate;
}

static void add_rank(struct finder *finder, bool has_others)
{
    if (!choose_anchor(finder))
        return;
    list_visits(finder);
    if (!finder->own.count)
        return;
    if (finder->loop.lead_in)
        extend_visits_backward(finder);
    else if (!finder->loop.is_annotated)
        extend_visits(finder);
    number_steps(finder);
    for (const struct member *member = finder->first; has_others && member < finder->end; member++)
        if (member->track == finder->thread ||
            model_track(finder->model, member->track)->kind == TRACK_STREAM)
            measure_waiting(finder, member->track);

    /* Numbers may start again with each epoch. */
    struct map seen = {0};
    const bool is_first = finder->steps.ranks++ == 0;
    vec_each (const struct own_step, step, &finder->own) {
        const uint64_t round = map_get(&seen, step->number);
        map_set(&seen, step->number, round + 1);
        const struct slice key = INTERN_WORDS(step->number, round, step->count, step->is_exact);
        const uint32_t id = is_first || finder->loop.is_annotated
                                ? intern_add(&finder->row_keys, key)
                                : intern_find(&finder->row_keys, key);
        if (id > finder->steps.rows.count)
            vec_push(&finder->steps.rows,
                     (struct main_step){.number = step->number, .count = step->count});
        if (id)
            add_to_row(finder, step, &finder->steps.rows.items[id - 1]);
    }
    map_free(&seen);
}

static int compare_members(const void *a, const void *b)
{
    const struct member *left = a;
    const struct member *right = b;
    return FIRST_ORDER(COMPARE(left->rank, right->rank), COMPARE(left->track, right->track));
}

static void add_ranks(struct finder *finder, const struct query *query)
{
    VEC(struct member) members = {0};
    model_each (const struct track, track, &finder->model->tracks)
        if (track->depth)
            vec_push(&members, (struct member){rank_key(finder->model, (track_id)track_row),
                                               (track_id)track_row});
    vec_sort(&members, compare_members);
    const bool has_others = members.count && members.items[0].rank != vec_last(&members)->rank;
    if (has_others)
        find_waits(finder);
    for (size_t first = 0, end = 0; first < members.count; first = end) {
        bool is_chosen = false;
        for (; end < members.count && members.items[end].rank == members.items[first].rank; end++)
            is_chosen = is_chosen || query_has_track(query, members.items[end].track);
        finder->first = members.items + first;
        finder->end = members.items + end;
        store_set_progress(finder->store, "Finding the steps", first, members.count);
        if (is_chosen)
            add_rank(finder, has_others);
    }
    store_set_progress(finder->store, NULL, 0, 0);
    vec_free(&members);
}

static int compare_rows(const void *a, const void *b)
{
    const struct main_step *left = a;
    const struct main_step *right = b;
    return FIRST_ORDER(COMPARE(left->when.start, right->when.start),
                       COMPARE(left->number, right->number));
}

struct main_steps steps_find(struct store *store, const struct query *query)
{
    struct finder finder = {.store = store,
                            .model = store_model(store),
                            .loop = main_loop_find(store, query->scope_sites)};
    if (finder.loop.anchor)
        add_ranks(&finder, query);
    struct main_steps steps = finder.steps;
    steps.anchor = finder.loop.anchor;
    steps.is_annotated = finder.loop.is_annotated;
    steps.is_estimate = finder.loop.is_estimate;
    size_t kept = 0;
    vec_each (struct main_step, row, &steps.rows) {
        row->is_compared = row->is_compared && row->ranks == steps.ranks;
        if (interval_holds(query->range, row->when.start))
            steps.rows.items[kept++] = *row;
    }
    steps.rows.count = kept;
    vec_sort(&steps.rows, compare_rows);
    main_loop_free(&finder.loop);
    context_set_free(&finder.waits);
    intern_free(&finder.row_keys);
    vec_free(&finder.own);
    return steps;
}

uint64_t step_peak(struct store *store, const bool *processes, const struct main_step *step)
{
    uint64_t peak = UNKNOWN;
    model_each (const struct space, space, &store_model(store)->spaces) {
        if (step->count != 1 || space->peak == UNKNOWN || !processes[space->process] ||
            (peak != UNKNOWN && space->peak <= peak))
            continue;
        struct series live = store_series(store, SERIES_SPACE_LIVE, (space_id)space_row, 0);
        struct level_item level;
        if (series_level_at(&live, step->when.start, &level) && level.is_stale)
            return UNKNOWN;
        const uint64_t highest = series_highest(&live, step->when);
        peak = peak == UNKNOWN ? highest : MAX(peak, highest);
    }
    return peak;
}
