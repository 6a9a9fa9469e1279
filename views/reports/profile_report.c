/* The profile as a table. */
#include "base/alloc.h"
#include "store/activity.h"
#include "store/evidence.h"
#include "views/data/true_time.h"
#include "views/gpu/gpu.h"
#include "views/reports/profile.h"
#include "views/reports/profile_groups.h"
#include "views/reports/report.h"

enum {
    NAME,
    FUNCTION,
    KIND,
    FILE_NAME,
    LINE,
    CALLS,
    INCLUSIVE,
    SELF,
    TIME,
    SELF_TIME,
    GPU_TIME,
    ITERATIONS,
    SAMPLES,
    INCLUSIVE_SAMPLES,
    LEAST,
    MEAN,
    MOST,
    SLOWEST_RANK,
    ESTIMATED,
    FORMULA,
    SHARE,
    MODULE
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
    [TIME] = {"time", "time", COLUMN_NANOSECONDS},
    [SELF_TIME] = {"self_time", "self time", COLUMN_NANOSECONDS},
    [GPU_TIME] = {"gpu_time", "gpu time", COLUMN_NANOSECONDS},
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
    [MODULE] = {"module", NULL, COLUMN_TEXT},
};

struct profile_table {
    struct profile profile;
    profile_groups groups;
    struct map gpu_times; /* by site */
};

static void mark_estimate(struct value *values, bool is_estimate)
{
    values[ESTIMATED] = value_flag(is_estimate);
    values[TIME].is_estimate = values[SELF_TIME].is_estimate = true;
    static const size_t times[] = {INCLUSIVE, SELF, GPU_TIME, LEAST, MEAN, MOST};
    for (size_t at = 0; at < COUNT_OF(times); at++)
        values[times[at]].is_estimate = is_estimate;
}

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct profile_table *rows = table->rows;
    const struct profile_row *row = &rows->profile.rows.items[index];
    const struct site *site = model_site(table->model, row->site);
    values[NAME] = value_site_name(table->model, site);
    values[KIND] = value_text(site_kind_name(site->kind));
    values[FUNCTION] = value_string(table->model, site->function);
    values[FILE_NAME] = value_string(table->model, site->file);
    values[LINE] = value_line(site->line);
    values[CALLS] = value_number(row->calls);
    values[INCLUSIVE] = value_number(row->inclusive);
    values[SELF] = value_number(row->self);
    values[TIME] = value_number(row->time);
    values[SELF_TIME] = value_number(row->self_time);
    /* Work on a device launches nothing, and has its time in the other columns. */
    if (site->kind != SITE_KERNEL)
        values[GPU_TIME] = value_number(map_get(&rows->gpu_times, row->site));
    values[ITERATIONS] = value_number(row->iterations);
    values[SAMPLES] = value_number(row->samples);
    values[INCLUSIVE_SAMPLES] = value_number(row->inclusive_samples);
    values[LEAST] = value_number(row->least);
    values[MEAN] = value_number(row->mean);
    values[MOST] = value_number(row->most);
    values[SLOWEST_RANK] = value_number(row->slowest_rank);
    mark_estimate(values, row->is_estimate);
    /* No MPI call or wait lies in a gap. */
    if (trace_estimates_visits(table->model) && !site_is_communication_or_sync(site)) {
        values[CALLS].is_estimate = values[ITERATIONS].is_estimate = true;
        values[ESTIMATED] = value_flag(true);
    }
    values[MODULE] = value_string(table->model, site->module);
    values[FORMULA] = value_string(table->model, site->formula);
    values[SHARE] = value_real(row->share);
}

static void describe_group(const struct table *table, size_t index, struct value *values)
{
    const struct profile_group *group =
        &((const struct profile_table *)table->rows)->groups.items[index];
    values[NAME] = values[FUNCTION] = value_text(group->name);
    values[FILE_NAME] = value_string(table->model, group->file);
    values[LINE] = value_line(group->line);
    values[INCLUSIVE] = values[TIME] = value_number(group->inclusive);
    values[SELF] = values[SELF_TIME] = value_number(group->self);
    mark_estimate(values, group->is_estimate);
    values[MODULE] = value_text(group->module);
}

static void explain_times(struct table *table)
{
    const struct true_time true_time = true_time_of(table->model);
    if (trace_times_only_waits(table->model))
        report_note(table, "Without samples, a function has only the time of the MPI calls, waits "
                           "and I/O beneath it.");
    else if (true_time.is_estimated || true_time.is_distorted)
        report_note(table, true_time_note(&true_time).text);
    else if (trace_samples_time(table->model) || table->columns[TIME].key)
        report_note(
            table,
            label_printf("A ~ is an estimate from %.32s.",
                         number_counted(table->model->overview.samples, "sample", "samples").text)
                .text);
}

static void explain(const struct profile *profile, struct table *table)
{
    if (profile->rows.count == 0)
        report_note(table, "No scopes or samples here.");
    else if (trace_estimates_calls(table->model))
        report_note(table,
                    "Calls are estimates, from those seen in bursts. Rare ones may be missing.");
    else if (trace_estimates_visits(table->model))
        report_note(table, "Calls and iterations inside long loops are estimates from bursts. Rare "
                           "ones may be missing.");
    else if (trace_counts_calls(table->model))
        report_note(table, "Every call was counted, and none was timed.");
    else if (profile->event)
        report_note(table, "Inclusive and self are the samples' weights. --event chooses others.");
    else if (trace_is_extracted(table->model))
        report_note(table, "Each branch counts as taken, and an unknown trip count as 1.");
    else if (trace_has_first_visits_only(table->model) || trace_is_static(table->model))
        report_note(table,
                    "Each place is recorded once, so these counts show structure, not work.");
    if (profile->rows.count)
        explain_times(table);
    if (!profile->event && !trace_has_real_time(table->model) && profile->rows.count)
        report_note(
            table,
            label_printf("Inclusive and self count %s.", trace_clock_name(table->model)).text);
}

/* When sample weights are calls, `self` duplicates `calls`, and so does `samples` if exact. */
static void title_as_calls(struct column *shown, bool estimated)
{
    shown[CALLS].title = estimated ? "est. calls" : "calls";
    shown[INCLUSIVE].title = estimated ? "est. with callees" : "with callees";
    shown[SAMPLES].title = estimated ? "seen" : NULL;
    shown[SELF].title = shown[INCLUSIVE_SAMPLES].title = NULL;
}

static void build_groups(struct store *store, const struct query *query, struct table *table)
{
    const enum profile_grouping grouping = (enum profile_grouping)query->grouping;
    const profile_groups groups = profile_groups_compute(store, query, grouping);
    struct column *shown = table->columns;
    shown[KIND].key = shown[CALLS].key = shown[FORMULA].key = shown[SHARE].key = NULL;
    for (size_t column = GPU_TIME; column <= SLOWEST_RANK; column++)
        shown[column].key = NULL;
    if (shown[TIME].key)
        shown[INCLUSIVE].key = shown[SELF].key = NULL;
    if (grouping == GROUP_BY_MODULE) {
        shown[NAME].type = COLUMN_TEXT;
        shown[FUNCTION].key = shown[FILE_NAME].key = shown[LINE].key = NULL;
    }
    if (grouping == GROUP_BY_SYMBOL)
        shown[MODULE].title = "module";
    if (profile_event(table->model, query))
        shown[INCLUSIVE].type = shown[SELF].type = COLUMN_AMOUNT;
    ((struct profile_table *)table->rows)->groups = groups;
    table->row_count = groups.count;
    table->describe = describe_group;
    if (groups.count)
        explain_times(table);
    else
        report_note(table, "No scopes or samples here.");
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    struct profile_table *rows = NEW(struct profile_table);
    table->rows = rows;
    table_set_columns(table, columns, COUNT_OF(columns));
    if (!profile_has_side_times(table->model, query))
        table->columns[TIME].key = table->columns[SELF_TIME].key = NULL;
    if (query->grouping != GROUP_BY_SCOPE) {
        build_groups(store, query, table);
        return;
    }
    struct profile profile = profile_compute(store, query, true);
    if (trace_counts_calls(store_model(store))) {
        title_as_calls(table->columns, trace_estimates_calls(store_model(store)));
        profile_sort_by_self(&profile);
    } else if (!trace_samples_time(table->model) && !trace_times_only_waits(table->model) &&
               !trace_has_probes_in_its_times(table->model)) {
        table->columns[ESTIMATED].key = NULL;
    }
    for (size_t column = INCLUSIVE; column <= SLOWEST_RANK; column++) {
        const bool of_samples = column == SAMPLES || column == INCLUSIVE_SAMPLES;
        if ((of_samples && !profile.event) || (column >= LEAST && !profile.ranks))
            table->columns[column].key = NULL;
        if (profile.event && columns[column].type == COLUMN_TIME)
            table->columns[column].type = COLUMN_AMOUNT;
    }
    if (!trace_is_static(store_model(store)))
        table->columns[FORMULA].key = NULL;
    if (!profile.has_shares)
        table->columns[SHARE].key = NULL;
    gpu_charges launches = gpu_launches(store, query);
    if (!launches.count)
        table->columns[GPU_TIME].key = NULL;
    *rows =
        (struct profile_table){profile, .gpu_times = gpu_times_of(table->model, &launches, true)};
    vec_free(&launches);
    table->row_count = profile.rows.count;
    table->describe = describe;
    explain(&profile, table);
}

static void release(struct table *table)
{
    struct profile_table *rows = table->rows;
    vec_free(&rows->profile.rows);
    vec_free(&rows->groups);
    map_free(&rows->gpu_times);
}

static const char *const groupings[GROUP_BY_COUNT + 1] = {
    [GROUP_BY_SCOPE] = "function",
    [GROUP_BY_SYMBOL] = "symbol",
    [GROUP_BY_LINE] = "line",
    [GROUP_BY_MODULE] = "module",
};

const struct report profile_report = {
    .name = "profile",
    .description = "time, calls and iterations of each function, loop and region",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS | ACCEPTS_EVENT,
    .groupings = groupings,
    .build = build,
    .release = release,
};
