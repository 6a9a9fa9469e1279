#include "views/reports/profile.h"

#include <math.h>

#include "base/alloc.h"
#include "store/activity.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/data/branches.h"
#include "views/data/counts.h"
#include "views/data/rankings.h"
#include "views/data/true_time.h"

struct profiler {
    struct store *store;
    const struct model *model;
    const struct query *query;
    string_id event;
    bool *outermost;          /* by context: no context above it has the same site */
    struct profile_row *rows; /* by site, or with `by_context` by context */
    bool by_context;
    struct true_time true_time;
};

bool site_is_asleep(const struct model *model, const struct site *site)
{
    if (!trace_samples_time(model) && !trace_times_only_waits(model))
        return false;
    const struct slice name = slice_of(model_string(model, site->name));
    struct library_call call;
    return site->caller
               ? slice_is(name, OFF_PROCESSOR_SCOPE)
               : site->runtime && call_named(name, &call) && call.activity == ACTIVITY_IDLE;
}

string_id profile_commonest_event(const struct model *model)
{
    if (rankings_answer(model, &QUERY_EVERYTHING))
        return model->overview.rankings.commonest_event;
    struct map counts = {0};
    string_id commonest = 0;
    model_each (const struct sample_total, total, &model->sample_totals) {
        if (event_is_line_time(model, total->event))
            continue;
        map_set(&counts, total->event, count_add(map_get(&counts, total->event), total->count));
        if (map_get(&counts, total->event) > map_get(&counts, commonest))
            commonest = total->event;
    }
    map_free(&counts);
    return commonest;
}

static bool *find_outermost(const struct model *model)
{
    bool *outermost = NEW_ARRAY(bool, model->contexts.count);
    for (context_id id = 1; id < model->contexts.count; id++) {
        context_id above = model_context(model, id)->parent;
        while (above && model_context(model, above)->site != model_context(model, id)->site)
            above = model_context(model, above)->parent;
        outermost[id] = above == 0;
    }
    return outermost;
}

/* Of scopes, this leaves out the map to the rows: the contexts have the same times. */
static void sum_from_tables(const struct profiler *profiler, struct sums *sums)
{
    const struct model *model = profiler->model;
    model_each (const struct sample_total, total, &model->sample_totals)
        if (total->event == profiler->event)
            sums_add(sums, (struct sum){total->context, total->count, total->weight, UNKNOWN});
    for (context_id id = 1; !profiler->event && id < model->contexts.count; id++) {
        const struct context *context = model_context(model, id);
        if (context->calls)
            vec_push(&sums->rows,
                     (struct sum){id, context->calls, context->time, context->iterations});
    }
}

static void sum_track(const struct profiler *profiler, track_id track, struct sums *sums)
{
    const bool sampled = profiler->event != 0;
    const bool is_corrected = !sampled && profiler->true_time.is_estimated;
    const uint32_t rows = sampled ? 1 : model_track(profiler->model, track)->depth;
    struct sums own = {0};
    for (uint32_t row = 0; row < rows; row++) {
        const struct series series =
            store_series(profiler->store, sampled ? SERIES_SAMPLES : SERIES_SPANS, track,
                         sampled ? profiler->event : row);
        series_sum(&series, profiler->query->range, is_corrected ? &own : sums);
    }
    if (is_corrected)
        true_time_correct(&profiler->true_time, profiler->store, track, profiler->query->range,
                          &own);
    vec_each (const struct sum, sum, &own.rows)
        sums_add(sums, *sum);
    sums_free(&own);
}

static bool can_use_tables(const struct profiler *profiler)
{
    return !profiler->query->tracks && !query_is_ranged(profiler->query) &&
           !profiler->true_time.is_estimated;
}

/* A parallel region's length is exact, but not its self time. */
static bool is_estimate(const struct profiler *profiler, const struct site *site)
{
    return trace_estimates_calls(profiler->model) || profiler->true_time.is_estimated ||
           (trace_samples_time(profiler->model) &&
            (site->caller || site->kind == SITE_STATEMENT ||
             (site->kind == SITE_PARALLEL && !trace_has_accesses(profiler->model))));
}

static struct profile_row *row_of(const struct profiler *profiler, uint64_t context)
{
    return &profiler->rows[profiler->by_context ? context
                                                : model_context(profiler->model, context)->site];
}

/* The nearest context above this one whose time is known, or the root. */
static context_id timed_ancestor(const struct model *model, const struct sums *sums,
                                 uint64_t context)
{
    context_id above = model_context(model, context)->parent;
    for (; above; above = model_context(model, above)->parent) {
        const uint64_t row = map_get(&sums->row_of_context, above);
        const struct context *whole = model_context(model, above);
        if (sums->row_of_context.count ? row && sums->rows.items[row - 1].amount != UNKNOWN
                                       : whole->calls && whole->time != UNKNOWN)
            break;
    }
    return above;
}

static void add_scopes(const struct profiler *profiler, const struct sums *sums)
{
    const struct model *model = profiler->model;
    vec_each (const struct sum, sum, &sums->rows) {
        struct profile_row *row = row_of(profiler, sum->context);
        const uint64_t timed = sum->amount == UNKNOWN ? 0 : sum->amount;
        row->calls = count_add(row->calls, sum->count);
        row->iterations = count_add(row->iterations, sum->iterations);
        row->self = count_add(row->self, sum->amount);
        row->timed_self = count_add(row->timed_self, timed);
        if (profiler->by_context || profiler->outermost[sum->context]) {
            row->inclusive = count_add(row->inclusive, sum->amount);
            row->timed_inclusive = count_add(row->timed_inclusive, timed);
        }
    }
    vec_each (const struct sum, sum, &sums->rows) {
        struct profile_row *parent = row_of(profiler, model_context(model, sum->context)->parent);
        parent->self = count_subtract(parent->self, sum->amount);
        if (sum->amount != UNKNOWN) {
            struct profile_row *above = row_of(profiler, timed_ancestor(model, sums, sum->context));
            above->timed_self = count_subtract(above->timed_self, sum->amount);
        }
    }
}

static void add_samples(const struct profiler *profiler, const struct sums *sums)
{
    vec_each (const struct sum, sum, &sums->rows) {
        const struct context *context = model_context(profiler->model, sum->context);
        const bool is_lifted = !profiler->query->by_statement && context->parent &&
                               model_site(profiler->model, context->site)->kind == SITE_STATEMENT;
        const uint64_t innermost = is_lifted ? context->parent : sum->context;
        struct profile_row *leaf = row_of(profiler, innermost);
        leaf->samples = count_add(leaf->samples, sum->count);
        leaf->self = leaf->timed_self = count_add(leaf->self, sum->amount);
        for (uint64_t at = innermost; at; at = model_context(profiler->model, at)->parent) {
            struct profile_row *row = row_of(profiler, at);
            if (!profiler->by_context && !profiler->outermost[at])
                continue;
            row->inclusive = row->timed_inclusive = count_add(row->inclusive, sum->amount);
            row->inclusive_samples = count_add(row->inclusive_samples, sum->count);
        }
    }
}

/* Consumes `sums`. */
static void add_sums(const struct profiler *profiler, struct sums *sums)
{
    if (profiler->event)
        add_samples(profiler, sums);
    else
        add_scopes(profiler, sums);
    sums_free(sums);
}

struct ranked_track {
    uint64_t rank;
    track_id track;
};

typedef VEC(struct ranked_track) ranked_tracks;

static int compare_ranked(const void *a, const void *b)
{
    return COMPARE(((const struct ranked_track *)a)->rank, ((const struct ranked_track *)b)->rank);
}

static ranked_tracks chosen_tracks(const struct model *model, const struct query *query)
{
    ranked_tracks tracks = {0};
    for (track_id id = 1; id < model->tracks.count; id++) {
        const struct track *track = model_track(model, id);
        if (track->events && query_has_track(query, id))
            vec_push(&tracks,
                     (struct ranked_track){model_process(model, track->process)->rank, id});
    }
    vec_sort(&tracks, compare_ranked);
    return tracks;
}

/* `before` has each site's inclusive value from before this rank was added. */
static void note_rank(const struct profiler *profiler, uint64_t rank, bool first, uint64_t *before)
{
    for (site_id site = 1; site < profiler->model->sites.count; site++) {
        struct profile_row *row = &profiler->rows[site];
        const uint64_t own = count_subtract(row->inclusive, before[site]);
        before[site] = row->inclusive;
        row->least = first ? own : MIN(row->least, own);
        if (first || own > row->most) {
            row->most = own;
            row->slowest_rank = rank;
        }
    }
}

/* Returns the number of ranks. */
static size_t add_tracks(const struct profiler *profiler, const ranked_tracks *tracks)
{
    uint64_t *before = NEW_ARRAY(uint64_t, profiler->model->sites.count);
    struct sums sums = {0};
    size_t ranks = 0;
    for (size_t at = 0; at < tracks->count; at++) {
        const uint64_t rank = tracks->items[at].rank;
        sum_track(profiler, tracks->items[at].track, &sums);
        if (at + 1 < tracks->count && tracks->items[at + 1].rank == rank)
            continue;
        add_sums(profiler, &sums);
        if (rank != UNKNOWN)
            note_rank(profiler, rank, ranks++ == 0, before);
    }
    for (site_id site = 1; ranks && site < profiler->model->sites.count; site++)
        profiler->rows[site].mean =
            before[site] == UNKNOWN ? UNKNOWN : (before[site] + ranks / 2) / ranks;
    free(before);
    return ranks;
}

static int compare_inclusive(const void *a, const void *b)
{
    const struct profile_row *left = a;
    const struct profile_row *right = b;
    return FIRST_ORDER(COMPARE(left->ranks_last, right->ranks_last),
                       count_compare_descending(left->inclusive, right->inclusive),
                       COMPARE(left->site, right->site));
}

static int compare_self(const void *a, const void *b)
{
    const struct profile_row *left = a;
    const struct profile_row *right = b;
    return FIRST_ORDER(COMPARE(left->ranks_last, right->ranks_last),
                       count_compare_descending(left->timed_self, right->timed_self),
                       COMPARE(left->site, right->site));
}

void profile_sort_by_self(struct profile *profile)
{
    vec_sort(&profile->rows, compare_self);
}

/* By site, where the source has them beside its samples. */
static struct map find_stated_calls(const struct profiler *profiler)
{
    struct profiler of_calls = *profiler;
    of_calls.event = model_find_event(profiler->model, slice_of(CALLS_EVENT));
    struct sums sums = {0};
    for (track_id track = 1; of_calls.event && track < profiler->model->tracks.count; track++)
        if (query_has_track(profiler->query, track))
            sum_track(&of_calls, track, &sums);
    struct map calls = {0};
    vec_each (const struct sum, sum, &sums.rows) {
        const site_id site = model_context(profiler->model, sum->context)->site;
        map_set(&calls, site, count_add(map_get(&calls, site), sum->amount));
    }
    sums_free(&sums);
    return calls;
}

/* Leaves a row zeroed if its site has no part in the profile. */
static void finish_rows(const struct profiler *profiler, struct profile *profile)
{
    struct map stated_calls = find_stated_calls(profiler);
    double *shares = branch_shares(profiler->model);
    profile->has_shares = shares != NULL;
    for (site_id id = 1; id < profiler->model->sites.count; id++) {
        const struct site *site = model_site(profiler->model, id);
        struct profile_row row = profiler->rows[id];
        profiler->rows[id] = (struct profile_row){0};
        if ((!row.calls && !row.inclusive_samples) ||
            (site->kind == SITE_ASYNC && !profiler->query->all))
            continue;
        row.site = id;
        row.share = shares ? shares[id] : NAN;
        row.is_estimate = is_estimate(profiler, site);
        row.ranks_last = !site_is_work(site) || site_is_asleep(profiler->model, site);
        if (profiler->event)
            row.calls = row.iterations = UNKNOWN;
        else
            row.samples = row.inclusive_samples = UNKNOWN;
        if (profiler->event && trace_counts_calls(profiler->model))
            row.calls = row.self;
        if (map_get(&stated_calls, id))
            row.calls = map_get(&stated_calls, id);
        if (site->caller)
            row.calls = UNKNOWN;
        if (!profile->ranks || row.inclusive == UNKNOWN)
            row.least = row.mean = row.most = row.slowest_rank = UNKNOWN;
        profiler->rows[id] = row;
    }
    free(shares);
    map_free(&stated_calls);
    profile->rows.items = profiler->rows;
    profile->rows.items[0] = (struct profile_row){0};
    profile->rows.count = profile->rows.capacity = profiler->model->sites.count;
}

string_id profile_event(const struct model *model, const struct query *query)
{
    return query->event || model->overview.scopes ? query->event : profile_commonest_event(model);
}

struct profile_row *profile_by_context(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    const struct profiler profiler = {
        .store = store,
        .model = model,
        .query = query,
        .event = profile_event(model, query),
        .rows = NEW_ARRAY(struct profile_row, model->contexts.count),
        .by_context = true,
        .true_time = true_time_of(model),
    };
    struct sums sums = {0};
    if (can_use_tables(&profiler)) {
        sum_from_tables(&profiler, &sums);
    } else {
        for (track_id track = 1; track < model->tracks.count; track++)
            if (query_has_track(query, track))
                sum_track(&profiler, track, &sums);
    }
    add_sums(&profiler, &sums);
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct site *site = model_context_site(model, id);
        profiler.rows[id].is_estimate = is_estimate(&profiler, site);
        if (profiler.rows[id].calls && site->caller)
            profiler.rows[id].calls = UNKNOWN;
    }
    return profiler.rows;
}

bool profile_has_side_times(const struct model *model, const struct query *query)
{
    return trace_samples_time_beside_its_clock(model) && !query->event && !query->tracks &&
           !query_is_ranged(query);
}

struct query profile_query_of_lines(const struct model *model, const struct query *query)
{
    struct query of_lines = *query;
    of_lines.event = query->event ? 0 : model_find_event(model, slice_of(LINE_TIME_EVENT));
    return of_lines;
}

static void add_side_times(const struct profiler *profiler)
{
    const struct model *model = profiler->model;
    const struct query of_lines = profile_query_of_lines(model, profiler->query);
    struct profile_row *sampled = profile_by_context(profiler->store, &of_lines);
    for (context_id id = 1; id < model->contexts.count; id++) {
        struct profile_row *row = row_of(profiler, id);
        row->time = count_add(row->time, profiler->outermost[id] ? sampled[id].inclusive : 0);
        row->self_time = count_add(row->self_time, sampled[id].self);
    }
    free(sampled);
}

struct profile profile_by_site(struct store *store, const struct query *query, bool by_rank)
{
    const struct model *model = store_model(store);
    struct profile profile = {.event = profile_event(model, query)};
    const struct profiler profiler = {
        .store = store,
        .model = model,
        .query = query,
        .event = profile.event,
        .true_time = true_time_of(model),
        .outermost = find_outermost(model),
        .rows = NEW_ARRAY(struct profile_row, model->sites.count),
    };
    ranked_tracks tracks = chosen_tracks(model, query);
    by_rank = by_rank && tracks.count && tracks.items[0].rank != vec_last(&tracks)->rank;
    if (by_rank || !can_use_tables(&profiler)) {
        const size_t ranks = add_tracks(&profiler, &tracks);
        profile.ranks = by_rank && ranks > 1 ? ranks : 0;
    } else {
        struct sums sums = {0};
        sum_from_tables(&profiler, &sums);
        add_sums(&profiler, &sums);
    }
    if (profile_has_side_times(model, query))
        add_side_times(&profiler);
    finish_rows(&profiler, &profile);
    vec_free(&tracks);
    free(profiler.outermost);
    return profile;
}

struct profile profile_compute(struct store *store, const struct query *query, bool by_rank)
{
    struct profile profile = profile_by_site(store, query, by_rank);
    size_t kept = 0;
    vec_each (const struct profile_row, row, &profile.rows)
        if (row->site)
            profile.rows.items[kept++] = *row;
    profile.rows.count = kept;
    vec_sort(&profile.rows, compare_inclusive);
    return profile;
}

void profile_find_hottest(const struct profile *by_site, struct rankings *rankings)
{
    const struct profile_row *rows = by_site->rows.items;
    site_id *hottest = rankings->hottest;
    rankings->event = by_site->event;
    vec_each (const struct profile_row, row, &by_site->rows) {
        if (row->ranks_last || row->timed_self == 0 || row->timed_self == UNKNOWN)
            continue;
        rankings->self = count_add(rankings->self, row->timed_self);
        size_t at = HOTTEST_SITES;
        for (; at > 0 && rows[hottest[at - 1]].timed_self < row->timed_self; at--)
            if (at < HOTTEST_SITES)
                hottest[at] = hottest[at - 1];
        if (at < HOTTEST_SITES)
            hottest[at] = row->site;
    }
}
