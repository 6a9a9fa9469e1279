#include "views/reports/profile.h"

#include <math.h>

#include "base/alloc.h"
#include "views/branches.h"
#include "views/reports/report.h"

struct profiler {
    struct store *store;
    const struct model *model;
    const struct query *query;
    string_id event;
    bool *outermost;          /* by context: no context above it has the same site */
    struct profile_row *rows; /* by site, or with `by_context` by context */
    bool by_context;
};

string_id profile_commonest_event(const struct model *model)
{
    struct map counts = {0};
    string_id commonest = 0;
    vec_each (const struct sample_total, total, &model->sample_totals) {
        map_set(&counts, total->event, figure_add(map_get(&counts, total->event), total->count));
        if (map_get(&counts, total->event) > map_get(&counts, commonest))
            commonest = total->event;
    }
    map_free(&counts);
    return commonest;
}

static bool *find_outermost(const struct model *model)
{
    const struct context *contexts = model->contexts.items;
    bool *outermost = NEW_ARRAY(bool, model->contexts.count);
    for (context_id id = 1; id < model->contexts.count; id++) {
        context_id above = contexts[id].parent;
        while (above && contexts[above].site != contexts[id].site)
            above = contexts[above].parent;
        outermost[id] = above == 0;
    }
    return outermost;
}

static void sum_from_tables(const struct profiler *profiler, struct sums *sums)
{
    const struct model *model = profiler->model;
    vec_each (const struct sample_total, total, &model->sample_totals)
        if (total->event == profiler->event)
            sums_add(sums, (struct sum){total->context, total->count, total->weight, UNKNOWN});
    for (context_id id = 1; !profiler->event && id < model->contexts.count; id++) {
        const struct context *context = &model->contexts.items[id];
        if (context->calls)
            sums_add(sums, (struct sum){id, context->calls, context->time, context->iterations});
    }
}

static void sum_track(const struct profiler *profiler, track_id track, struct sums *sums)
{
    const bool sampled = profiler->event != 0;
    const uint32_t rows = sampled ? 1 : profiler->model->tracks.items[track].depth;
    for (uint32_t row = 0; row < rows; row++) {
        const struct series series =
            store_series(profiler->store, sampled ? SERIES_SAMPLES : SERIES_SPANS, track,
                         sampled ? profiler->event : row);
        series_sum(&series, profiler->query->range, sums);
    }
}

static struct profile_row *row_of(const struct profiler *profiler, uint64_t context)
{
    return &profiler->rows[profiler->by_context ? context
                                                : profiler->model->contexts.items[context].site];
}

static uint64_t subtract(uint64_t from, uint64_t amount)
{
    return from == UNKNOWN || amount == UNKNOWN ? UNKNOWN : from - MIN(from, amount);
}

static void add_scopes(const struct profiler *profiler, const struct sums *sums)
{
    vec_each (const struct sum, sum, &sums->rows) {
        struct profile_row *row = row_of(profiler, sum->context);
        row->calls = figure_add(row->calls, sum->count);
        row->iterations = figure_add(row->iterations, sum->iterations);
        row->self = figure_add(row->self, sum->amount);
        if (profiler->by_context || profiler->outermost[sum->context])
            row->inclusive = figure_add(row->inclusive, sum->amount);
    }
    vec_each (const struct sum, sum, &sums->rows) {
        struct profile_row *parent =
            row_of(profiler, profiler->model->contexts.items[sum->context].parent);
        parent->self = subtract(parent->self, sum->amount);
    }
}

static void add_samples(const struct profiler *profiler, const struct sums *sums)
{
    vec_each (const struct sum, sum, &sums->rows) {
        struct profile_row *leaf = row_of(profiler, sum->context);
        leaf->samples = figure_add(leaf->samples, sum->count);
        leaf->self = figure_add(leaf->self, sum->amount);
        for (uint64_t at = sum->context; at; at = profiler->model->contexts.items[at].parent) {
            struct profile_row *row = row_of(profiler, at);
            if (!profiler->by_context && !profiler->outermost[at])
                continue;
            row->inclusive = figure_add(row->inclusive, sum->amount);
            row->inclusive_samples = figure_add(row->inclusive_samples, sum->count);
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
        const struct track *track = &model->tracks.items[id];
        if (track->events && query_has_track(query, id))
            vec_push(&tracks,
                     (struct ranked_track){model->processes.items[track->process].rank, id});
    }
    vec_sort(&tracks, compare_ranked);
    return tracks;
}

/* `before` has each site's inclusive figure as it stood before this rank was added. */
static void note_rank(const struct profiler *profiler, uint64_t rank, bool first, uint64_t *before)
{
    for (site_id site = 1; site < profiler->model->sites.count; site++) {
        struct profile_row *row = &profiler->rows[site];
        const uint64_t own = subtract(row->inclusive, before[site]);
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

/* Unknown figures go last, which the + 1 brings about. */
static int compare_figures(const struct profile_row *left, const struct profile_row *right,
                           uint64_t left_figure, uint64_t right_figure)
{
    if (left->ranks_last != right->ranks_last)
        return COMPARE(left->ranks_last, right->ranks_last);
    return left_figure != right_figure ? COMPARE(right_figure + 1, left_figure + 1)
                                       : COMPARE(left->site, right->site);
}

static int compare_inclusive(const void *a, const void *b)
{
    const struct profile_row *left = a;
    const struct profile_row *right = b;
    return compare_figures(left, right, left->inclusive, right->inclusive);
}

static int compare_self(const void *a, const void *b)
{
    const struct profile_row *left = a;
    const struct profile_row *right = b;
    return compare_figures(left, right, left->self, right->self);
}

void profile_sort_by_self(struct profile *profile)
{
    vec_sort(&profile->rows, compare_self);
}

static void collect_rows(const struct profiler *profiler, struct profile *profile)
{
    double *shares = branch_shares(profiler->model);
    profile->has_shares = shares != NULL;
    for (site_id id = 1; id < profiler->model->sites.count; id++) {
        const struct site *site = &profiler->model->sites.items[id];
        struct profile_row row = profiler->rows[id];
        if ((!row.calls && !row.inclusive_samples) ||
            (site->kind == SITE_ASYNC && !profiler->query->all))
            continue;
        row.site = id;
        row.share = shares ? shares[id] : NAN;
        row.ranks_last = site->summary || site->kind == SITE_ASYNC;
        if (profiler->event)
            row.calls = row.iterations = UNKNOWN;
        else
            row.samples = row.inclusive_samples = UNKNOWN;
        if (profiler->event && profiler->model->overview.source.counts_calls)
            row.calls = row.self;
        if (site->caller)
            row.calls = UNKNOWN;
        if (!profile->ranks || row.inclusive == UNKNOWN)
            row.least = row.mean = row.most = row.slowest_rank = UNKNOWN;
        vec_push(&profile->rows, row);
    }
    free(shares);
    vec_sort(&profile->rows, compare_inclusive);
}

static string_id event_of(const struct model *model, const struct query *query)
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
        .event = event_of(model, query),
        .rows = NEW_ARRAY(struct profile_row, model->contexts.count),
        .by_context = true,
    };
    struct sums sums = {0};
    if (!query->tracks && !query_is_ranged(query)) {
        sum_from_tables(&profiler, &sums);
    } else {
        for (track_id track = 1; track < model->tracks.count; track++)
            if (query_has_track(query, track))
                sum_track(&profiler, track, &sums);
    }
    add_sums(&profiler, &sums);
    for (context_id id = 1; id < model->contexts.count; id++)
        if (profiler.rows[id].calls && model_context_site(model, id)->caller)
            profiler.rows[id].calls = UNKNOWN;
    return profiler.rows;
}

struct profile profile_compute(struct store *store, const struct query *query, bool by_rank)
{
    const struct model *model = store_model(store);
    struct profile profile = {.event = event_of(model, query)};
    const struct profiler profiler = {
        .store = store,
        .model = model,
        .query = query,
        .event = profile.event,
        .outermost = find_outermost(model),
        .rows = NEW_ARRAY(struct profile_row, model->sites.count),
    };
    ranked_tracks tracks = chosen_tracks(model, query);
    by_rank = by_rank && tracks.count && tracks.items[0].rank != vec_last(&tracks)->rank;
    if (by_rank || query->tracks || query_is_ranged(query)) {
        const size_t ranks = add_tracks(&profiler, &tracks);
        profile.ranks = by_rank && ranks > 1 ? ranks : 0;
    } else {
        struct sums sums = {0};
        sum_from_tables(&profiler, &sums);
        add_sums(&profiler, &sums);
    }
    collect_rows(&profiler, &profile);
    vec_free(&tracks);
    free(profiler.outermost);
    free(profiler.rows);
    return profile;
}

/* The report */

enum {
    NAME,
    FUNCTION,
    KIND,
    FILE_NAME,
    LINE,
    CALLS,
    INCLUSIVE,
    SELF,
    ITERATIONS,
    SAMPLES,
    INCLUSIVE_SAMPLES,
    LEAST,
    MEAN,
    MOST,
    SLOWEST_RANK,
    ESTIMATED,
    FORMULA,
    SHARE
};

static const struct column columns[] = {
    [NAME] = {"name", "name", COLUMN_SCOPE},
    [FUNCTION] = {"function", NULL, COLUMN_NAME},
    [KIND] = {"kind", NULL, COLUMN_TEXT},
    [FILE_NAME] = {"file", "where", COLUMN_FILE},
    [LINE] = {"line", NULL, COLUMN_NUMBER},
    [CALLS] = {"calls", "calls", COLUMN_AMOUNT},
    [INCLUSIVE] = {"inclusive", "inclusive", COLUMN_TIME},
    [SELF] = {"self", "self", COLUMN_TIME},
    [ITERATIONS] = {"iterations", "iterations", COLUMN_AMOUNT},
    [SAMPLES] = {"samples", "samples", COLUMN_AMOUNT},
    [INCLUSIVE_SAMPLES] = {"inclusive_samples", "with callees", COLUMN_AMOUNT},
    [LEAST] = {"min", "min", COLUMN_TIME},
    [MEAN] = {"mean", "mean", COLUMN_TIME},
    [MOST] = {"max", "max", COLUMN_TIME},
    [SLOWEST_RANK] = {"max_rank", "on rank", COLUMN_NUMBER},
    [ESTIMATED] = {"estimated", NULL, COLUMN_FLAG},
    [FORMULA] = {"formula", "trips", COLUMN_TEXT},
    [SHARE] = {"share", "of branch", COLUMN_PERCENT},
};

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct profile_row *row = (const struct profile_row *)table->rows + index;
    const struct site *site = &table->model->sites.items[row->site];
    values[NAME] = value_string(table->model, site->name);
    values[KIND] = value_text(site_kind_name(site->kind));
    values[FUNCTION] = value_string(table->model, site->function);
    values[FILE_NAME] = value_string(table->model, site->file);
    values[LINE] = value_line(site->line);
    values[CALLS] = value_number(row->calls);
    values[INCLUSIVE] = value_number(row->inclusive);
    values[SELF] = value_number(row->self);
    values[ITERATIONS] = value_number(row->iterations);
    values[SAMPLES] = value_number(row->samples);
    values[INCLUSIVE_SAMPLES] = value_number(row->inclusive_samples);
    values[LEAST] = value_number(row->least);
    values[MEAN] = value_number(row->mean);
    values[MOST] = value_number(row->most);
    values[SLOWEST_RANK] = value_number(row->slowest_rank);
    values[ESTIMATED] = value_flag(source_estimates_calls(&table->model->overview.source));
    values[FORMULA] = value_string(table->model, site->formula);
    values[SHARE] = value_real(row->share);
}

static void explain(const struct profile *profile, struct table *table)
{
    const struct source *source = &table->model->overview.source;
    if (profile->rows.count == 0)
        report_note(table, "No scopes or samples here.");
    else if (source_estimates_calls(source))
        report_note(table,
                    "Calls are estimates, from those seen in bursts. Rare ones may be missing.");
    else if (source->counts_calls)
        report_note(table, "Every call was counted, and none was timed.");
    else if (profile->event)
        report_note(table, "Inclusive and self are the samples' weights. --event chooses others.");
    else if (source->scopes == EVIDENCE_STATIC && source->addresses)
        report_note(table, "Each branch counts as taken, and a loop of unknown trips as run once.");
    else if (source->scopes == EVIDENCE_FIRST_VISIT || source->scopes == EVIDENCE_STATIC)
        report_note(table,
                    "Each place is recorded once, so these figures show structure, not work.");
    if (source->callers_only && profile->rows.count)
        report_note(table,
                    "A function has only the time of the MPI calls, waits and I/O beneath it.");
    if (!profile->event && source->clock != CLOCK_NS && profile->rows.count)
        report_note(table,
                    label_printf("Inclusive and self count %s.", clock_name(source->clock)).text);
}

/* The samples' weights are calls, so `self` only repeats them, as do the samples of exact ones. */
static void title_as_calls(struct column *shown, bool estimated)
{
    shown[CALLS].title = estimated ? "est. calls" : "calls";
    shown[INCLUSIVE].title = estimated ? "est. with callees" : "with callees";
    shown[SAMPLES].title = estimated ? "seen" : NULL;
    shown[SELF].title = shown[INCLUSIVE_SAMPLES].title = NULL;
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    const struct source *source = &store_model(store)->overview.source;
    struct profile profile = profile_compute(store, query, true);
    table_set_columns(table, columns, COUNT_OF(columns));
    if (source->counts_calls) {
        title_as_calls(table->columns, source_estimates_calls(source));
        profile_sort_by_self(&profile);
    } else {
        table->columns[ESTIMATED].key = NULL;
    }
    for (size_t column = INCLUSIVE; column <= SLOWEST_RANK; column++) {
        const bool of_samples = column == SAMPLES || column == INCLUSIVE_SAMPLES;
        if ((of_samples && !profile.event) || (column >= LEAST && !profile.ranks))
            table->columns[column].key = NULL;
        if (profile.event && columns[column].type == COLUMN_TIME)
            table->columns[column].type = COLUMN_AMOUNT;
    }
    if (table->model->overview.source.scopes != EVIDENCE_STATIC)
        table->columns[FORMULA].key = NULL;
    if (!profile.has_shares)
        table->columns[SHARE].key = NULL;
    table->rows = profile.rows.items;
    table->row_count = profile.rows.count;
    table->describe = describe;
    explain(&profile, table);
}

const struct report profile_report = {
    .name = "profile",
    .description = "time, calls and iterations of each function, loop and region",
    .heeds = HEEDS_RANGE | HEEDS_TRACKS | HEEDS_EVENT,
    .build = build,
};
