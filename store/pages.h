/*
 * A table on disk, private to store/: pages of rows in the pack, which the database finds by the
 * number of their first row. A page is decoded and checked when one of its rows is first needed.
 */
#ifndef STORE_PAGES_H
#define STORE_PAGES_H

#include "store/rows.h"

struct store;

/* Any ROWS() of a model. */
struct __attribute__((may_alias)) any_rows {
    char *items;
    size_t count;
    size_t capacity;
    struct pages *pages;
};

struct any_rows *model_rows(const struct model *model, enum table_id table);

/* A table as the store's database has it. */
struct pages *pages_open(struct store *store, enum table_id table);

/* Takes NULL. */
void pages_close(struct pages *pages);

size_t pages_count(const struct pages *pages);

/* pages_row(), but valid only until the next call on this table. */
const void *pages_peek(struct pages *pages, size_t row);

/* Adds a row, which stays in memory until it is flushed. */
void pages_append(struct pages *pages, const void *row);

/* Writes the full pages that were appended, and with `all` the last too. */
void pages_flush(struct pages *pages, bool all);

/* Writes a whole table that is in memory. The strings are the model's, and have no `rows`. */
void pages_write_table(struct store *store, enum table_id table, const void *rows, size_t count);

#endif
