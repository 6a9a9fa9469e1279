/* A connection that has the store's tables, and can do nothing but read them. */
#include "views/sql/sql.h"

#include "base/alloc.h"
#include "views/sql/sqlite/virtual.h"

enum {
    LONGEST_VALUE = 16 << 20,
    STEPS_BETWEEN_REPORTS = 20000,
    QUOTED_BYTES = 24
};

struct sql {
    struct store *store;
    sqlite3 *database;
    sqlite3_stmt *statement;
    int status; /* of the last step, whose row is not yet read; SQLITE_OK before the first */
};

_Static_assert(TRACK_THREAD == 0 && TRACK_STREAM == 1 && TRACK_ASYNC == 2 && TRACK_COUNTER == 3,
               "as the views have them");

/* A source's own ids are kept only as the names of threads and processes that have no other. */
static const char views[] =
    "CREATE VIEW track AS SELECT id, name, process_id AS upid, CASE kind WHEN 0 THEN 'thread' "
    "  WHEN 1 THEN 'stream' WHEN 2 THEN 'async' ELSE 'counter' END AS type, lane_of_id AS "
    "parent_id, "
    "  CASE kind WHEN 1 THEN device END AS device FROM store_tracks;"
    "CREATE VIEW thread_track AS SELECT id, name, coalesce(lane_of_id, id) AS utid FROM "
    "store_tracks WHERE kind < 2;"
    "CREATE VIEW thread AS SELECT id AS utid, id, CASE WHEN name GLOB 'thread [0-9]*' OR name GLOB "
    "'stream [0-9]*' "
    "  THEN CAST(substr(name, 8) AS INTEGER) END AS tid, name, process_id AS upid "
    "  FROM store_tracks WHERE kind < 2 AND lane_of_id IS NULL;"
    "CREATE VIEW process AS SELECT id AS upid, id, CASE WHEN name GLOB 'process [0-9]*' "
    "  THEN CAST(substr(name, 9) AS INTEGER) END AS pid, name, rank, host FROM store_processes;"
    "CREATE VIEW counter AS SELECT id, ts, track_id, value FROM store_counter;"
    "CREATE VIEW counter_track AS SELECT id, name, process_id AS upid FROM store_tracks WHERE kind "
    "= 3;"
    "CREATE VIEW process_counter_track AS SELECT * FROM counter_track;"
    "CREATE VIEW trace_bounds AS SELECT 0 AS start_ts, \"end\" AS end_ts FROM store_overview;"
    "CREATE VIEW thread_slice AS SELECT s.*, s.kind, s.exact, s.weight, s.ts_end, "
    "coalesce(t.lane_of_id, t.id) AS utid, "
    "  t.name AS thread_name, p.id AS upid, p.name AS process_name, p.rank FROM slice s "
    "  JOIN store_tracks t ON t.id = s.track_id JOIN store_processes p ON p.id = t.process_id "
    "WHERE t.kind < 2;"
    "CREATE VIEW calls AS SELECT s.id, s.name, s.ts AS start, s.dur AS duration, t.name AS track, "
    "p.rank, "
    "  s.track_id, s.arg_set_id FROM slice s JOIN store_tracks t ON t.id = s.track_id "
    "  JOIN store_processes p ON p.id = t.process_id WHERE s.exact AND s.kind != 'marker';";

static int authorize(void *unused, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)unused, (void)database, (void)view;
    bool is_allowed =
        action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE;
    if (action == SQLITE_FUNCTION)
        is_allowed = !slice_is_any(slice_of(second), WORDS("load_extension", "fts3_tokenizer"));
    else if (action == SQLITE_PRAGMA)
        is_allowed =
            slice_starts_with_any_caseless(slice_of(first), WORDS("table_info", "table_xinfo"));
    else if (action ==
             SQLITE_UPDATE) /* SQLite asks as a virtual table is declared, and does not write. */
        is_allowed = strcmp(first, "sqlite_master") == 0;
    return is_allowed ? SQLITE_OK : SQLITE_DENY;
}

static int is_stopped(void *store)
{
    return !store_report_progress(store);
}

static bool connect_to_store(struct sql *sql)
{
    if (sqlite3_open_v2(":memory:", &sql->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return false;
    store_tables_register(sql->database, sql->store);
    series_tables_register(sql->database, sql->store);
    report_tables_register(sql->database, sql->store);
    args_register(sql->database, sql->store);
    functions_register(sql->database);
    const int status = sqlite3_exec(sql->database, views, NULL, NULL, NULL);
    sqlite3_limit(sql->database, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(sql->database, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    sqlite3_set_authorizer(sql->database, authorize, NULL);
    sqlite3_progress_handler(sql->database, STEPS_BETWEEN_REPORTS, is_stopped, sql->store);
    return status == SQLITE_OK;
}

/* Perfetto's queries first ask for the views that are always there here. */
static const char *past_includes(const char *text)
{
    text += strspn(text, " \t\r\n");
    while (sqlite3_strnicmp(text, "include perfetto ", (int)strlen("include perfetto ")) == 0 &&
           strchr(text, ';')) {
        text = strchr(text, ';') + 1;
        text += strspn(text, " \t\r\n");
    }
    return text;
}

/* Where SQLite gives no place, its message mostly ends in the name at fault, or quotes it. */
static const char *place_of_mistake(sqlite3 *database, const char *statement)
{
#if SQLITE_VERSION_NUMBER >= 3038000
    if (sqlite3_error_offset(database) >= 0)
        return statement + MIN((size_t)sqlite3_error_offset(database), strlen(statement));
#endif
    struct slice name = slice_of(sqlite3_errmsg(database));
    name =
        slice_take_past(&name, "\"") ? slice_take_until(&name, '"') : slice_after_last(name, ' ');
    const char *found = memmem(statement, strlen(statement), name.data, name.length);
    return found ? found : statement + strlen(statement);
}

static void set_mistake(const char *text, const char *at, const char *message, struct error *error)
{
    size_t line = 1;
    size_t column = 1;
    for (const char *letter = text; letter < at; letter++) {
        line += *letter == '\n';
        column = *letter == '\n' ? 1 : column + ((*letter & 0xc0) != 0x80);
    }
    error_set(error, "%s, at line %zu, column %zu%s%.*s", message, line, column, *at ? ": " : "",
              (int)MIN(strcspn(at, "\n"), (size_t)QUOTED_BYTES), at);
}

/* Returns where the mistake is, or NULL. */
static const char *prepare(struct sql *sql, const char *text, struct error *error)
{
    const char *at = past_includes(text);
    const char *rest = NULL;
    const char *message = NULL;
    sqlite3_stmt *second = NULL;
    const int status = sqlite3_prepare_v2(sql->database, at, -1, &sql->statement, &rest);
    if (status == SQLITE_AUTH || (sql->statement && !sqlite3_stmt_readonly(sql->statement))) {
        message = "a query can only read, with SELECT or WITH";
    } else if (status != SQLITE_OK) {
        at = place_of_mistake(sql->database, at);
        message = sqlite3_errmsg(sql->database);
    } else if (!sql->statement) {
        message = "there is no query";
    } else if (sqlite3_prepare_v2(sql->database, rest, -1, &second, NULL) != SQLITE_OK || second) {
        at = rest + strspn(rest, " \t\r\n");
        message = "give one statement at a time";
    }
    if (message)
        set_mistake(text, at, message, error);
    sqlite3_finalize(second);
    return message ? at : NULL;
}

struct sql *sql_open(struct store *store, const char *text, size_t *place, struct error *error)
{
    struct sql *sql = NEW(struct sql);
    sql->store = store;
    const char *mistake = text;
    if (connect_to_store(sql))
        mistake = prepare(sql, text, error);
    else
        error_set(error, "cannot start SQLite: %s", sqlite3_errmsg(sql->database));
    if (!mistake)
        return sql;
    *place = (size_t)(mistake - text);
    sql_close(sql);
    return NULL;
}

static const char *keep_text(struct sql_rows *rows, const void *text)
{
    return intern_key(&rows->texts, intern_add(&rows->texts, slice_of(text ? text : ""))).data;
}

static struct sql_value value_of(sqlite3_stmt *statement, int column, struct sql_rows *rows)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        return (struct sql_value){.type = SQL_NULL};
    case SQLITE_INTEGER:
        return (struct sql_value){SQL_INTEGER, .integer = sqlite3_column_int64(statement, column)};
    case SQLITE_FLOAT:
        return (struct sql_value){SQL_REAL, .real = sqlite3_column_double(statement, column)};
    default:
        return (struct sql_value){SQL_TEXT,
                                  .text = keep_text(rows, sqlite3_column_text(statement, column))};
    }
}

bool sql_read(struct sql *sql, size_t most, struct sql_rows *rows, struct error *error)
{
    sql_rows_free(rows);
    if (sql->status == SQLITE_OK)
        sql->status = sqlite3_step(sql->statement);
    const int columns = sqlite3_column_count(sql->statement);
    for (int column = 0; column < columns; column++)
        vec_push(&rows->names, keep_text(rows, sqlite3_column_name(sql->statement, column)));
    for (; sql->status == SQLITE_ROW && rows->count < most; rows->count++) {
        for (int column = 0; column < columns; column++)
            vec_push(&rows->values, value_of(sql->statement, column, rows));
        sql->status = sqlite3_step(sql->statement);
    }
    rows->has_more = sql->status == SQLITE_ROW;
    if (store_error(sql->store) || store_is_stopped(sql->store))
        return error_set(error, "%s",
                         store_error(sql->store) ? store_error(sql->store) : "stopped");
    if (sql->status == SQLITE_FULL || sql->status == SQLITE_IOERR || sql->status == SQLITE_CANTOPEN)
        return error_set(error, "%s, in sorting; TMPDIR chooses where",
                         sqlite3_errmsg(sql->database));
    return rows->has_more || sql->status == SQLITE_DONE ||
           error_set(error, "%s", sqlite3_errmsg(sql->database));
}

void sql_close(struct sql *sql)
{
    if (!sql)
        return;
    sqlite3_finalize(sql->statement);
    sqlite3_close(sql->database);
    free(sql);
}
