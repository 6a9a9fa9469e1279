/* Opens an input as a read-only SQLite database, and checks that it is not truncated. */
#ifndef IMPORT_FORMATS_COMMON_SQLITE_FILE_H
#define IMPORT_FORMATS_COMMON_SQLITE_FILE_H

#include "import/formats/format.h"

#define SQLITE_MAGIC "SQLite format 3"

#ifdef HAVE_SQLITE3

#include <sqlite3.h>

/* Opens the input, or a decompressed copy, for reading. Close `*database` even if this fails. */
bool sqlite_open_input(const struct reading *reading, sqlite3 **database);

/* The text in a column of the current row, which lasts until the next; empty for NULL. */
struct slice sqlite_text_at(sqlite3_stmt *row, int column);

/*
 * Counts the rows of each table that has times and whose name starts with none of `known`, as a
 * repair, and names the table in a warning.
 */
void sqlite_count_unknown_tables(const struct reading *reading, sqlite3 *database,
                                 const char *const *known);

#else

/* Sets the error to say that this build lacks SQLite. `as` goes on from "a database, as". */
bool sqlite_refuse_input(const struct reading *reading, const char *as);

#endif

#endif
