/* Reads a store, with no lock and no write access. One thread may use a store at a time. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "base/bytes.h"
#include "base/progress.h"
#include "store/series.h"

struct store;

/* Whether `path` is a store's folder, or what is left of one. */
bool store_exists(const char *path);

/* Opens a store, or gives NULL. Its files may be removed while it is open. */
struct store *store_open(const char *path, struct error *error);

/* Takes NULL. */
void store_close(struct store *store);

/* The tables, valid until the store is closed. */
const struct model *store_model(const struct store *store);

/* A series, which is empty if the store has none under this key. */
struct series store_series(struct store *store, enum series_kind kind, uint32_t owner,
                           uint32_t row);

/* Moves to the series with the next higher key. A zeroed root lies before the first. */
bool store_next_series(struct store *store, struct series_root *root);

/* The arguments of an event (args.h), valid until the next call. The id 0 gives none. */
struct slice store_args(struct store *store, args_id id);

/* The id of the next list, or 0 after the last. The id 0 lies before the first. */
args_id store_next_args(struct store *store, args_id id);

/* The first damage that a query has found, or NULL. Later results may be incomplete. */
const char *store_error(const struct store *store);

/*
 * Calls `progress` at each read from disk. Once that returns false the work is stopped: queries
 * return incomplete results, as on a damaged store, and the caller must discard them.
 */
void store_watch(struct store *store, progress_function progress);

/* Sets the progress of a long piece of work. Without this, progress is in bytes read. */
void store_set_progress(struct store *store, const char *stage, uint64_t done, uint64_t total);

/* For long work that reads nothing. Returns false once it is stopped. */
bool store_report_progress(struct store *store);

bool store_is_stopped(const struct store *store);

/* Ends a piece of work, so that the next starts afresh. Returns whether it was stopped. */
bool store_end_work(struct store *store);

/* Reads every page, block, tile and argument. If it fails, store_error() says where. */
bool store_verify(struct store *store);

#endif
