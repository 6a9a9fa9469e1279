#include "views/reports/counters.h"

#include <math.h>

#include "base/alloc.h"
#include "store/quirks.h"
#include "views/reports/report.h"

counter_rows counters_compute(struct store *store, const struct query *query)
{
    const struct model *model = store_model(store);
    counter_rows rows = {0};
    for (track_id track = 1; track < model->tracks.count; track++) {
        if (model_track(model, track)->kind != TRACK_COUNTER || !query_has_track(query, track))
            continue;
        struct series series = store_series(store, SERIES_COUNTER, track, 0);
        struct counter_row row = {
            track, 0, model_is_from_hardware_counters(model) ? 0 : NAN, INFINITY, -INFINITY, NAN};
        union item item;
        for (uint64_t at = series_first_from(&series, query->range.start);
             series_get(&series, at, &item) && item.when.start < query->range.end; at++) {
            row.last = level_to_double(item.level.value);
            row.values++;
            row.total += row.last;
            row.least = fmin(row.least, row.last);
            row.most = fmax(row.most, row.last);
        }
        if (row.values)
            vec_push(&rows, row);
    }
    return rows;
}

enum {
    NAME,
    PROCESS,
    RANK,
    VALUES,
    TOTAL,
    LEAST,
    MOST,
    LAST
};

static const struct column columns[] = {
    [NAME] = {"name", "counter", COLUMN_TEXT}, [PROCESS] = {"process", "process", COLUMN_TEXT},
    [RANK] = {"rank", "rank", COLUMN_NUMBER},  [VALUES] = {"values", "values", COLUMN_AMOUNT},
    [TOTAL] = {"total", "total", COLUMN_REAL}, [LEAST] = {"min", "min", COLUMN_REAL},
    [MOST] = {"max", "max", COLUMN_REAL},      [LAST] = {"last", "last", COLUMN_REAL},
};

static void describe(const struct table *table, size_t index, struct value *values)
{
    const struct counter_row *row = (const struct counter_row *)table->rows + index;
    const struct track *track = model_track(table->model, row->track);
    const struct process *process = model_process(table->model, track->process);
    values[NAME] = value_string(table->model, track->name);
    values[PROCESS] = value_string(table->model, process->name);
    values[RANK] = value_number(process->rank);
    values[VALUES] = value_number(row->values);
    values[TOTAL] = value_real(row->total);
    values[LEAST] = value_real(row->least);
    values[MOST] = value_real(row->most);
    values[LAST] = value_real(row->last);
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    const counter_rows rows = counters_compute(store, query);
    table_set_columns(table, columns, COUNT_OF(columns));
    table->rows = rows.items;
    table->row_count = rows.count;
    table->describe = describe;
    report_note(table, rows.count ? NULL : "No counter has a value here.");
}

const struct report counters_report = {
    .name = "counters",
    .description = "the total, range and last value of each counter",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS,
    .build = build,
};
