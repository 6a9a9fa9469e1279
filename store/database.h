/*
 * A store's index, in LMDB: for each table an ordered map from keys to the frames that hold its
 * rows. It takes no lock, which is safe because a published store never changes.
 */
#ifndef STORE_DATABASE_H
#define STORE_DATABASE_H

#include "base/error.h"
#include "store/pack.h"

struct database;

struct database_entry {
    uint64_t key;
    struct frame_ref frame;
    uint64_t rows;
};

/* Each gives NULL on failure. `name` is for messages. It and `error` must outlive the result. */
struct database *database_create(const char *path, const char *name, struct error *error);
struct database *database_open(const char *path, const char *name, struct error *error);

void database_put(struct database *database, const char *table, struct database_entry entry);

/* Finds the first entry whose key is at least `key`. UINT64_MAX finds the last of all. */
bool database_find(struct database *database, const char *table, uint64_t key,
                   struct database_entry *entry);

/* The value under any key, valid while the database is open; for migration.c. */
bool database_get(struct database *database, const char *table, struct slice key,
                  struct slice *value);

/* Writes and syncs what was put. The database can then only be closed. */
bool database_commit(struct database *database);

/* Takes NULL. */
void database_close(struct database *database);

#endif
