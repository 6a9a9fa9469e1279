/* A diff as JSON or CSV. */
#include <inttypes.h>

#include "base/alloc.h"
#include "store/evidence.h"
#include "views/diff/labels.h"
#include "views/diff/print.h"
#include "views/table/table.h"

enum {
    KIND,
    STATUS,
    NAME,
    FUNCTION,
    CONTEXT,
    FINDING,
    FILE_NAME,
    LINE,
    LINE_BEFORE,
    SEVERAL,
    FIRST_METRIC,
    COLUMNS_PER_METRIC = 3
};

#define METRIC_COLUMNS(metric, key)                                                        \
    [FIRST_METRIC + COLUMNS_PER_METRIC * (metric)] = {key "_before", NULL, COLUMN_AMOUNT}, \
                                         {key "_after", NULL, COLUMN_AMOUNT},              \
    {                                                                                      \
        key "_change", NULL, COLUMN_STRIDE                                                 \
    }

static const struct column columns[] = {
    [KIND] = {"kind", NULL, COLUMN_TEXT},
    [STATUS] = {"status", NULL, COLUMN_TEXT},
    [NAME] = {"name", NULL, COLUMN_NAME},
    [FUNCTION] = {"function", NULL, COLUMN_NAME},
    [CONTEXT] = {"context", NULL, COLUMN_TEXT},
    [FINDING] = {"finding", NULL, COLUMN_TEXT},
    [FILE_NAME] = {"file", NULL, COLUMN_FILE},
    [LINE] = {"line", NULL, COLUMN_NUMBER},
    [LINE_BEFORE] = {"line_before", NULL, COLUMN_NUMBER},
    [SEVERAL] = {"several", NULL, COLUMN_FLAG},
    METRIC_COLUMNS(METRIC_SELF, "self"),
    METRIC_COLUMNS(METRIC_INCLUSIVE, "inclusive"),
    METRIC_COLUMNS(METRIC_PEAK, "peak"),
    METRIC_COLUMNS(METRIC_BYTES, "bytes"),
    METRIC_COLUMNS(METRIC_TRAFFIC, "traffic"),
    METRIC_COLUMNS(METRIC_OCCURRENCES, "count"),
};

struct listing {
    const struct diff *diff;
    VEC(const struct diff_row *) rows;
    struct bytes context; /* of the row last described */
};

static struct value signed_change(struct change change)
{
    if (!change_is_known(change) || change_size(change) > INT64_MAX)
        return (struct value){0};
    const int64_t size = (int64_t)change_size(change);
    return value_stride(change_is_growth(change) ? size : -size);
}

static const char *format_stack(const struct model *model, context_id context, struct bytes *text)
{
    VEC(string_id) names = {0};
    for (context_id at = context; at; at = model_context(model, at)->parent)
        vec_push(&names, model_context_site(model, at)->name);
    text->length = 0;
    while (names.count) {
        bytes_append_string(text, model_string(model, names.items[--names.count]));
        bytes_append_string(text, names.count ? " > " : "");
    }
    vec_free(&names);
    return bytes_string(text);
}

static struct value line_in(const struct diff *diff, const struct diff_row *row,
                            enum diff_side side)
{
    return value_line(model_site(diff->models[side], row->in[side].site)->line);
}

static void describe(const struct table *table, size_t index, struct value *values)
{
    struct listing *listing = table->rows;
    const struct diff_row *row = listing->rows.items[index];
    const struct model *model = listing->diff->models[diff_row_side(row)];
    const struct diff_place *place = &row->in[diff_row_side(row)];
    const struct site *scope = model_context_site(model, place->context);
    const context_id around =
        row->kind == DIFF_SCOPE ? model_context(model, place->context)->parent : place->context;
    values[KIND] = value_text(diff_kind_name(row->kind));
    values[STATUS] = value_text(diff_status_name(row->status));
    values[NAME] =
        value_string(model, place->buffer ? model_buffer(model, place->buffer)->name : scope->name);
    values[FUNCTION] = value_string(model, scope->function);
    values[CONTEXT] = value_text(format_stack(model, around, &listing->context));
    values[FINDING] = value_text(row->finding);
    values[FILE_NAME] = value_string(model, model_site(model, place->site)->file);
    values[LINE] = line_in(listing->diff, row, AFTER);
    values[LINE_BEFORE] = line_in(listing->diff, row, BEFORE);
    values[SEVERAL] = value_flag(row->in[BEFORE].several || row->in[AFTER].several);
    for (enum diff_metric metric = 0; metric < METRIC_COUNT; metric++) {
        struct value *three = &values[FIRST_METRIC + COLUMNS_PER_METRIC * metric];
        three[0] = value_number(row->metrics[metric].of[BEFORE]);
        three[1] = value_number(row->metrics[metric].of[AFTER]);
        three[2] = signed_change(row->metrics[metric]);
    }
}

static struct table open_table(const struct diff *diff, struct diff_choice choice)
{
    struct listing *listing = NEW(struct listing);
    listing->diff = diff;
    vec_each (const struct diff_row, row, &diff->rows)
        if (diff_row_is_listed(row, choice.all) && listing->rows.count < choice.top)
            vec_push(&listing->rows, row);
    struct table table = {.model = diff->models[AFTER],
                          .rows = listing,
                          .row_count = listing->rows.count,
                          .describe = describe};
    table_set_columns(&table, columns, COUNT_OF(columns));
    return table;
}

static void close_table(struct table *table)
{
    struct listing *listing = table->rows;
    vec_free(&listing->rows);
    bytes_free(&listing->context);
    table_free(table);
}

void diff_print_csv(const struct diff *diff, struct diff_choice choice, FILE *out)
{
    struct table table = open_table(diff, choice);
    table_print(&table, STYLE_CSV, out);
    close_table(&table);
}

static void put_total(const struct diff *diff, enum diff_total total, struct json_writer *json)
{
    const struct change change = diff->totals[total];
    const bool has_fallen = !change_is_growth(change) && change_size(change);
    json_printf(json, "\n  %s: {before: %" PRIu64 ", after: %" PRIu64, diff_total_name(total),
                change.of[BEFORE], change.of[AFTER]);
    if (diff->why_not[total])
        json_printf(json, "change: null");
    else
        json_put_raw(json, "change",
                     label_printf("%s%" PRIu64, has_fallen ? "-" : "", change_size(change)).text);
    json_printf(json, "}");
}

static void put_run(const struct model *model, const char *key, struct json_writer *json)
{
    json_printf(json, "%s: {title: %s, clock: %s", key, model_string(model, model->overview.title),
                trace_clock_name(model));
    json_put_raw(json, "cut", trace_is_cut(model) ? "true" : "false");
    json_printf(json, "},\n ");
}

static void put_similarity(const struct tree_similarity *similarity, struct json_writer *json)
{
    if (!similarity->known) {
        json_printf(json, "trees: null");
        return;
    }
    json_printf(json, "trees: {");
    json_put_raw(json, "overlap", label_printf("%.4f", 100 * similarity->overlap).text);
    json_put_raw(json, "hot_edge_coverage",
                 label_printf("%.4f", 100 * similarity_coverage(similarity)).text);
    json_put_raw(json, "threshold",
                 label_printf("%g", (double)similarity->threshold / WHOLE_SHARE).text);
    json_printf(json,
                "\n  hot_edges: %" PRIu64 ", covered_edges: %" PRIu64 ", edges_before: %" PRIu64
                ", edges_after: %" PRIu64 ", shared_edges: %" PRIu64 "}",
                similarity->hot_edges, similarity->covered_edges, similarity->edges[BEFORE],
                similarity->edges[AFTER], similarity->shared_edges);
}

void diff_print_json(const struct diff *diff, struct diff_choice choice, FILE *out)
{
    struct json_writer json = {.file = out};
    struct table table = open_table(diff, choice);
    json_printf(&json, "{");
    put_run(diff->models[BEFORE], "before", &json);
    put_run(diff->models[AFTER], "after", &json);
    put_similarity(&diff->similarity, &json);
    json_printf(&json, "\n totals: {");
    for (enum diff_total total = 0; total < DIFF_TOTAL_COUNT; total++)
        put_total(diff, total, &json);
    json_printf(&json, "},\n ");
    table_put_rows(&table, "rows", &json);
    json_printf(&json, "}");
    close_table(&table);
}
