/* How each table of the model turns into chunks of bytes and back. */
#ifndef STORE_TABLES_H
#define STORE_TABLES_H

#include "base/bytes.h"
#include "store/model.h"

/* A `table` is a number from schema.h. */

/* Appends chunk number `chunk` of a table to `out`. Returns false past its last chunk. */
bool table_encode_chunk(const struct model *model, size_t table, size_t chunk, struct bytes *out);

/* Appends the rows of one chunk to their table. Fails on malformed data. */
bool table_decode_chunk(struct model *model, size_t table, struct slice chunk);

/* Whether every id and enum in the model is in range, and the contexts form a tree. */
bool tables_are_consistent(const struct model *model);

/* For each table, a map from the ids of one model to those of another. */
struct id_maps {
    uint32_t *strings;
    uint32_t *sites;
    uint32_t *contexts;
    uint32_t *processes;
    uint32_t *tracks;
    uint32_t *spaces;
    uint32_t *buffers;
};

/* Replaces every id in a row of the table `name`. */
void table_translate_row(const char *name, void *row, const struct id_maps *ids);

/* The name of a table that has rows and is not among `names`, which end with NULL; or NULL. */
const char *table_nonempty_except(const struct model *model, const char *const *names);

/* The order of model.series, for qsort() and bsearch(). */
int series_root_compare(const void *a, const void *b);

#endif
