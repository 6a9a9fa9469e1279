/* `catscope query`: prints the result of SQL as text, JSON or CSV, as its rows come. */
#include <inttypes.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "tui/commands/command.h"
#include "views/sql/sql.h"
#include "views/table/print.h"
#include "views/text/labels.h"

enum {
    ROWS_AT_ONCE = 1024,
    WIDEST_COLUMN = 60, /* on a terminal, a longer value is shortened unless it comes last */
    HELP_WIDTH = 78
};

struct printer {
    enum table_style style;
    bool shortens;
    struct json_writer json;
    int *widths; /* of the first rows; negative to align to the left */
    struct bytes line;
};

static void measure(struct printer *printer, const struct sql_rows *rows)
{
    const bool utf8 = text_locale_is_utf8();
    struct label room;
    printer->widths = NEW_ARRAY(int, rows->names.count);
    for (size_t column = 0; column < rows->names.count; column++) {
        int width = text_width(rows->names.items[column], utf8);
        bool has_text = false;
        for (size_t row = 0; row < rows->count; row++) {
            const struct sql_value value = sql_row(rows, row)[column];
            width = MAX(width, text_width(sql_value_text(value, &room), utf8));
            has_text = has_text || value.type == SQL_TEXT;
        }
        printer->widths[column] = MIN(width, (int)WIDEST_COLUMN) * (has_text ? -1 : 1);
    }
}

/* Without `values`, this is the header. */
static void print_line(struct printer *printer, const struct sql_rows *rows,
                       const struct sql_value *values)
{
    const bool utf8 = text_locale_is_utf8();
    struct bytes *line = &printer->line;
    struct label room;
    int owed = 0; /* spaces, which are written only if something follows them */
    line->length = 0;
    for (size_t column = 0; column < rows->names.count; column++) {
        const struct sql_value value =
            values ? values[column]
                   : (struct sql_value){SQL_TEXT, .text = rows->names.items[column]};
        const char *text = sql_value_text(value, &room);
        if (printer->style == STYLE_CSV) {
            bytes_append_string(line, column ? "," : "");
            if (value.type != SQL_NULL)
                (value.type == SQL_TEXT ? text_append_csv : bytes_append_string)(line, text);
            continue;
        }
        if (printer->shortens && column + 1 < rows->names.count &&
            text_width(text, utf8) > WIDEST_COLUMN) {
            room = label_short_name(text, WIDEST_COLUMN);
            text = room.text;
        }
        const int width = printer->widths[column];
        const int padding = MAX(abs(width) - text_width(text, utf8), 0);
        bytes_printf(line, "%*s", owed + (width < 0 ? 0 : padding), "");
        text_append_safe(line, text, utf8);
        owed = 2 + (width < 0 ? padding : 0);
    }
    puts(bytes_string(line));
}

static void print_object(struct json_writer *json, const struct sql_rows *rows,
                         const struct sql_value *values)
{
    json_printf(json, "\n  {");
    for (size_t column = 0; column < rows->names.count; column++) {
        const char *name = rows->names.items[column];
        const struct sql_value value = values[column];
        if (value.type == SQL_INTEGER)
            json_printf(json, "%s: %" PRId64, name, value.integer);
        else if (value.type == SQL_REAL)
            json_printf(json, "%s: %g", name, value.real);
        else
            json_printf(json, "%s: %s", name, value.type == SQL_TEXT ? value.text : NULL);
    }
    json_printf(json, "}\n");
}

static bool print_result(struct sql *sql, enum table_style style, struct error *error)
{
    struct printer printer = {
        .style = style, .shortens = isatty(STDOUT_FILENO), .json.file = stdout};
    struct sql_rows rows = {.has_more = true};
    while (rows.has_more && !ferror(stdout) && sql_read(sql, ROWS_AT_ONCE, &rows, error)) {
        if (!printer.widths) {
            measure(&printer, &rows);
            if (style == STYLE_JSON)
                json_printf(&printer.json, "{rows: [");
            else
                print_line(&printer, &rows, NULL);
        }
        for (size_t row = 0; row < rows.count; row++)
            if (style == STYLE_JSON)
                print_object(&printer.json, &rows, sql_row(&rows, row));
            else
                print_line(&printer, &rows, sql_row(&rows, row));
    }
    if (style == STYLE_JSON && !error->failed)
        json_printf(&printer.json, "]}");
    sql_rows_free(&rows);
    bytes_free(&printer.line);
    free(printer.widths);
    return !error->failed;
}

static enum exit_status run(const struct arguments *arguments, struct error *error)
{
    if (arguments->operands.count < 2)
        return usage_error(error, "give a query, in quotes, and then a trace");
    enum table_style style;
    struct import_request request;
    if (!command_style(arguments, &style, error) || !inputs_request(arguments, 1, &request, error))
        return EXIT_USAGE;
    struct store *store = inputs_open(&request, error);
    if (!store)
        return EXIT_FAILED;
    inputs_print_warnings(store);
    struct sql *sql = sql_open(store, arguments->operands.items[0], &(size_t){0}, error);
    const enum exit_status status = !sql && !store_error(store)              ? EXIT_USAGE
                                    : sql && print_result(sql, style, error) ? EXIT_DONE
                                                                             : EXIT_FAILED;
    sql_close(sql);
    inputs_close(store, error);
    return status;
}

static void print_help(FILE *out)
{
    struct bytes tables = {0};
    sql_append_tables(&tables);
    fputs("\ntables:\n", out);
    print_paragraphs(bytes_slice(&tables), 2, HELP_WIDTH, out);
    bytes_free(&tables);
}

const struct command query_command = {
    .name = "query",
    .synopsis = "query SQL INPUT...",
    .description = "run read-only SQL on a trace",
    .options = OPTION_BIT(OPTION_JSON) | OPTION_BIT(OPTION_CSV) | IMPORT_OPTIONS,
    .run = run,
    .print_help = print_help,
};
