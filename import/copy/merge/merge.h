/*
 * Merges stores by the schema. Their tables come first, which gives each store a translation of its
 * ids. Rewriting a store's series with that needs nothing else, so any process can do it.
 */
#ifndef IMPORT_COPY_MERGE_MERGE_H
#define IMPORT_COPY_MERGE_MERGE_H

#include "store/rows.h"
#include "store/store.h"
#include "store/writer.h"

/* Set the first two members and leave the rest zeroed. The writer's tables must be empty. */
struct merger {
    struct store_writer *writer;
    bool same_processes; /* each store has defined all the processes of the trace */
    struct row_index indexes[TABLE_COUNT];
};

/* Rows with equal keys become one, and others are appended. The caller frees the translation. */
struct translation merger_add_tables(struct merger *merger, const struct model *part);

void merger_free(struct merger *merger);

/* The first step of that. Gives the new id of each string, in a list that the caller frees. */
uint32_t *merge_strings(struct model *model, const struct model *part);

/* Copies all the series and arguments of `part`. `progress` may be NULL. */
void merge_series(struct store_writer *writer, struct store *part,
                  const struct translation *translation, progress_function progress,
                  struct error *error);

/* Makes `inner` lead to where `outer` then leads. */
void translation_compose(struct translation *inner, const struct translation *outer);

/* As a message between processes of the same program. The caller frees what is decoded. */
void translation_encode(const struct translation *translation, struct bytes *out);
struct translation translation_decode(struct slice encoded);

#endif
