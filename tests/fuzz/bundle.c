/* One input that stands for several files, for the formats that are folders or databases. */
#include <ftw.h>
#include <stdio.h>

#include "base/file.h"
#include "import/formats/common/sqlite_file.h"
#include "tests/fuzz/parts.h"

#define FIRST_HEADING "=== "
#define HEADING "\n" FIRST_HEADING
#define SQL_SUFFIX ".sql"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789._-/"

enum {
    LONGEST_NAME = 64,
    MOST_OPEN_FOLDERS = 4
};

bool fuzz_is_bundle(struct slice data)
{
    return slice_starts_with(data, FIRST_HEADING);
}

#ifdef HAVE_SQLITE3

enum {
    MOST_SQL_STEPS = 20 * 1000,
    LONGEST_SQL_VALUE = 64 * 1024
};

static int give_up(void *unused)
{
    (void)unused;
    return 1;
}

/* No statement may reach beyond its own database, or change how SQLite works for the product. */
static int allow_only_tables(void *unused, int action, const char *first, const char *second,
                             const char *database, const char *trigger)
{
    (void)unused, (void)first, (void)second, (void)database, (void)trigger;
    return action == SQLITE_ATTACH || action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK;
}

/* A statement that a mutation has spoilt costs only itself. */
static void write_database(const char *path, struct slice sql)
{
    sqlite3 *database;
    if (sqlite3_open(path, &database) == SQLITE_OK) {
        sqlite3_exec(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN", NULL,
                     NULL, NULL);
        sqlite3_set_authorizer(database, allow_only_tables, NULL);
        sqlite3_limit(database, SQLITE_LIMIT_LENGTH, LONGEST_SQL_VALUE);
        sqlite3_progress_handler(database, MOST_SQL_STEPS, give_up, NULL);
        struct bytes statement = {0};
        while (sql.length) {
            bytes_assign(&statement, slice_take_until(&sql, ';'));
            sqlite3_exec(database, bytes_string(&statement), NULL, NULL, NULL);
        }
        bytes_free(&statement);
        sqlite3_exec(database, "COMMIT", NULL, NULL, NULL);
    }
    sqlite3_close(database);
}

#else

static void write_database(const char *path, struct slice sql)
{
    (void)path, (void)sql;
}

#endif

static bool stays_inside(struct slice name)
{
    for (size_t at = 0; at < name.length; at++)
        if (!name.data[at] || !strchr(NAME_LETTERS, name.data[at]))
            return false;
    return name.length <= LONGEST_NAME && !slice_find(name, "..");
}

/* Gives the path, which the caller frees. A name that cannot be a file's gives no file. */
static char *write_member(const char *folder, struct slice name, struct slice content)
{
    const bool is_sql = slice_ends_with(name, SQL_SUFFIX);
    if (is_sql)
        name.length -= strlen(SQL_SUFFIX);
    if (!stays_inside(name))
        name = slice_of("unnamed");
    struct bytes path = {0};
    bytes_printf(&path, "%s/%.*s", folder, SLICE_ARGS(name));
    char *parent = path_parent(bytes_string(&path));
    file_make_folders(parent);
    free(parent);

    FILE *file = fopen(bytes_string(&path), "we");
    if (file) {
        fwrite(content.data, 1, is_sql ? 0 : content.length, file);
        fclose(file);
    }
    if (file && is_sql)
        write_database(bytes_string(&path), content);
    return bytes_release(&path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

char *fuzz_unpack_bundle(struct slice bundle, const char *folder)
{
    nftw(folder, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    file_make_folders(folder);
    char *first = NULL;
    while (slice_take_prefix(&bundle, first ? HEADING : FIRST_HEADING)) {
        const struct slice name = slice_take_until(&bundle, '\n');
        const char *end = slice_find(bundle, HEADING);
        const size_t length = end ? (size_t)(end - bundle.data) : bundle.length;
        char *path = write_member(folder, name, (struct slice){bundle.data, length});
        bundle = slice_after(bundle, length);
        if (first)
            free(path);
        else
            first = path;
    }
    return first;
}
