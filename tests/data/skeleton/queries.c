/* Fills, indexes and joins a table with SQLite: queries ROWS */
#include <sqlite3.h>
#include <stdio.h>

static int print_row(void *unused, int count, char **values, char **names)
{
    (void)unused;
    (void)names;
    for (int at = 0; at < count; at++)
        printf("%s%c", values[at], at + 1 < count ? ' ' : '\n');
    return 0;
}

int main(int argc, char **argv)
{
    char *script = sqlite3_mprintf(
        "create table t(a integer primary key, b, c);"
        "with recursive n(i) as (select 1 union all select i + 1 from n where i < %s)"
        "  insert into t select i, i * 7919 %% 1009, 'row ' || i from n;"
        "create index by_b on t(b);"
        "select count(*), sum(length(u.c)), max(u.c) from t join t u on u.a = t.b;",
        argc > 1 ? argv[1] : "10");
    sqlite3 *database;
    return sqlite3_open(":memory:", &database) ||
           sqlite3_exec(database, script, print_row, NULL, NULL);
}
