/* Opens the export, and prepares the look-up of its strings. */
#include "import/formats/nsys/reader.h"

#ifdef HAVE_SQLITE3

enum {
    INSTRUCTIONS_BETWEEN_REPORTS = 100000
};

/* SQLite calls it during long steps too, such as a sort. Anything but 0 stops the query. */
static int report_progress(void *data)
{
    struct nsys_reader *reader = data;
    if (!reader->reading->progress("reading tables", reader->steps_done, reader->step_count))
        error_set(reader->error, "interrupted");
    return reader->error->failed;
}

bool nsys_open(struct nsys_reader *reader)
{
    const struct input *input = reader->reading->input;
    if (!sqlite_open_input(reader->reading, &reader->database))
        return false;

    sqlite3_progress_handler(reader->database, INSTRUCTIONS_BETWEEN_REPORTS, report_progress,
                             reader);
    if (!nsys_has_column(reader, "StringIds", "value"))
        return error_set(reader->error,
                         "%s: this SQLite database is no Nsight Systems export: it has no table "
                         "StringIds",
                         input->name);
    /* One transaction for all string look-ups is faster than one for each. */
    if (sqlite3_exec(reader->database, "BEGIN", NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(reader->database, "SELECT value FROM StringIds WHERE id = ?", -1,
                           &reader->string_lookup, NULL) != SQLITE_OK)
        return error_set(reader->error, "%s: table StringIds: %s", input->name,
                         sqlite3_errmsg(reader->database));
    return true;
}

void nsys_close(struct nsys_reader *reader)
{
    sqlite3_finalize(reader->string_lookup);
    sqlite3_close(reader->database);
}

#endif
