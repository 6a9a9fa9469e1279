/* The cycle stacks report. The parts vary by source, so it has a custom printer and no columns. */
#include "views/cycles/cycle_stacks.h"

#include "base/alloc.h"
#include "base/text.h"
#include "views/cycles/bars.h"
#include "views/reports/report.h"
#include "views/table/print.h"
#include "views/text/labels.h"

struct result {
    struct cycle_stacks stacks;
    enum cycle_stack_grouping grouping;
};

static void build(struct store *store, const struct query *query, struct table *table)
{
    struct result *result = NEW(struct result);
    result->grouping = (enum cycle_stack_grouping)query->grouping;
    result->stacks = cycle_stacks_compute(store, query, result->grouping);
    table->rows = result;
    table->row_count = result->stacks.rows.count;
}

static void release(struct table *table)
{
    cycle_stacks_free(&((struct result *)table->rows)->stacks);
}

static void put_processor_time(uint64_t time, struct json_writer *json)
{
    json_printf(json, "processor_time: %" PRIu64, time ? time : UNKNOWN);
}

static void put_row(const struct table *table, const struct cycle_stack_row *row,
                    struct json_writer *json)
{
    const struct model *model = table->model;
    const struct result *result = table->rows;
    if (result->grouping == STACKS_BY_SCOPE) {
        const struct site *site = model_context_site(model, row->context);
        json_printf(json, "\n  {scope: %s, file: %s, line: %" PRIu64,
                    null_if_empty(model_string(model, site->name)),
                    null_if_empty(model_string(model, site->file)),
                    site->line ? site->line : UNKNOWN);
    } else {
        json_printf(json, "\n  {track: %s, rank: %" PRIu64, row->stack.name.text,
                    model_process(model, model_track(model, row->track)->process)->rank);
    }
    cycle_stack_put_members(&result->stacks.scheme, &row->stack, json);
    struct bytes cores = {0};
    core_set_append(&row->cores, &cores);
    put_processor_time(row->processor_time, json);
    if (result->grouping != STACKS_BY_SCOPE)
        json_printf(json, "cores: %s", null_if_empty(bytes_string(&cores)));
    bytes_free(&cores);
    json_printf(json, "}\n");
}

static void print_json(const struct table *table, struct json_writer *json)
{
    const struct cycle_stacks *stacks = &((const struct result *)table->rows)->stacks;
    json_printf(json, "{basis: %s, unit: %s", basis_name(stacks->scheme.basis),
                null_if_empty(stacks->scheme.unit.text));
    const bool is_estimate = stacks->scheme.basis == BASIS_ESTIMATED || stacks->has_estimated_waits;
    json_put_raw(json, "estimate", is_estimate ? "true" : "false");
    json_put_lines(json, "notes", bytes_slice(&stacks->notes));
    if (stacks->scheme.basis == BASIS_NONE) {
        json_printf(json, "\n all: null");
    } else {
        json_printf(json, "\n all: {track: %s", "all");
        cycle_stack_put_members(&stacks->scheme, &stacks->all, json);
        put_processor_time(stacks->processor_time, json);
        json_printf(json, "}");
    }
    json_printf(json, "\n rows: [");
    for (size_t at = 0; at < table->row_count; at++)
        put_row(table, &stacks->rows.items[at], json);
    json_printf(json, "]}");
}

static void print_csv(const struct table *table, struct bytes *text, FILE *out)
{
    const struct result *result = table->rows;
    const struct cycle_stacks *stacks = &result->stacks;
    cycle_stack_append_csv_heading(&stacks->scheme, text);
    fprintf(out, "%s%s%s\n", result->grouping == STACKS_BY_SCOPE ? "scope" : "track",
            bytes_string(text), stacks->processor_time ? ",processor_time,cores" : "");
    for (size_t at = 0; at < table->row_count; at++) {
        const struct cycle_stack_row *row = &stacks->rows.items[at];
        text->length = 0;
        text_append_csv(text, row->stack.name.text);
        cycle_stack_append_csv(&stacks->scheme, &row->stack, text);
        if (stacks->processor_time) {
            append_csv_count(text, row->processor_time ? row->processor_time : UNKNOWN);
            bytes_append_string(text, ",\"");
            core_set_append(&row->cores, text);
            bytes_append_byte(text, '"');
        }
        fprintf(out, "%s\n", bytes_string(text));
    }
}

static void print_bars(const struct table *table, FILE *out)
{
    const struct result *result = table->rows;
    const struct cycle_stacks *stacks = &result->stacks;
    const struct cycle_stack_scheme *scheme = &stacks->scheme;
    const struct chart chart = chart_of_totals(stacks, REPORT_WIDTH);

    struct canvas canvas = {.utf8 = text_locale_is_utf8()};
    struct area line = canvas_reset(&canvas, REPORT_WIDTH, 1);
    chart_draw_heading(&chart, line, cycle_stack_grouping_names[result->grouping],
                       chart_totals_heading(&chart).text, "", MAX_PARTS);
    for (size_t at = 0; at <= table->row_count; at++)
        chart_draw_total(&chart, print_canvas(&canvas, out), stacks,
                         at ? &stacks->rows.items[at - 1] : NULL, COLOUR_PLAIN);
    print_canvas(&canvas, out);
    draw_cycle_stack_legend(
        scheme, &stacks->all,
        area_rows(canvas_reset(&canvas, REPORT_WIDTH, LEGEND_ROWS), 1, LEGEND_ROWS));
    print_canvas(&canvas, out);
    canvas_free(&canvas);
}

static void print_text(const struct table *table, struct bytes *text, FILE *out)
{
    const struct cycle_stacks *stacks = &((const struct result *)table->rows)->stacks;
    if (stacks->all.total) {
        print_bars(table, out);
        bytes_append_string(text, stacks->scheme.basis == BASIS_ESTIMATED ? "\nAll, estimated, in "
                                                                          : "\nAll, in ");
        text_append_safe(text,
                         strcmp(stacks->scheme.unit.text, "ns") == 0 ? "the time of all tracks"
                                                                     : stacks->scheme.unit.text,
                         false);
        bytes_append_string(text, ":\n");
        cycle_stack_append_table(&stacks->scheme, &stacks->all, text);
        fprintf(out, "%s%s", bytes_string(text), stacks->notes.length ? "\n" : "");
    } else if (!stacks->notes.length) {
        fputs(NOTHING_RUNS "\n", out);
    }
    print_paragraphs(bytes_slice(&stacks->notes), 0, REPORT_WIDTH, out);
}

static void print(struct store *store, const struct table *table, enum table_style style, FILE *out)
{
    (void)store;
    struct bytes text = {0};
    if (style == STYLE_JSON)
        print_json(table, &(struct json_writer){.file = out});
    else if (style == STYLE_CSV)
        print_csv(table, &text, out);
    else
        print_text(table, &text, out);
    bytes_free(&text);
}

const struct report stacks_report = {
    .name = "stacks",
    .description = "each track's time or cycles, split into parts that add up",
    .accepts = ACCEPTS_RANGE | ACCEPTS_TRACKS | ACCEPTS_EVENT | ACCEPTS_SCOPE | ACCEPTS_LATENCIES,
    .groupings = cycle_stack_grouping_names,
    .build = build,
    .print = print,
    .release = release,
};
