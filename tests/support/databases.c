#include "tests/support/test.h"

#ifdef HAVE_SQLITE3

#include <sqlite3.h>

const char *write_database(const char *name, const char *sql)
{
    sqlite3 *database;
    ck_assert_int_eq(sqlite3_open(name, &database), SQLITE_OK);
    sqlite3_exec(database, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    ck_assert_msg(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK, "%s",
                  sqlite3_errmsg(database));
    sqlite3_close(database);
    return name;
}

#endif
