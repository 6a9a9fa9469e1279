/* Prints a table for a person, a script or a spreadsheet. */
#include <inttypes.h>
#include <limits.h>

#include "base/text.h"
#include "store/evidence.h"
#include "views/table/print.h"
#include "views/table/table.h"
#include "views/text/labels.h"

enum {
    WIDEST_NAME = 44,
    GAP = 2
};

static void write_out(struct bytes *text, FILE *out)
{
    fputs(bytes_string(text), out);
    text->length = 0;
}

/* For scripts */

static struct label exact(enum column_type type, struct value value)
{
    if (type == COLUMN_FLAG)
        return label_printf(value.flag ? "true" : "false");
    if (type == COLUMN_STRIDE)
        return label_printf("%" PRId64, value.stride);
    if (type == COLUMN_PERCENT || type == COLUMN_REAL)
        return label_printf("%.15g", value.real);
    return label_printf("%" PRIu64, value.number);
}

void table_put_members(const struct table *table, size_t row, struct json_writer *json)
{
    struct value values[TABLE_MAX_COLUMNS];
    table_row(table, row, values);
    for (size_t at = 0; at < TABLE_MAX_COLUMNS; at++) {
        const struct column *column = &table->columns[at];
        if (!column->key)
            continue;
        if (!values[at].known)
            json_printf(json, "%s: null", column->key);
        else if (column_is_text(column->type))
            json_printf(json, "%s: %s", column->key, values[at].text);
        else
            json_put_raw(json, column->key, exact(column->type, values[at]).text);
    }
}

void table_put_rows(const struct table *table, const char *key, struct json_writer *json)
{
    json_printf(json, "%s: [", key);
    for (size_t row = 0; row < table->row_count; row++) {
        json_printf(json, "\n  {");
        table_put_members(table, row, json);
        json_printf(json, "}\n");
    }
    json_printf(json, "]");
}

/* Without `values`, this is the header. */
static void append_csv_line(const struct table *table, const struct value *values,
                            struct bytes *out)
{
    const char *separator = "";
    for (size_t at = 0; at < TABLE_MAX_COLUMNS; at++) {
        const struct column *column = &table->columns[at];
        if (!column->key)
            continue;
        bytes_append_string(out, separator);
        separator = ",";
        if (!values)
            bytes_append_string(out, column->key);
        else if (values[at].known && column_is_text(column->type))
            text_append_csv(out, values[at].text);
        else if (values[at].known)
            bytes_append_string(out, exact(column->type, values[at]).text);
    }
    bytes_append_byte(out, '\n');
}

static void print_csv(const struct table *table, struct bytes *line, FILE *out)
{
    append_csv_line(table, NULL, line);
    write_out(line, out);
    for (size_t row = 0; row < table->row_count; row++) {
        struct value values[TABLE_MAX_COLUMNS];
        table_row(table, row, values);
        append_csv_line(table, values, line);
        write_out(line, out);
    }
}

/* For people */

static struct label marked(struct value value, struct label number)
{
    return value.is_estimate ? label_printf("~%.32s", number.text) : number;
}

static struct label readable(const struct table *table, size_t column, const struct value *values)
{
    const struct value value = values[column];
    if (!value.known)
        return label_printf("-");
    if (value.is_kernel)
        return label_kernel(value.text, WIDEST_NAME);
    switch (table->columns[column].type) {
    case COLUMN_TEXT:
        return label_printf("%s", value.text);
    case COLUMN_NAME:
        return label_short_name(value.text, WIDEST_NAME);
    case COLUMN_SCOPE:
        return label_in_function(
            value.text, values[column + 1].known ? values[column + 1].text : "", WIDEST_NAME);
    case COLUMN_FILE:
        return label_file_line(value.text,
                               values[column + 1].known ? values[column + 1].number : 0);
    case COLUMN_PATH:
        return label_path(value.text, WIDEST_NAME);
    case COLUMN_NUMBER:
        return label_printf("%" PRIu64, value.number);
    case COLUMN_AMOUNT:
        return marked(value, number_grouped(value.number));
    case COLUMN_BYTES:
        return marked(value, number_size(value.number));
    case COLUMN_TIME:
    case COLUMN_NANOSECONDS:
        return marked(value, trace_has_real_time(table->model) ||
                                     table->columns[column].type != COLUMN_TIME
                                 ? number_duration(value.number)
                                 : number_grouped(value.number));
    case COLUMN_STRIDE:
        return label_stride(value.stride);
    case COLUMN_PERCENT:
        return number_percent(value.real);
    case COLUMN_REAL:
        return label_printf("%.1f", value.real);
    default:
        return label_printf(value.flag ? "yes" : "no");
    }
}

/* A column in which nothing is known gets no width, and is left out. */
static void measure(const struct table *table, bool utf8, int *widths)
{
    for (size_t row = 0; row < table->row_count; row++) {
        struct value values[TABLE_MAX_COLUMNS];
        table_row(table, row, values);
        for (size_t at = 0; at < TABLE_MAX_COLUMNS; at++) {
            const struct column *column = &table->columns[at];
            if (!column->key || !column->title || !values[at].known)
                continue;
            const int width = text_width(readable(table, at, values).text, utf8);
            widths[at] = MAX(MAX(widths[at], width), (int)strlen(column->title));
        }
    }
}

/* Without `values`, this is the header. */
static void append_text_line(const struct table *table, const struct value *values,
                             const int *widths, bool utf8, struct bytes *out)
{
    int owed = 0; /* spaces, which are written only if something follows them */
    for (size_t at = 0; at < TABLE_MAX_COLUMNS; at++) {
        if (widths[at] == 0)
            continue;
        const struct column *column = &table->columns[at];
        const struct label cell =
            values ? readable(table, at, values) : label_printf("%s", column->title);
        const int padding = widths[at] - text_width(cell.text, utf8);
        const bool to_the_left = column_is_text(column->type) || column->type == COLUMN_FLAG;
        bytes_printf(out, "%*s", owed + (to_the_left ? 0 : padding), "");
        text_append_safe(out, cell.text, utf8);
        owed = GAP + (to_the_left ? padding : 0);
    }
    bytes_append_byte(out, '\n');
}

static void print_text(const struct table *table, struct bytes *line, FILE *out)
{
    const bool utf8 = text_locale_is_utf8();
    int widths[TABLE_MAX_COLUMNS] = {0};
    measure(table, utf8, widths);
    if (table->row_count)
        append_text_line(table, NULL, widths, utf8, line);
    for (size_t row = 0; row < table->row_count; row++) {
        struct value values[TABLE_MAX_COLUMNS];
        table_row(table, row, values);
        append_text_line(table, values, widths, utf8, line);
        write_out(line, out);
    }
    if (table->row_count && table->note.length)
        fputc('\n', out);
    print_paragraphs(bytes_slice(&table->note), 0, INT_MAX, out);
}

void table_print(const struct table *table, enum table_style style, FILE *out)
{
    struct bytes line = {0};
    if (style == STYLE_JSON) {
        struct json_writer json = {.file = out};
        json_printf(&json, "{");
        table_put_rows(table, "rows", &json);
        json_printf(&json, "}");
    } else {
        (style == STYLE_CSV ? print_csv : print_text)(table, &line, out);
    }
    bytes_free(&line);
}
