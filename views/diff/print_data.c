#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "store/evidence.h"
#include "views/diff/print.h"
#include "views/diff/words.h"
#include "views/table/print.h"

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
    FIRST_FIGURE,
    COLUMNS_A_FIGURE = 3
};

#define FIGURE_COLUMNS(figure, key)                                                      \
    [FIRST_FIGURE + COLUMNS_A_FIGURE * (figure)] = {key "_before", NULL, COLUMN_AMOUNT}, \
                                       {key "_after", NULL, COLUMN_AMOUNT},              \
    {                                                                                    \
        key "_change", NULL, COLUMN_STRIDE                                               \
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
    FIGURE_COLUMNS(FIGURE_SELF, "self"),
    FIGURE_COLUMNS(FIGURE_INCLUSIVE, "inclusive"),
    FIGURE_COLUMNS(FIGURE_PEAK, "peak"),
    FIGURE_COLUMNS(FIGURE_BYTES, "bytes"),
    FIGURE_COLUMNS(FIGURE_TRAFFIC, "traffic"),
    FIGURE_COLUMNS(FIGURE_COUNT_OF, "count"),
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

static const char *spell_stack(const struct model *model, context_id context, struct bytes *text)
{
    VEC(string_id) names = {0};
    for (context_id at = context; at; at = model->contexts.items[at].parent)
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
    return value_line(diff->models[side]->sites.items[row->in[side].site].line);
}

static void describe(const struct table *table, size_t index, struct value *values)
{
    struct listing *listing = table->rows;
    const struct diff_row *row = listing->rows.items[index];
    const struct model *model = listing->diff->models[diff_row_side(row)];
    const struct diff_place *place = &row->in[diff_row_side(row)];
    const struct site *scope = model_context_site(model, place->context);
    const context_id around =
        row->kind == DIFF_SCOPE ? model->contexts.items[place->context].parent : place->context;
    values[KIND] = value_text(diff_kind_name(row->kind));
    values[STATUS] = value_text(diff_status_name(row->status));
    values[NAME] =
        value_string(model, place->buffer ? model->buffers.items[place->buffer].name : scope->name);
    values[FUNCTION] = value_string(model, scope->function);
    values[CONTEXT] = value_text(spell_stack(model, around, &listing->context));
    values[FINDING] = value_text(row->finding);
    values[FILE_NAME] = value_string(model, model->sites.items[place->site].file);
    values[LINE] = line_in(listing->diff, row, AFTER);
    values[LINE_BEFORE] = line_in(listing->diff, row, BEFORE);
    values[SEVERAL] = value_flag(row->in[BEFORE].several || row->in[AFTER].several);
    for (enum diff_figure figure = 0; figure < FIGURE_COUNT; figure++) {
        struct value *three = &values[FIRST_FIGURE + COLUMNS_A_FIGURE * figure];
        three[0] = value_number(row->figures[figure].of[BEFORE]);
        three[1] = value_number(row->figures[figure].of[AFTER]);
        three[2] = signed_change(row->figures[figure]);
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

static void append_total(const struct diff *diff, enum diff_total total, struct bytes *out)
{
    const struct change change = diff->totals[total];
    const bool has_fallen = !change_is_growth(change) && change_size(change);
    bytes_printf(out, "\"%s\": {\"before\": ", diff_total_name(total));
    append_figure(out, change.of[BEFORE], "null");
    bytes_append_string(out, ", \"after\": ");
    append_figure(out, change.of[AFTER], "null");
    bytes_append_string(out, ", \"change\": ");
    if (diff->why_not[total])
        bytes_append_string(out, "null}");
    else
        bytes_printf(out, "%s%" PRIu64 "}", has_fallen ? "-" : "", change_size(change));
}

static void append_run(const struct model *model, const char *key, struct bytes *out)
{
    bytes_printf(out, "\"%s\": {\"title\": ", key);
    text_append_json(out, model_string(model, model->overview.title));
    bytes_printf(out, ", \"clock\": \"%s\", \"cut\": %s},\n ", trace_clock_name(model),
                 trace_is_cut(model) ? "true" : "false");
}

static void append_similarity(const struct similarity_of_trees *similarity, struct bytes *out)
{
    if (!similarity->known) {
        bytes_append_string(out, "\"trees\": null,\n ");
        return;
    }
    bytes_printf(out,
                 "\"trees\": {\"overlap\": %.4f, \"hot_edge_coverage\": %.4f, \"threshold\": %g",
                 100 * similarity->overlap, 100 * similarity_coverage(similarity),
                 (double)similarity->threshold / WHOLE_SHARE);
    bytes_printf(out,
                 ",\n  \"hot_edges\": %" PRIu64 ", \"covered_edges\": %" PRIu64
                 ", \"edges_before\": %" PRIu64 ", \"edges_after\": %" PRIu64
                 ", \"shared_edges\": %" PRIu64 "},\n ",
                 similarity->hot_edges, similarity->covered_edges, similarity->edges[BEFORE],
                 similarity->edges[AFTER], similarity->shared_edges);
}

void diff_print_json(const struct diff *diff, struct diff_choice choice, FILE *out)
{
    struct bytes text = {0};
    bytes_append_byte(&text, '{');
    append_run(diff->models[BEFORE], "before", &text);
    append_run(diff->models[AFTER], "after", &text);
    append_similarity(&diff->similarity, &text);
    bytes_append_string(&text, "\"totals\": {");
    for (enum diff_total total = 0; total < DIFF_TOTAL_COUNT; total++) {
        bytes_append_string(&text, total ? ",\n  " : "\n  ");
        append_total(diff, total, &text);
    }
    fprintf(out, "%s},\n \"rows\": [", bytes_string(&text));

    struct table table = open_table(diff, choice);
    for (size_t row = 0; row < table.row_count; row++) {
        text.length = 0;
        table_append_json_members(&table, row, &text);
        fprintf(out, "%s\n  {%s}", row ? "," : "", bytes_string(&text));
    }
    fputs(table.row_count ? "\n]}\n" : "]}\n", out);
    close_table(&table);
    bytes_free(&text);
}
