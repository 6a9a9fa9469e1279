/*
 * Virtual tables, as the files of this folder provide them. A table only narrows what it reads by a
 * query's constraints: SQLite checks them all again, so it may give too much, but never too little.
 */
#ifndef VIEWS_SQL_SQLITE_VIRTUAL_H
#define VIEWS_SQL_SQLITE_VIRTUAL_H

#include <sqlite3.h>

#include "base/bytes.h"
#include "base/error.h"
#include "store/schema.h"
#include "views/data/scan.h"

struct virtual_table {
    sqlite3_vtab base;
    const struct table_type *type;
    struct store *store;
    const struct model *model;
    size_t which; /* of its type's tables */
    void *state;

    struct bytes declaration;
    double rows; /* an estimate */
};

struct table_cursor {
    sqlite3_vtab_cursor base;
    struct virtual_table *table;
    bool at_end;
    void *state;
};

struct constraint {
    int column;
    int op;               /* SQLITE_INDEX_CONSTRAINT_... */
    sqlite3_value *value; /* NULL while the query is planned */
};

struct table_type {
    size_t state_size; /* both states start zeroed */
    size_t cursor_size;

    /* Declares the columns, and sets `rows`. */
    bool (*open)(struct virtual_table *table, struct error *error);

    /* The share of the rows that it reads under a constraint; 1 if that is of no use. */
    double (*share)(const struct virtual_table *table, struct constraint constraint);

    /* Goes to before the first row. */
    void (*start)(struct table_cursor *cursor, const struct constraint *constraints, size_t count);
    bool (*next)(struct table_cursor *cursor);
    void (*put)(struct table_cursor *cursor, int column, sqlite3_context *out);
    uint64_t (*id)(struct table_cursor *cursor);

    /* Optional: release what the states own. */
    void (*close)(struct virtual_table *table);
    void (*close_cursor)(struct table_cursor *cursor);
};

/* virtual.c */

/* The table is opened when a query first names it. */
void table_register(sqlite3 *database, struct store *store, const char *name,
                    const struct table_type *type, size_t which);

void table_declare(struct virtual_table *table, const char *name, const char *type, bool is_hidden);

/* Whether it is one of =, <, <=, > and >=. */
bool constraint_compares(struct constraint constraint);

/* Narrows the bounds of a column of whole numbers that are not negative. */
void bounds_narrow(struct bounds *bounds, struct constraint constraint);

/* Each leaves the result NULL for what is unknown. */
void put_count(sqlite3_context *out, uint64_t count);
void put_text(sqlite3_context *out, const char *text);

/* store_tables.c: the tables of the model, and any field of the schema. */
void store_tables_register(sqlite3 *database, struct store *store);
void field_declare(struct virtual_table *table, const struct field *field, bool is_hidden);
void field_put(const struct model *model, const struct schema *schema, const struct field *field,
               const void *row, sqlite3_context *out);

void series_tables_register(sqlite3 *database, struct store *store);
void report_tables_register(sqlite3 *database, struct store *store);

/* The table `args`, and extract_arg(). */
void args_register(sqlite3 *database, struct store *store);

/* regexp(), percentile() and median(). */
void functions_register(sqlite3 *database);

#endif
