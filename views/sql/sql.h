/* Read-only SQL on a store. man/catscope-query.1 has the tables. */
#ifndef VIEWS_SQL_SQL_H
#define VIEWS_SQL_SQL_H

#include "base/error.h"
#include "base/number.h"
#include "store/store.h"

enum sql_type {
    SQL_NULL,
    SQL_INTEGER,
    SQL_REAL,
    SQL_TEXT
};

struct sql_value {
    enum sql_type type;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

/* Some rows of a result. A zeroed one is empty. */
struct sql_rows {
    VEC(const char *) names; /* of the columns */
    VEC(struct sql_value) values;
    size_t count;
    bool has_more;
    struct intern texts;
};

struct sql;

/* Compiles one statement. For a mistake it gives NULL, and sets `*place` to its byte in `text`. */
struct sql *sql_open(struct store *store, const char *text, size_t *place, struct error *error);

/* Replaces `rows` by the next ones. It fails too if the store is damaged or the work is stopped. */
bool sql_read(struct sql *sql, size_t most, struct sql_rows *rows, struct error *error);

/* Takes NULL. */
void sql_close(struct sql *sql);

/* rows.c */

static inline const struct sql_value *sql_row(const struct sql_rows *rows, size_t row)
{
    return rows->values.items + row * rows->names.count;
}

/* A value as text, which may lie in `room`. */
const char *sql_value_text(struct sql_value value, struct label *room);

void sql_rows_free(struct sql_rows *rows);

/* Whether a command is SQL, by its first word. */
bool sql_is_statement(const char *text);

/* Appends the names of the tables, by their families. */
void sql_append_tables(struct bytes *out);

#endif
