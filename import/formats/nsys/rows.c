/* Queries that suit whichever tables and columns an export has. */
#include "import/formats/nsys/reader.h"

#ifdef HAVE_SQLITE3

#include <inttypes.h>

#define RUNTIME_TABLE "CUPTI_ACTIVITY_KIND_RUNTIME"

static void fail_at(const struct nsys_rows *rows, const char *cause)
{
    error_set(rows->reader->error, "%s: table %s, row %" PRIu64 ": %s",
              rows->reader->reading->input->name, rows->table, MAX(rows->row, 1), cause);
}

static struct nsys_rows start_query(struct nsys_reader *reader, const char *table, const char *sql)
{
    struct nsys_rows rows = {.reader = reader, .table = table};
    if (sqlite3_prepare_v2(reader->database, sql, -1, &rows.statement, NULL) != SQLITE_OK)
        fail_at(&rows, sqlite3_errmsg(reader->database));
    return rows;
}

/* SQL views are ignored: one could run for ever. */
bool nsys_has_column(struct nsys_reader *reader, const char *table, const char *column)
{
    struct nsys_rows rows = start_query(
        reader, "sqlite_master",
        "SELECT 1 FROM sqlite_master AS m, pragma_table_info(?1) AS c WHERE m.type = 'table' "
        "AND m.name = ?1 AND (?2 IS NULL OR c.name = ?2)");
    if (rows.statement) {
        sqlite3_bind_text(rows.statement, 1, table, -1, SQLITE_STATIC);
        sqlite3_bind_text(rows.statement, 2, column, -1, SQLITE_STATIC);
    }
    const bool found = nsys_next(&rows);
    nsys_stop(&rows);
    return found;
}

/* Correlation ids count within a process. Of nested calls that share one, the innermost counts. */
static void append_caller(struct nsys_reader *reader, const char *table, struct bytes *sql)
{
    if (nsys_has_column(reader, RUNTIME_TABLE, "correlationId") &&
        nsys_has_column(reader, table, "correlationId") &&
        nsys_has_column(reader, table, "globalPid"))
        bytes_printf(sql,
                     ", r.globalTid, max(r.start) FROM %s AS t LEFT JOIN " RUNTIME_TABLE " AS r "
                     "ON r.correlationId = t.correlationId AND t.correlationId != 0 "
                     "AND r.globalTid >> 24 = t.globalPid >> 24 GROUP BY t.rowid",
                     table);
    else
        bytes_printf(sql, ", NULL, NULL FROM %s AS t", table);
}

struct nsys_rows nsys_select(struct nsys_reader *reader, const struct nsys_query *query)
{
    struct nsys_rows rows = {.reader = reader, .table = query->table};
    if (!nsys_has_column(reader, query->table, NULL))
        return rows;

    struct bytes sql = {0};
    bytes_append_string(&sql, query->distinct ? "SELECT DISTINCT " : "SELECT ");
    for (int at = 0; query->columns[at]; at++) {
        const char *column = query->columns[at];
        bytes_append_string(&sql, at ? ", " : "");
        if (nsys_has_column(reader, query->table, column))
            bytes_printf(&sql, "t.\"%s\"", column);
        else if (at >= query->required)
            bytes_append_string(&sql, "NULL");
        else
            error_set(reader->error, "%s: table %s has no column \"%s\"",
                      reader->reading->input->name, query->table, column);
    }
    if (query->with_caller)
        append_caller(reader, query->table, &sql);
    else
        bytes_printf(&sql, " FROM %s AS t", query->table);
    if (query->order)
        bytes_printf(&sql, " ORDER BY %s", query->order);
    if (!reader->error->failed)
        rows = start_query(reader, query->table, bytes_string(&sql));
    bytes_free(&sql);
    return rows;
}

void nsys_stop(struct nsys_rows *rows)
{
    sqlite3_finalize(rows->statement);
    rows->statement = NULL;
}

bool nsys_next(struct nsys_rows *rows)
{
    if (rows->statement && !rows->reader->error->failed) {
        rows->row++;
        const int status = sqlite3_step(rows->statement);
        if (status == SQLITE_ROW)
            return true;
        if (status != SQLITE_DONE)
            fail_at(rows, sqlite3_errmsg(rows->reader->database));
    }
    nsys_stop(rows);
    return false;
}

bool nsys_is_null(const struct nsys_rows *rows, int column)
{
    return sqlite3_column_type(rows->statement, column) == SQLITE_NULL;
}

int64_t nsys_integer(const struct nsys_rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

struct slice nsys_text(const struct nsys_rows *rows, int column)
{
    return sqlite_text_at(rows->statement, column);
}

int64_t nsys_time(const struct nsys_rows *rows, int column)
{
    const bool is_integer = sqlite3_column_type(rows->statement, column) == SQLITE_INTEGER;
    const int64_t time = nsys_integer(rows, column);
    if (is_integer && time > -SINK_TIME_LIMIT && time < SINK_TIME_LIMIT) {
        rows->reader->latest_time = MAX(rows->reader->latest_time, time);
        return time;
    }
    fail_at(rows, is_integer ? "a time is out of range" : "a time is missing, or no integer");
    return 0;
}

struct slice nsys_string(const struct nsys_rows *rows, int column)
{
    sqlite3_stmt *lookup = rows->reader->string_lookup;
    if (nsys_is_null(rows, column))
        return slice_of("");
    sqlite3_reset(lookup);
    sqlite3_bind_int64(lookup, 1, nsys_integer(rows, column));
    const int status = sqlite3_step(lookup);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        fail_at(rows, sqlite3_errmsg(rows->reader->database));
    return status == SQLITE_ROW ? sqlite_text_at(lookup, 0) : slice_of("");
}

#endif
