/* Stands in for sqlite/ in a build without that library. */
#include "views/sql/sql.h"

struct sql *sql_open(struct store *store, const char *text, size_t *place, struct error *error)
{
    (void)store;
    *place = strlen(text);
    error_set(error, "this catscope was built without SQLite, which queries need; run `make deps` "
                     "and build it again");
    return NULL;
}

bool sql_read(struct sql *sql, size_t most, struct sql_rows *rows, struct error *error)
{
    (void)sql, (void)most, (void)rows, (void)error;
    return false;
}

void sql_close(struct sql *sql)
{
    (void)sql;
}
