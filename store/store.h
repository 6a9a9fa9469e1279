/* Reads a store. It takes no lock and needs no write access. One thread may use a store at a time.
 */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "base/bytes.h"
#include "store/series.h"

struct store;

/* Whether `path` is a store's folder, or what is left of one. */
bool store_exists(const char *path);

/* Opens a store and loads its tables; NULL on failure. Its files may be removed while it is open.
 */
struct store *store_open(const char *path, struct error *error);

/* Takes NULL. */
void store_close(struct store *store);

/* The tables, valid until the store is closed. */
const struct model *store_model(const struct store *store);

/* A series, which is empty if the store has none under this key. */
struct series store_series(struct store *store, enum series_kind kind, uint32_t owner,
                           uint32_t row);

/* Appends the text of a note to `out`. */
void store_note(struct store *store, note_id note, struct bytes *out);

/* The first damage that a query has met, or NULL. Results since then may lack something. */
const char *store_error(const struct store *store);

/* Reads every block, tile and note. If it fails, store_error() says where. */
bool store_verify(struct store *store);

#endif
