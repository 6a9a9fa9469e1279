/* A table for each report, with the rows and keys of its CSV. */
#include "views/reports/report.h"
#include "views/sql/sqlite/virtual.h"

struct report_rows {
    struct table table;
    size_t place_of_column[TABLE_MAX_COLUMNS];
};

struct report_cursor {
    size_t next;
    struct value values[TABLE_MAX_COLUMNS];
    struct intern
        texts; /* a report may reuse its own for the next row, which another cursor reads */
};

static const char *type_of(enum column_type type)
{
    return column_is_text(type)                            ? "TEXT"
           : type == COLUMN_PERCENT || type == COLUMN_REAL ? "REAL"
                                                           : "INTEGER";
}

static bool open_table(struct virtual_table *table, struct error *error)
{
    struct report_rows *rows = table->state;
    const struct report *report = report_at(table->which);
    rows->table.model = table->model;
    report->build(table->store, &QUERY_EVERYTHING, &rows->table);
    size_t count = 0;
    for (size_t at = 0; rows->table.describe && at < TABLE_MAX_COLUMNS; at++) {
        const struct column *column = &rows->table.columns[at];
        if (column->key) {
            table_declare(table, column->key, type_of(column->type), false);
            rows->place_of_column[count++] = at;
        }
    }
    table->rows = (double)rows->table.row_count;
    return count || error_set(error, "%s is not a table; `catscope report %s --json` has it",
                              report->name, report->name);
}

static void close_table(struct virtual_table *table)
{
    struct report_rows *rows = table->state;
    if (report_at(table->which)->release)
        report_at(table->which)->release(&rows->table);
    table_free(&rows->table);
}

static double share(const struct virtual_table *table, struct constraint constraint)
{
    (void)table, (void)constraint;
    return 1;
}

static void start(struct table_cursor *cursor, const struct constraint *constraints, size_t count)
{
    (void)constraints, (void)count;
    ((struct report_cursor *)cursor->state)->next = 0;
}

static bool next(struct table_cursor *cursor)
{
    const struct table *table = &((const struct report_rows *)cursor->table->state)->table;
    struct report_cursor *row = cursor->state;
    if (row->next == table->row_count)
        return false;
    table_row(table, row->next++, row->values);
    for (size_t at = 0; at < TABLE_MAX_COLUMNS; at++)
        if (row->values[at].known && table->columns[at].key &&
            column_is_text(table->columns[at].type))
            row->values[at].text =
                intern_key(&row->texts, intern_add(&row->texts, slice_of(row->values[at].text)))
                    .data;
    return true;
}

static void close_cursor(struct table_cursor *cursor)
{
    intern_free(&((struct report_cursor *)cursor->state)->texts);
}

static void put(struct table_cursor *cursor, int column, sqlite3_context *out)
{
    const struct report_rows *rows = cursor->table->state;
    const size_t place = rows->place_of_column[column];
    const enum column_type type = rows->table.columns[place].type;
    const struct value value = ((const struct report_cursor *)cursor->state)->values[place];
    if (!value.known)
        return;
    if (column_is_text(type))
        put_text(out, value.text);
    else if (type == COLUMN_PERCENT || type == COLUMN_REAL)
        sqlite3_result_double(out, value.real);
    else if (type == COLUMN_STRIDE)
        sqlite3_result_int64(out, value.stride);
    else
        put_count(out, type == COLUMN_FLAG ? value.flag : value.number);
}

static uint64_t id_of(struct table_cursor *cursor)
{
    return ((const struct report_cursor *)cursor->state)->next;
}

void report_tables_register(sqlite3 *database, struct store *store)
{
    static const struct table_type type = {
        .state_size = sizeof(struct report_rows),
        .cursor_size = sizeof(struct report_cursor),
        .open = open_table,
        .share = share,
        .start = start,
        .next = next,
        .put = put,
        .id = id_of,
        .close = close_table,
        .close_cursor = close_cursor,
    };
    for (size_t at = 0; report_at(at); at++)
        table_register(database, store, report_at(at)->name, &type, at);
}
