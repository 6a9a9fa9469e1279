/*
 * rocpd, in versions 3 and 4 of its schema. Each process has its own tables, whose names end in
 * one suffix; a merged database has several. In the queries below, @ stands for that suffix.
 */
#include "import/formats/common/sqlite_file.h"
#include "import/formats/rocprof/rocprof.h"

#ifdef HAVE_SQLITE3

#include "base/alloc.h"
#include "base/number.h"

#define STRING(id) "(SELECT string FROM \"rocpd_string@\" WHERE id = " id ")"
#define MESSAGE "CASE WHEN json_valid(e.extdata) THEN json_extract(e.extdata, '$.message') END"

enum {
    INSTRUCTIONS_BETWEEN_REPORTS = 100000
};

/* A query's first columns. Those of its fields follow, named as in the JSON, then its extents. */
enum {
    ROW_ID,
    NAME,
    MARKER_MESSAGE,
    ARGUMENT_NAME,
    ARGUMENT_VALUE,
    FIRST_FIELD
};

static const struct query {
    const char *table;
    enum rocprof_kind kind;
    const char *leading; /* from NAME to ARGUMENT_VALUE */
    const char *fields;  /* beside the times, the thread and the correlation id */
    const char *end;
} queries[] = {
    {"rocpd_region", ROCPROF_CALL, STRING("x.name_id") ", " MESSAGE ", a.name, a.value", "",
     "LEFT JOIN \"rocpd_arg@\" a ON a.event_id = x.event_id ORDER BY x.id, a.position"},
    {"rocpd_sample", ROCPROF_CALL, "NULL, " MESSAGE ", NULL, NULL", "", ""},
    {"rocpd_kernel_dispatch", ROCPROF_KERNEL,
     "(SELECT display_name FROM \"rocpd_info_kernel_symbol@\" WHERE id = x.kernel_id), NULL, NULL, "
     "NULL",
     ", x.agent_id agent_id, x.stream_id stream_id, x.queue_id queue_id, workgroup_size_x "
     "workgroup, workgroup_size_y, workgroup_size_z, grid_size_x grid, grid_size_y, grid_size_z",
     ""},
    {"rocpd_memory_copy", ROCPROF_COPY, STRING("x.name_id") ", NULL, NULL, NULL",
     ", dst_agent_id agent_id, src_agent_id src_agent_id, x.stream_id stream_id, size bytes", ""},
    {"rocpd_memory_allocate", ROCPROF_MEMORY, "x.type, NULL, NULL, NULL",
     ", x.agent_id agent_id, address address, size allocation_size", ""},
};

struct database_reader {
    struct rocprof_reader *common;
    sqlite3 *database;
    struct error *error;
    struct slice suffix;
    bool is_version_4;
};

static void fail(const struct database_reader *reader)
{
    error_set(reader->error, "%s: %s", reader->common->reading->input->name,
              sqlite3_errmsg(reader->database));
}

static sqlite3_stmt *start_query(const struct database_reader *reader, const char *text)
{
    struct bytes sql = {0};
    for (struct slice rest = slice_of(text); rest.length;) {
        bytes_append(&sql, slice_take_until(&rest, '@'));
        bytes_append(&sql, rest.length ? reader->suffix : rest);
    }
    sqlite3_stmt *rows = NULL;
    if (sqlite3_prepare_v2(reader->database, bytes_string(&sql), -1, &rows, NULL) != SQLITE_OK)
        fail(reader);
    bytes_free(&sql);
    return rows;
}

/* At the end, or once the reader has failed, it releases the query. */
static bool next_row(const struct database_reader *reader, sqlite3_stmt *rows)
{
    const int status = reader->error->failed ? SQLITE_DONE : sqlite3_step(rows);
    if (status == SQLITE_ROW)
        return true;
    if (status != SQLITE_DONE)
        fail(reader);
    sqlite3_finalize(rows);
    return false;
}

static uint64_t number_at(sqlite3_stmt *rows, int column)
{
    return (uint64_t)sqlite3_column_int64(rows, column);
}

static uint64_t count(const struct database_reader *reader, const char *query)
{
    uint64_t number = 0;
    for (sqlite3_stmt *rows = start_query(reader, query); next_row(reader, rows);)
        number = number_at(rows, 0);
    return number;
}

static bool has_table(const struct database_reader *reader, const char *table)
{
    return count(
               reader,
               label_printf("SELECT count(*) FROM sqlite_master WHERE name = '%s@'", table).text) >
           0;
}

/* Version 4 moves the times, and where a record happened, into tables of their own. */
static void append_source(const struct database_reader *reader, const char *table,
                          struct bytes *sql)
{
    const bool is_instant = strcmp(table, "rocpd_sample") == 0;
    if (reader->is_version_4)
        bytes_printf(sql,
                     "(SELECT y.*, t.tid, t.agent_id, t.queue_id, t.stream_id, (SELECT value FROM "
                     "\"rocpd_timestamp@\" WHERE id = y.%s_id) start, (SELECT value FROM "
                     "\"rocpd_timestamp@\" WHERE id = y.%s_id) \"end\"",
                     is_instant ? "timestamp" : "start", is_instant ? "timestamp" : "end");
    else if (is_instant)
        bytes_append_string(sql, "(SELECT y.*, t.tid, timestamp start, timestamp \"end\"");
    if (reader->is_version_4 || is_instant)
        bytes_printf(sql, " FROM \"%s@\" y LEFT JOIN \"rocpd_track@\" t ON t.id = y.track_id)",
                     table);
    else
        bytes_printf(sql, "\"%s@\"", table);
}

static struct rocprof_record record_of(const struct database_reader *reader, sqlite3_stmt *rows,
                                       enum rocprof_kind kind)
{
    struct rocprof_reader *common = reader->common;
    struct rocprof_record record = {
        .kind = kind,
        .name = sink_string(common->sink, sqlite_text_at(rows, NAME)),
        .message = sink_string(common->sink, sqlite_text_at(rows, MARKER_MESSAGE)),
    };
    for (int column = FIRST_FIELD; column < sqlite3_column_count(rows);) {
        const char *name = sqlite3_column_name(rows, column);
        const size_t field = slice_index_in(slice_of(name), rocprof_fields, FIELD_COUNT);
        if (field < FIELD_COUNT) {
            record.fields[field] = number_at(rows, column++);
            continue;
        }
        args_begin_array(&common->args, name);
        for (int axis = 0; axis < 3; axis++)
            args_add_number(&common->args, "", "%lld", sqlite3_column_int64(rows, column++));
        args_end(&common->args);
    }
    return record;
}

/* A call has a row for each of its arguments. An instant without a message is a counter's value. */
static void read_records(const struct database_reader *reader, const struct query *query)
{
    struct bytes sql = {0};
    bytes_printf(&sql,
                 "SELECT x.id, %s, x.start start_timestamp, x.\"end\" end_timestamp, x.tid "
                 "thread_id, e.stack_id correlation_id%s FROM ",
                 query->leading, query->fields);
    append_source(reader, query->table, &sql);
    bytes_printf(&sql, " x LEFT JOIN \"rocpd_event@\" e ON e.id = x.event_id %s", query->end);

    struct rocprof_record record;
    bool is_open = false;
    uint64_t id = 0;
    uint64_t unread = 0;
    for (sqlite3_stmt *rows = start_query(reader, bytes_string(&sql)); next_row(reader, rows);) {
        if (is_open && number_at(rows, ROW_ID) != id)
            rocprof_add(reader->common, &record);
        if (!is_open || number_at(rows, ROW_ID) != id)
            record = record_of(reader, rows, query->kind);
        id = number_at(rows, ROW_ID);
        is_open = record.name || record.message || query->kind != ROCPROF_CALL;
        unread += !is_open;
        const struct slice name = sqlite_text_at(rows, ARGUMENT_NAME);
        if (is_open && name.length)
            args_add_guessed(&reader->common->args, name, sqlite_text_at(rows, ARGUMENT_VALUE));
    }
    if (is_open)
        rocprof_add(reader->common, &record);
    reading_note_unread(reader->common->reading, slice_of(query->table), unread);
    bytes_free(&sql);
}

static void read_process(struct database_reader *reader)
{
    struct rocprof_reader *common = reader->common;
    rocprof_begin_part(common);
    reader->is_version_4 = has_table(reader, "rocpd_timestamp");
    sqlite3_stmt *rows = start_query(reader, "SELECT pid, command, (SELECT hostname FROM "
                                             "\"rocpd_info_node@\" WHERE id = nid) FROM "
                                             "\"rocpd_info_process@\"");
    while (next_row(reader, rows))
        rocprof_describe_part(common, number_at(rows, 0), sqlite_text_at(rows, 1),
                              sqlite_text_at(rows, 2));
    rows =
        start_query(reader, "SELECT id, type_index FROM \"rocpd_info_agent@\" WHERE type = 'GPU'");
    while (next_row(reader, rows))
        rocprof_define(common, GPU_OF_AGENT, number_at(rows, 0), number_at(rows, 1) + 1);

    for (size_t at = 0; at < COUNT_OF(queries); at++)
        if (has_table(reader, queries[at].table))
            read_records(reader, &queries[at]);
    if (has_table(reader, "rocpd_pmc_event"))
        reading_note_unread(common->reading, slice_of("rocpd_pmc_event"),
                            count(reader, "SELECT count(*) FROM \"rocpd_pmc_event@\""));
}

/* Anything but 0 stops the query. */
static int report_progress(void *common)
{
    return !rocprof_report_progress(common, "reading tables", 0, 0);
}

void rocprof_read_database(struct rocprof_reader *common)
{
    const struct reading *reading = common->reading;
    struct database_reader reader = {.common = common, .error = reading->input->error};
    if (sqlite_open_input(reading, &reader.database)) {
        sqlite3_progress_handler(reader.database, INSTRUCTIONS_BETWEEN_REPORTS, report_progress,
                                 common);
#ifdef SQLITE_DBCONFIG_ENABLE_VIEW /* A view could run for ever. */
        sqlite3_db_config(reader.database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
#endif
        sqlite3_stmt *rows = start_query(
            &reader,
            "SELECT substr(name, 19) FROM sqlite_master WHERE type = 'table' AND name GLOB "
            "'rocpd_info_process*' AND name NOT GLOB '*[^0-9A-Za-z_-]*'");
        while (next_row(&reader, rows)) {
            reader.suffix = sqlite_text_at(rows, 0);
            read_process(&reader);
        }
        if (common->processes.count == 0)
            error_set(
                reader.error,
                "%s: this database is not rocprofv3's; if it is rocmProfileData's, convert it "
                "with its rpd2tracing.py",
                reading->input->name);
        sqlite_count_unknown_tables(reading, reader.database,
                                    WORDS("rocpd_info_", "rocpd_region", "rocpd_sample",
                                          "rocpd_kernel_dispatch", "rocpd_memory_"));
    }
    sqlite3_close(reader.database);
}

#else

void rocprof_read_database(struct rocprof_reader *common)
{
    sqlite_refuse_input(common->reading, "rocprofv3 writes");
}

#endif
