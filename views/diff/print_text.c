/* A diff as text. */
#include "base/alloc.h"
#include "base/text.h"
#include "views/diff/labels.h"
#include "views/diff/print.h"

enum {
    WIDEST_NAME = 40
};

static void print_titles(const struct diff *diff, FILE *out)
{
    struct bytes text = {0};
    for (enum diff_side side = BEFORE; side < SIDE_COUNT; side++) {
        const struct model *model = diff->models[side];
        bytes_append_string(&text, side == BEFORE ? "before  " : "after   ");
        text_append_safe(&text, model_string(model, model->overview.title), text_locale_is_utf8());
        bytes_append_byte(&text, '\n');
    }
    fprintf(out, "%s\n", bytes_string(&text));
    bytes_free(&text);
}

/* Amounts differ in unit from row to row, so a table's typed columns cannot hold them. */
static void print_metrics(const char *title, const struct change_labels *labels, FILE *out)
{
    fprintf(out, "%-19s %13s %13s %14s", title, labels->before.text, labels->after.text,
            labels->change.text);
}

static void print_totals(const struct diff *diff, FILE *out)
{
    print_metrics("", &(struct change_labels){{"before"}, {"after"}, {"change"}, {""}}, out);
    fputc('\n', out);
    for (enum diff_total total = 0; total < DIFF_TOTAL_COUNT; total++) {
        if (diff->totals[total].of[BEFORE] == UNKNOWN && diff->totals[total].of[AFTER] == UNKNOWN)
            continue;
        const struct change_labels labels = diff_total_labels(diff, total);
        print_metrics(diff_total_title(diff, total).text, &labels, out);
        fprintf(out, labels.percent.text[0] ? " %7s\n" : "%s\n", labels.percent.text);
    }
}

static void print_similarity(const struct tree_similarity *similarity, FILE *out)
{
    if (!similarity->known)
        return;
    fprintf(out, "\ntrees   %s\n", diff_similarity_label(similarity).text);
    fprintf(out, "edges   %s in both, %s only before, %s only after\n",
            number_grouped(similarity->shared_edges).text,
            number_grouped(similarity->edges[BEFORE] - similarity->shared_edges).text,
            number_grouped(similarity->edges[AFTER] - similarity->shared_edges).text);
}

enum {
    STATUS,
    NAME,
    WHERE,
    METRIC,
    WAS,
    IS,
    CHANGE,
    ALSO
};

static const struct column columns[] = {
    [STATUS] = {"status", "status", COLUMN_TEXT}, [NAME] = {"name", "name", COLUMN_TEXT},
    [WHERE] = {"where", "where", COLUMN_TEXT},    [METRIC] = {"metric", "metric", COLUMN_TEXT},
    [WAS] = {"before", "before", COLUMN_TEXT},    [IS] = {"after", "after", COLUMN_TEXT},
    [CHANGE] = {"change", "change", COLUMN_TEXT}, [ALSO] = {"also", "also", COLUMN_TEXT},
};

struct listing {
    const struct diff *diff;
    VEC(const struct diff_row *) rows;
    /* The text of the row last described. */
    struct label name;
    struct label where;
    struct change_labels labels;
    struct bytes also;
};

static void describe(const struct table *table, size_t index, struct value *values)
{
    struct listing *listing = table->rows;
    const struct diff_row *row = listing->rows.items[index];
    listing->name = diff_row_label(listing->diff, row, WIDEST_NAME);
    listing->where = diff_row_location(listing->diff, row);
    listing->labels = diff_metric_labels(listing->diff, row, row->lead);
    listing->also.length = 0;
    diff_append_changes(listing->diff, row, row->lead, &listing->also);
    values[STATUS] = value_text(diff_status_name(row->status));
    values[NAME] = value_text(listing->name.text);
    values[WHERE] = value_text(listing->where.text);
    values[METRIC] = value_text(diff_metric_name(row->kind, row->lead));
    values[WAS] = value_text(listing->labels.before.text);
    values[IS] = value_text(listing->labels.after.text);
    values[CHANGE] = value_text(listing->labels.change.text);
    values[ALSO] = value_text(bytes_string(&listing->also));
}

static void print_rows(const struct diff *diff, struct diff_choice choice, FILE *out)
{
    struct listing listing = {.diff = diff};
    vec_each (const struct diff_row, row, &diff->rows)
        if (diff_row_is_listed(row, choice.all))
            vec_push(&listing.rows, row);
    struct table table = {.model = diff->models[AFTER],
                          .rows = &listing,
                          .row_count = MIN(listing.rows.count, choice.top),
                          .describe = describe};
    table_set_columns(&table, columns, COUNT_OF(columns));
    fputc('\n', out);
    table_print(&table, STYLE_TEXT, out);
    if (listing.rows.count == 0)
        fprintf(out, "%s\n", diff_why_no_rows(diff));
    else if (table.row_count < listing.rows.count)
        fprintf(out, "and %s more\n", number_grouped(listing.rows.count - table.row_count).text);
    vec_free(&listing.rows);
    bytes_free(&listing.also);
}

void diff_print_text(const struct diff *diff, struct diff_choice choice, FILE *out)
{
    print_titles(diff, out);
    print_totals(diff, out);
    print_similarity(&diff->similarity, out);
    print_rows(diff, choice, out);
    struct bytes caveats = {0};
    diff_append_caveats(diff, &caveats);
    if (caveats.length)
        fprintf(out, "\n%s", bytes_string(&caveats));
    bytes_free(&caveats);
}
