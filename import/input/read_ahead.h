/* Reads and decompresses the next chunk on a worker thread while the current one is parsed. */
#ifndef IMPORT_INPUT_READ_AHEAD_H
#define IMPORT_INPUT_READ_AHEAD_H

#include "base/bytes.h"
#include "import/input/decompress.h"

struct read_ahead;

/* Takes over `descriptor`. `name` and `error` are borrowed. */
struct read_ahead *read_ahead_create(int descriptor, const char *name, struct error *error);

/* Appends the next chunk to `out`. It is empty at the end, and on failure, with the error set. */
struct decompressor_status read_ahead_next(struct read_ahead *reader, struct bytes *out);

/* Takes NULL. */
void read_ahead_close(struct read_ahead *reader);

#endif
