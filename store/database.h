/* The model's tables in LMDB: a named database for each, which maps chunk numbers to frames. */
#ifndef STORE_DATABASE_H
#define STORE_DATABASE_H

#include "base/error.h"
#include "store/model.h"

/* Creates the database file in `folder`, and syncs it. */
bool database_write(const char *folder, const struct model *model, struct error *error);

/*
 * Fills a model fresh from model_init(). It takes no lock and writes nothing, which is safe because
 * a published store never changes. A table that is absent stays empty.
 */
bool database_read(const char *folder, struct model *model, struct error *error);

#endif
