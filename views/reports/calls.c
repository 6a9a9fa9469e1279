/* Calls as a table, singly or in groups, with their statistics. */
#include "views/calls/calls.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "views/reports/report.h"
#include "views/table/print.h"
#include "views/text/arguments.h"
#include "views/text/labels.h"

enum {
    CHART_WIDTH = 80,
    CHART_ROWS = 4
};

struct call_table {
    struct calls calls;
    struct label title;
    enum table_style style;

    /* What the values of the latest row point into. */
    struct bytes args;
    struct bytes args_text;
    struct label caller;
};

enum {
    DURATION,
    START,
    NAME,
    RANK,
    TRACK,
    CALLER,
    ARGS
};

static const struct column columns[] = {
    [DURATION] = {"duration", "duration", COLUMN_TIME},
    [START] = {"start", "start", COLUMN_TIME},
    [NAME] = {"name", "name", COLUMN_NAME},
    [RANK] = {"rank", "rank", COLUMN_NUMBER},
    [TRACK] = {"track", "track", COLUMN_TEXT},
    [CALLER] = {"caller", "caller", COLUMN_NAME},
    [ARGS] = {"args", "arguments", COLUMN_TEXT},
};

static void describe(const struct table *table, size_t row, struct value *values)
{
    struct call_table *list = table->rows;
    const struct model *model = table->model;
    const struct call *call = &list->calls.rows.items[row];
    const struct track *track = model_track(model, call->track);
    const struct slice args = call_arguments(list->calls.store, call, &list->args);
    list->args_text.length = 0;
    if (list->style == STYLE_CSV && args.length)
        argument_append_json(&list->args_text, (struct arg){ARG_OBJECT, .value = args});
    else if (list->style == STYLE_TEXT)
        arguments_append(&list->args_text, args);
    list->caller = label_caller(model, call->context);
    values[DURATION] = value_number(call_duration(model, call));
    values[START] = value_number(model_time(model, call->when.start));
    values[NAME] = value_string(model, model_context_site(model, call->context)->name);
    values[RANK] = value_number(model_process(model, track->process)->rank);
    values[TRACK] = value_string(model, track->name);
    values[CALLER] =
        value_text(model_context(model, call->context)->parent ? list->caller.text : NULL);
    values[ARGS] = value_text(bytes_string(&list->args_text));
}

enum {
    COUNT,
    TOTAL,
    LEAST,
    MEDIAN,
    P95,
    MOST,
    GROUP
};

static const struct column group_columns[] = {
    [COUNT] = {"count", "calls", COLUMN_AMOUNT}, [TOTAL] = {"total", "total", COLUMN_TIME},
    [LEAST] = {"min", "min", COLUMN_TIME},       [MEDIAN] = {"median", "median", COLUMN_TIME},
    [P95] = {"p95", "p95", COLUMN_TIME},         [MOST] = {"max", "max", COLUMN_TIME},
    [GROUP] = {"group", "group", COLUMN_TEXT},
};

static void describe_statistics(const struct call_group *group, struct value *values)
{
    values[COUNT] = value_number(group->durations.count);
    values[TOTAL] = value_number(group->total);
    values[LEAST] = value_number(distribution_percentile(&group->durations, 0));
    values[MEDIAN] = value_number(distribution_percentile(&group->durations, 50));
    values[P95] = value_number(distribution_percentile(&group->durations, 95));
    values[MOST] = value_number(distribution_percentile(&group->durations, 100));
}

static void describe_group(const struct table *table, size_t row, struct value *values)
{
    const struct call_group *group =
        &((const struct call_table *)table->rows)->calls.groups.items[row];
    describe_statistics(group, values);
    values[GROUP] = value_text(group->name);
}

static void build(struct store *store, const struct query *query, struct table *table)
{
    struct call_table *list = NEW(struct call_table);
    const struct calls *calls = &list->calls;
    list->calls = calls_compute(store, query);
    list->title = label_printf("All scopes");
    for (site_id site = 1; query->scope_sites && site < table->model->sites.count; site++)
        if (query->scope_sites[site])
            list->title = label_scope(table->model, site);
    table->rows = list;
    if (calls->is_grouped)
        table_set_columns(table, group_columns, COUNT_OF(group_columns));
    else
        table_set_columns(table, columns, COUNT_OF(columns));
    if (query->grouping == CALLS_BY_NAME)
        table->columns[GROUP].type = COLUMN_NAME;
    if (!calls->is_grouped && query->scope_sites && !calls->is_sampled)
        table->columns[NAME].title = NULL;
    table->row_count = calls->is_grouped ? calls->groups.count : calls->rows.count;
    table->describe = calls->is_grouped ? describe_group : describe;
    if (!calls->all.durations.count)
        bytes_append_string(&table->note, "No such call here. ");
    calls_append_caveat(calls, &table->note);
}

static void print_json(const struct table *table, FILE *out)
{
    struct call_table *list = table->rows;
    struct json_writer json = {.file = out};
    struct value values[TABLE_MAX_COLUMNS];
    describe_statistics(&list->calls.all, values);
    json_printf(&json, "{stats: {");
    for (size_t at = 0; at < GROUP; at++)
        json_printf(&json, "%s: %" PRIu64, group_columns[at].key, values[at].number);
    json_printf(&json, "aggregated: %" PRIu64 "}, rows: [", list->calls.aggregated);

    struct table plain = *table;
    if (!list->calls.is_grouped)
        plain.columns[ARGS].key = NULL;
    for (size_t row = 0; row < table->row_count; row++) {
        json_printf(&json, "\n  {");
        table_put_members(&plain, row, &json);
        if (!list->calls.is_grouped) {
            json_printf(&json, "args: {");
            arguments_put(&json, bytes_slice(&list->args));
            json_printf(&json, "}");
        }
        json_printf(&json, "}\n");
    }
    json_printf(&json, "]}");
}

static void print(struct store *store, const struct table *table, enum table_style style, FILE *out)
{
    (void)store;
    struct call_table *list = table->rows;
    list->style = style;
    if (style == STYLE_TEXT && list->calls.all.durations.count) {
        struct canvas canvas = {.utf8 = text_locale_is_utf8()};
        calls_draw_summary(&list->calls, list->title.text, UNKNOWN,
                           canvas_reset(&canvas, CHART_WIDTH, CALL_SUMMARY_ROWS + CHART_ROWS));
        print_canvas(&canvas, out);
        canvas_free(&canvas);
        fputc('\n', out);
    }
    if (style == STYLE_JSON)
        print_json(table, out);
    else
        table_print(table, style, out);
}

static void release(struct table *table)
{
    struct call_table *list = table->rows;
    calls_free(&list->calls);
    bytes_free(&list->args);
    bytes_free(&list->args_text);
}

const struct report calls_report = {
    .name = "calls",
    .description = "single calls by duration, with percentiles and arguments",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS | ACCEPTS_SCOPE | ACCEPTS_CALLS,
    .groupings = call_grouping_names,
    .build = build,
    .print = print,
    .release = release,
};
