/* Writes a store slice: a smaller store with one time interval of another. */
#ifndef IMPORT_COPY_SLICE_STORE_SLICE_H
#define IMPORT_COPY_SLICE_STORE_SLICE_H

#include "base/progress.h"
#include "import/import.h"
#include "store/store.h"

/*
 * Writes `range` of `source`, which must begin and end on whole ticks, as a new store at `path`.
 * Its clock starts at the start of the range. Scopes and blocks that reach over an edge are cut
 * there. Of `request`, it uses `progress` and `rank`. On failure nothing is left behind or changed.
 */
bool store_slice_write(struct store *source, struct interval range, const char *path, bool replace,
                       const struct import_request *request, struct error *error);

#endif
