#include "views/reports/steps.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "store/evidence.h"
#include "store/quirks.h"
#include "views/data/counts.h"
#include "views/data/distribution.h"
#include "views/data/main_loop.h"
#include "views/reports/profile.h"
#include "views/reports/report.h"
#include "views/text/labels.h"

enum {
    NAME_WIDTH = 32,
    CAUSES_IN_NOTE = 3
};

static uint64_t distance(uint64_t one, uint64_t other)
{
    return MAX(one, other) - MIN(one, other);
}

struct step_list step_list_compute(struct store *store, const struct query *query)
{
    struct step_list list = {.steps = steps_find(store, query)};
    const struct main_step *rows = list.steps.rows.items;
    const size_t count = list.steps.rows.count;
    bool *processes = query_processes(query, store_model(store));
    struct distribution durations = {0};
    list.peaks = NEW_ARRAY(uint64_t, count);
    for (size_t row = 0; row < count; row++) {
        list.peaks[row] = step_peak(store, processes, &rows[row]);
        list.total = count_add(list.total, rows[row].count);
        distribution_add(&durations, rows[row].duration);
    }
    distribution_finish(&durations);
    list.median = distribution_percentile(&durations, 50);
    for (size_t row = 0; row < count; row++) {
        if (step_is_slower(&rows[row], &rows[list.longest]))
            list.longest = row;
        if (rows[row].count == 1 && distance(rows[row].duration, list.median) <
                                        distance(rows[list.typical].duration, list.median))
            list.typical = row;
    }
    distribution_free(&durations);
    free(processes);
    return list;
}

void step_list_free(struct step_list *list)
{
    vec_free(&list->steps.rows);
    free(list->peaks);
    *list = (struct step_list){0};
}

uint64_t step_slowest_rank(const struct model *model, const struct main_step *step)
{
    return step->is_compared
               ? model_process(model, model_track(model, step->slowest)->process)->rank
               : UNKNOWN;
}

void step_list_append_definition(const struct step_list *list, const struct model *model,
                                 struct bytes *out)
{
    const struct context *anchor = model_context(model, list->steps.anchor);
    const struct label name = label_short_name(label_scope(model, anchor->site).text, NAME_WIDTH);
    const struct label place = label_location(model, anchor->call_site);
    if (!list->steps.anchor)
        bytes_append_string(out,
                            "No scope recurs through this run, so it has no steps. A range named "
                            "\"step\" would mark them, or --scope choose one.");
    else if (!list->steps.rows.count)
        bytes_append_string(out, "No step starts in this range, on these tracks.");
    else if (list->steps.is_annotated)
        bytes_printf(out, "A step is one %s.", name.text);
    else
        bytes_printf(out, "A step runs from one %s%s%s to the next%s.", name.text,
                     place.text[0] ? " at " : "", place.text,
                     list->steps.is_estimate                ? ", as samples tell"
                     : trace_has_probes_in_its_times(model) ? ", with the probes"
                                                            : "");
}

void step_list_append_excess(const struct step_list *list, struct store *store, size_t row,
                             size_t most, struct bytes *out)
{
    const struct model *model = store_model(store);
    const struct main_step *step = &list->steps.rows.items[row];
    const struct main_step *typical = &list->steps.rows.items[list->typical];
    if (step->count != 1 || typical->count != 1 || step->duration <= typical->duration)
        return;
    struct query query = {.range = step->slowest_when,
                          .tracks = NEW_ARRAY(bool, model->tracks.count)};
    for (track_id id = 1; id < model->tracks.count; id++)
        query.tracks[id] = id == step->slowest ||
                           model_track(model, id)->lane_of == step->slowest ||
                           (model_track(model, id)->kind == TRACK_STREAM &&
                            tracks_share_rank(model, id, step->slowest));
    struct profile excess = profile_by_site(store, &query, false);
    query.range = typical->when;
    struct profile usual = profile_by_site(store, &query, false);
    for (size_t site = 0; site < excess.rows.count; site++)
        excess.rows.items[site].timed_self =
            count_subtract(excess.rows.items[site].timed_self, usual.rows.items[site].timed_self);
    profile_sort_by_self(&excess);

    const uint64_t noise = (step->duration - typical->duration) / 20;
    const uint64_t sampling = shortest_sampled_visit(model);
    size_t listed = 0;
    vec_each (const struct profile_row, cause, &excess.rows)
        if (listed < most &&
            cause->timed_self > (cause->is_estimate ? MAX(noise, sampling) : noise) &&
            site_is_work(model_site(model, cause->site)))
            bytes_printf(out, "%s%s %s%s", listed++ ? ", " : "",
                         label_short_name(label_scope(model, cause->site).text, NAME_WIDTH).text,
                         cause->is_estimate ? "~+" : "+",
                         label_time(model, cause->timed_self).text);
    vec_free(&excess.rows);
    vec_free(&usual.rows);
    query_free(&query);
}

enum {
    STEP,
    COUNT,
    START,
    DURATION,
    SLOWEST_RANK,
    SLOWEST_PROCESS,
    MOST_WORK,
    MEAN_WORK,
    PEAK_BYTES,
    ESTIMATED
};

static const struct column columns[] = {
    [STEP] = {"step", "step", COLUMN_NUMBER},
    [COUNT] = {"count", NULL, COLUMN_AMOUNT},
    [START] = {"start", "start", COLUMN_TIME},
    [DURATION] = {"duration", "duration", COLUMN_TIME},
    [SLOWEST_RANK] = {"slowest_rank", "slowest rank", COLUMN_NUMBER},
    [SLOWEST_PROCESS] = {"slowest_process", "slowest process", COLUMN_TEXT},
    [MOST_WORK] = {"max_work", "its work", COLUMN_TIME},
    [MEAN_WORK] = {"mean_work", "mean work", COLUMN_TIME},
    [PEAK_BYTES] = {"peak_bytes", "peak", COLUMN_BYTES},
    [ESTIMATED] = {"estimated", NULL, COLUMN_FLAG},
};

static void describe(const struct table *table, size_t row, struct value *values)
{
    const struct step_list *list = table->rows;
    const struct main_step *step = &list->steps.rows.items[row];
    values[STEP] = value_number(step->number);
    values[COUNT] = value_number(step->count);
    values[START] = value_number(model_time(table->model, step->when.start));
    values[DURATION] = value_number(step->duration);
    values[DURATION].is_estimate = step->is_estimate;
    values[ESTIMATED] = value_flag(values[DURATION].is_estimate);
    values[SLOWEST_RANK] = value_number(step_slowest_rank(table->model, step));
    values[PEAK_BYTES] = value_number(list->peaks[row]);
    if (step->is_compared && step->ranks > 1) {
        const struct process *process =
            model_process(table->model, model_track(table->model, step->slowest)->process);
        values[SLOWEST_PROCESS] =
            value_string(table->model, process->rank == UNKNOWN ? process->name : 0);
        values[MOST_WORK] = value_number(step->most_work);
        values[MEAN_WORK] = value_number(step->all_work / step->ranks);
    }
}

static void explain(const struct step_list *list, struct store *store, struct bytes *note)
{
    const struct model *model = store_model(store);
    step_list_append_definition(list, model, note);
    if (list->steps.ranks > 1 && list->steps.rows.count)
        bytes_append_string(note, " Work is the time outside communication.");
    if (list->total > list->steps.rows.count)
        bytes_append_string(
            note, "\nA row of several steps has their mean: the trace has only their totals.");
    if (list->steps.rows.count < 2)
        return;
    const struct main_step *longest = &list->steps.rows.items[list->longest];
    bytes_printf(note, "\nThe median is %s. Step %" PRIu64 " is the longest, at %s",
                 label_time(model, list->median).text, longest->number,
                 label_time(model, longest->duration).text);
    if (longest->ranks > 1 && longest->is_compared)
        bytes_printf(note, ", and %s its slowest",
                     label_process(model, model_track(model, longest->slowest)->process).text);
    struct bytes excess = {0};
    step_list_append_excess(list, store, list->longest, CAUSES_IN_NOTE, &excess);
    bytes_printf(note, "%s%s.", excess.length ? ": " : "", bytes_string(&excess));
    vec_each (const struct main_step, step, &list->steps.rows)
        if (step->count == 1 && step->duration > longest->duration)
            bytes_printf(note,
                         " Step %" PRIu64 " seems longer, but may hold work outside the loop.",
                         step->number);
    bytes_free(&excess);
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    struct step_list *list = NEW(struct step_list);
    *list = step_list_compute(store, query);
    table_set_columns(table, columns, COUNT_OF(columns));
    table->columns[COUNT].title = list->total > list->steps.rows.count ? "steps" : NULL;
    if (list->steps.ranks < 2)
        table->columns[SLOWEST_RANK].title = NULL;
    table->rows = list;
    table->row_count = list->steps.rows.count;
    table->describe = describe;
    explain(list, store, &table->note);
}

static void release(struct table *table)
{
    step_list_free(table->rows);
}

const struct report steps_report = {
    .name = "steps",
    .description = "each iteration of the main loop, with its slowest rank",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS | ACCEPTS_SCOPE,
    .build = build,
    .release = release,
};
