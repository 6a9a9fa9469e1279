/* A store's folder: its files, and how to publish and remove it without harming other files. */
#ifndef STORE_FOLDER_H
#define STORE_FOLDER_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define STORE_MANIFEST_FILE "manifest"
#define STORE_DATABASE_FILE "data.mdb"
#define STORE_PACK_FILE "events.pack"
#define STORE_COMMAND_FILE "command" /* optional, and private to the owner */

/* Fails, saying why, unless `path` is free, or is a store and nothing more and `replace` is set. */
bool folder_may_publish(const char *path, bool replace, struct error *error);

/*
 * The path of a draft (an unfinished store or file): a hidden name beside `path`, which the caller
 * frees. It is unique to this process, and counts as a leftover once the process has ended.
 */
char *folder_draft_path(const char *path);

/*
 * Removes the drafts in `parent` that the user's killed commands on this host have left, and puts
 * back a store that one of them had moved aside. Returns how many of the user's drafts stay,
 * because their command is running, or may be on another host.
 */
size_t folder_clear_leftovers(const char *parent);

/* Whether `path` is a folder, not a link to one, and belongs to the user. */
bool folder_is_own(const char *path);

/* Clears the leftovers beside `path`, and returns folder_draft_path(), at which nothing exists. */
char *folder_claim_draft(const char *path);

/* The same, and creates that folder; NULL on failure. */
char *folder_create_draft(const char *path, struct error *error);

/* Renames a finished draft to `path`. On failure, a store that was there is still there. */
bool folder_publish(const char *draft, const char *path, bool replace, struct error *error);

/* Removes a store that others may be opening: they find it whole or not at all. Sets errno. */
bool folder_discard(const char *path);

/* Removes a store's own files, then its folder if that leaves it empty. It does not allocate. */
bool folder_remove(const char *path);

/* The bytes that a store's files hold. */
uint64_t folder_size(const char *path);

#endif
