#include "import/formats/common/sqlite_file.h"

#ifdef HAVE_SQLITE3

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

enum {
    /* Offsets in the file's header. */
    PAGE_SIZE_AT = 16,
    CHANGE_COUNT_AT = 24,
    PAGE_COUNT_AT = 28,
    PAGE_COUNT_VALID_AT = 92,
    HEADER_SIZE = 100
};

static uint64_t big_endian(struct slice header, size_t offset, size_t size)
{
    uint64_t number = 0;
    for (size_t at = offset; at < offset + size; at++)
        number = number << 8 | (uint8_t)header.data[at];
    return number;
}

/* The least size that the header allows. SQLite would fill a truncated page with zeros. */
static uint64_t declared_size(struct slice header)
{
    if (header.length < HEADER_SIZE)
        return HEADER_SIZE;
    const uint64_t stated = big_endian(header, PAGE_SIZE_AT, 2);
    const uint64_t page_size = stated == 1 ? 65536 : stated;
    const bool counted =
        big_endian(header, CHANGE_COUNT_AT, 4) == big_endian(header, PAGE_COUNT_VALID_AT, 4);
    return page_size * (counted ? big_endian(header, PAGE_COUNT_AT, 4) : 1);
}

/* As immutable, so that SQLite takes no lock and writes no journal beside it. */
static bool open_immutable(const struct reading *reading, sqlite3 **database, const char *path)
{
    struct bytes uri = {0};
    bytes_append_string(&uri, "file:");
    for (const char *at = path; *at; at++)
        bytes_printf(&uri, "%%%02x", (unsigned char)*at);
    bytes_append_string(&uri, "?immutable=1");
    const int status =
        sqlite3_open_v2(bytes_string(&uri), database, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL);
    bytes_free(&uri);
    return status == SQLITE_OK || error_set(reading->input->error, "cannot open %s: %s",
                                            reading->input->name, sqlite3_errstr(status));
}

/*
 * Returns the size of the copy. To open a file, SQLite needs its name and its size but not yet its
 * content. So the file is unlinked before it is filled, and even a kill leaves nothing.
 */
static uint64_t open_scratch_copy(const struct reading *reading, sqlite3 **database,
                                  uint64_t whole_size)
{
    struct input *input = reading->input;
    const char *folder = path_scratch_folder();
    char *path = path_join(folder, "catscope-XXXXXX");
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        error_set_errno(input->error, "cannot create a scratch file in %s (set TMPDIR)", folder);
        free(path);
        return 0;
    }
    if (ftruncate(descriptor, (off_t)whole_size) == 0)
        open_immutable(reading, database, path);
    else
        error_set_errno(input->error, "cannot copy %s into %s (set TMPDIR)", input->name, folder);
    unlink(path);
    free(path);
    if (!input->error->failed)
        input_copy_to_scratch(input, descriptor);
    close(descriptor);
    return input_offset(input);
}

bool sqlite_open_input(const struct reading *reading, sqlite3 **database)
{
    const struct input *input = reading->input;
    if (!slice_starts_with(input->unread, SQLITE_MAGIC))
        return error_set(input->error, "%s: byte 0: this is no SQLite database", input->name);
    const uint64_t whole_size = declared_size(input->unread);
    uint64_t size = input_size_in_place(input);
    if (size == 0)
        size = open_scratch_copy(reading, database, whole_size);
    else
        open_immutable(reading, database, reading->path);
    if (size < whole_size)
        error_set(input->error,
                  "%s: byte %" PRIu64 ": the database is cut short (it should have %" PRIu64
                  " bytes); copy or export it again",
                  input->name, size, whole_size);
    return !input->error->failed;
}

struct slice sqlite_text_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return slice_of(text ? text : "");
}

static uint64_t count_rows(sqlite3 *database, const char *table)
{
    char *sql = sqlite3_mprintf("SELECT count(*) FROM \"%w\"", table);
    sqlite3_stmt *row = NULL;
    sqlite3_prepare_v2(database, sql, -1, &row, NULL);
    const int64_t count = sqlite3_step(row) == SQLITE_ROW ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_finalize(row);
    sqlite3_free(sql);
    return (uint64_t)count;
}

void sqlite_count_unknown_tables(const struct reading *reading, sqlite3 *database,
                                 const char *const *known)
{
    sqlite3_stmt *row = NULL;
    sqlite3_prepare_v2(database,
                       "SELECT DISTINCT m.name FROM sqlite_master AS m, pragma_table_info(m.name) "
                       "AS c WHERE m.type = 'table' AND m.rootpage AND c.name IN ('start', "
                       "'start_id', 'timestamp', 'timestamp_id', 'rawTimestamp')",
                       -1, &row, NULL);
    while (sqlite3_step(row) == SQLITE_ROW) {
        const struct slice table = sqlite_text_at(row, 0);
        if (!slice_starts_with_any(table, known))
            reading_note_unread(reading, table, count_rows(database, table.data));
    }
    sqlite3_finalize(row);
}

#else

bool sqlite_refuse_input(const struct reading *reading, const char *as)
{
    return error_set(reading->input->error,
                     "%s is an SQLite database, as %s, but this catscope was built without SQLite; "
                     "install libsqlite3-dev (Fedora: sqlite-devel) and build it again",
                     reading->input->name, as);
}

#endif
