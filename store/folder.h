/* A store's folder: what is in it, and how it comes to be and goes without harming other files. */
#ifndef STORE_FOLDER_H
#define STORE_FOLDER_H

#include <stdint.h>

#include "base/error.h"

#define STORE_MANIFEST_FILE "manifest"
#define STORE_DATABASE_FILE "data.mdb"
#define STORE_PACK_FILE "events.pack"

/* Fails, saying why, unless `path` is free, or is a store and nothing more and `replace` is set. */
bool folder_may_publish(const char *path, bool replace, struct error *error);

/*
 * Creates a hidden folder beside `path` and returns its name, which the caller frees, or NULL.
 * It also removes the drafts for `path` that killed imports on this host have left.
 */
char *folder_create_draft(const char *path, struct error *error);

/* Renames a finished draft to `path`. On failure, a store that was there is still there. */
bool folder_publish(const char *draft, const char *path, bool replace, struct error *error);

/* Removes a store's own files, then its folder if that leaves it empty. It does not allocate. */
bool folder_remove(const char *path);

/* The bytes that a store's files hold. */
uint64_t folder_size(const char *path);

#endif
