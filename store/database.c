#include "store/database.h"

#include <endian.h>
#include <errno.h>
#include <lmdb.h>

#include "base/alloc.h"
#include <stdlib.h>

enum {
    /* Room for the tables of later versions too. */
    MAX_TABLES = 128,
    /* The address space that a writer takes: enough for 400,000 pages of rows. */
    MAP_SIZE = 24 << 20
};

struct database {
    MDB_env *environment;
    MDB_txn *transaction;
    const char *name;
    struct error *error;
    bool is_writable;
    struct timespec modified; /* when it was opened to be read */
};

/* An entry's key is big-endian, so that LMDB's order is that of the numbers. */
struct stored_value {
    struct frame_ref frame;
    uint64_t rows;
};

static bool succeeded(const struct database *database, int status)
{
    if (status == MDB_SUCCESS || status == MDB_NOTFOUND)
        return status == MDB_SUCCESS;
    if (!database->is_writable)
        return error_set(database->error, "cannot read the tables of %s: %s", database->name,
                         mdb_strerror(status));
    /* LMDB reports every short write as one of these two. */
    return error_set(database->error, "cannot write the store's tables in %s: %s%s", database->name,
                     mdb_strerror(status),
                     status == EIO || status == ENOSPC
                         ? " (a full disk, a quota, or too large for `ulimit -f`?)"
                         : "");
}

static int descriptor_of(const struct database *database)
{
    int descriptor = -1;
    mdb_env_get_fd(database->environment, &descriptor);
    return descriptor;
}

static struct database *begin(const char *path, const char *name, bool is_writable,
                              struct error *error)
{
    struct database *database = NEW(struct database);
    *database = (struct database){.name = name, .error = error, .is_writable = is_writable};
    const unsigned read_only = is_writable ? 0 : MDB_RDONLY;
    /* LMDB raises a map size of 1 to what the file uses, instead of what its writer reserved. */
    if (succeeded(database, mdb_env_create(&database->environment)) &&
        succeeded(database, mdb_env_set_maxdbs(database->environment, MAX_TABLES)) &&
        succeeded(database, mdb_env_set_mapsize(database->environment, read_only ? 1 : MAP_SIZE)) &&
        succeeded(database, mdb_env_open(database->environment, path,
                                         MDB_NOSUBDIR | MDB_NOLOCK | read_only, 0666)) &&
        succeeded(database,
                  mdb_txn_begin(database->environment, NULL, read_only, &database->transaction))) {
        if (read_only)
            database->modified = file_modified(descriptor_of(database));
        return database;
    }
    database_close(database);
    return NULL;
}

struct database *database_create(const char *path, const char *name, struct error *error)
{
    return begin(path, name, true, error);
}

struct database *database_open(const char *path, const char *name, struct error *error)
{
    return begin(path, name, false, error);
}

void database_close(struct database *database)
{
    if (database && database->transaction)
        mdb_txn_abort(database->transaction);
    if (database && database->environment)
        mdb_env_close(database->environment);
    free(database);
}

void database_put(struct database *database, const char *table, struct database_entry entry)
{
    uint64_t key = htobe64(entry.key);
    struct stored_value value = {entry.frame, entry.rows};
    MDB_dbi handle;
    if (succeeded(database, mdb_dbi_open(database->transaction, table, MDB_CREATE, &handle)))
        succeeded(database, mdb_put(database->transaction, handle, &(MDB_val){sizeof key, &key},
                                    &(MDB_val){sizeof value, &value}, 0));
}

/* The file is mapped, so reading it after `cp` has written over it could end in SIGBUS. */
static bool seek(struct database *database, const char *table, MDB_cursor_op how, MDB_val *key,
                 MDB_val *value)
{
    MDB_dbi handle;
    MDB_cursor *cursor;
    if (!file_is_unchanged(descriptor_of(database), database->modified, database->name,
                           database->error) ||
        !succeeded(database, mdb_dbi_open(database->transaction, table, 0, &handle)) ||
        !succeeded(database, mdb_cursor_open(database->transaction, handle, &cursor)))
        return false;
    const bool found = succeeded(database, mdb_cursor_get(cursor, key, value, how));
    mdb_cursor_close(cursor);
    return found;
}

bool database_find(struct database *database, const char *table, uint64_t key,
                   struct database_entry *entry)
{
    uint64_t big_endian = htobe64(key);
    struct stored_value stored;
    MDB_val found = {sizeof big_endian, &big_endian};
    MDB_val value;
    if (!seek(database, table, key == UINT64_MAX ? MDB_LAST : MDB_SET_RANGE, &found, &value))
        return false;
    if (found.mv_size != sizeof big_endian || value.mv_size < sizeof stored)
        return succeeded(database, MDB_CORRUPTED);
    memmove(&big_endian, found.mv_data, sizeof big_endian);
    memcpy(&stored, value.mv_data, sizeof stored);
    *entry = (struct database_entry){be64toh(big_endian), stored.frame, stored.rows};
    return true;
}

bool database_get(struct database *database, const char *table, struct slice key,
                  struct slice *value)
{
    MDB_val found;
    if (!seek(database, table, MDB_SET, &(MDB_val){key.length, (char *)key.data}, &found))
        return false;
    *value = (struct slice){found.mv_data, found.mv_size};
    return true;
}

bool database_commit(struct database *database)
{
    const int status = mdb_txn_commit(database->transaction);
    database->transaction = NULL;
    return succeeded(database, status);
}
