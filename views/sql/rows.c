/* The part of sql.h that needs no SQLite. */
#include <inttypes.h>

#include "base/bytes.h"
#include "store/schema.h"
#include "views/reports/report.h"
#include "views/sql/sql.h"

const char *sql_value_text(struct sql_value value, struct label *room)
{
    if (value.type == SQL_TEXT)
        return value.text;
    *room = value.type == SQL_INTEGER ? label_printf("%" PRId64, value.integer)
            : value.type == SQL_REAL  ? label_printf("%.15g", value.real)
                                      : label_printf("NULL");
    return room->text;
}

void sql_rows_free(struct sql_rows *rows)
{
    vec_free(&rows->names);
    vec_free(&rows->values);
    intern_free(&rows->texts);
    *rows = (struct sql_rows){0};
}

bool sql_is_statement(const char *text)
{
    return slice_starts_with_any_caseless(
        slice_trim(slice_of(text)),
        WORDS("select", "with ", "values", "explain ", "pragma ", "include "));
}

void sql_append_tables(struct bytes *out)
{
    bytes_append_string(
        out, "As in Perfetto: slice thread_slice args track thread_track thread process counter "
             "counter_track process_counter_track flow trace_bounds\nThe reports:");
    for (size_t at = 0; report_at(at); at++)
        bytes_printf(out, " %s", report_at(at)->name);
    bytes_append_string(out, "\nThe store's own, each after store_:");
    for (enum table_id table = TABLE_STRINGS + 1; table < TABLE_COUNT; table++)
        bytes_printf(out, " %s", table_schemas[table].name);
    for (enum series_kind kind = 0; kind < SERIES_KIND_COUNT; kind++)
        bytes_printf(out, " %s", series_schemas[kind].name);
    bytes_append_string(out, "\n`pragma table_xinfo(NAME)` lists a table's columns, and `man "
                             "catscope-query` explains them.\n");
}
