/* A report's result: typed columns, and rows whose values are computed on demand. */
#ifndef VIEWS_TABLE_TABLE_H
#define VIEWS_TABLE_TABLE_H

#include <stdio.h>

#include "base/json_writer.h"
#include "base/number.h"
#include "store/model.h"

enum {
    TABLE_MAX_COLUMNS = 32
};

enum column_type {
    COLUMN_TEXT,
    COLUMN_NAME,   /* of a function or buffer: text for people leaves out C++ parameters */
    COLUMN_SCOPE,  /* the same, and joined to its function, which must be the next column */
    COLUMN_FILE,   /* text for people joins it to the line, which must be the next column */
    COLUMN_PATH,   /* text for people keeps its end */
    COLUMN_NUMBER, /* a line or a rank */
    COLUMN_AMOUNT,
    COLUMN_BYTES,
    COLUMN_TIME, /* on the store's clock */
    COLUMN_NANOSECONDS,
    COLUMN_STRIDE,
    COLUMN_PERCENT,
    COLUMN_REAL,
    COLUMN_FLAG
};

static inline bool column_is_text(enum column_type type)
{
    return type == COLUMN_TEXT || type == COLUMN_NAME || type == COLUMN_SCOPE ||
           type == COLUMN_FILE || type == COLUMN_PATH;
}

struct column {
    const char *key;   /* in JSON and CSV, so never renamed */
    const char *title; /* in text for people; NULL to leave the column out of that */
    enum column_type type;
};

/* A zeroed one is unknown. */
struct value {
    bool known;
    bool is_estimate; /* text for people marks it with a ~ */
    bool is_kernel;   /* of a name: text for people keeps its telling template arguments */
    union {
        const char *text;
        uint64_t number;
        int64_t stride;
        double real;
        bool flag;
    };
};

/* Each maps the model's marker for unknown ("", line 0, UNKNOWN, NAN...) to an unknown value. */
struct value value_text(const char *text);
struct value value_string(const struct model *model, string_id string);
struct value value_site_name(const struct model *model, const struct site *site);
struct value value_line(uint32_t line);
struct value value_number(uint64_t number);
struct value value_stride(int64_t stride);
struct value value_real(double real);
struct value value_flag(bool flag);

struct table {
    const struct model *model;
    struct column columns[TABLE_MAX_COLUMNS]; /* those without a key do not apply */
    size_t row_count;
    void *rows; /* the report's own array, most important first; freed with the table */

    /* Sets the known ones of `values`, one for each column. */
    void (*describe)(const struct table *table, size_t row, struct value *values);

    struct bytes note; /* for people: why rows or values are missing */
};

/* Sets the columns from an array that is indexed like `values` in describe(). */
void table_set_columns(struct table *table, const struct column *columns, size_t count);

/* Fills `values`, which has room for TABLE_MAX_COLUMNS. */
void table_row(const struct table *table, size_t row, struct value *values);

void table_free(struct table *table);

enum table_style {
    STYLE_TEXT,
    STYLE_JSON,
    STYLE_CSV
};

/* Prints all rows. JSON is {"rows": [...]}. */
void table_print(const struct table *table, enum table_style style, FILE *out);

/* Writes one row's values as members of the open JSON object. */
void table_put_members(const struct table *table, size_t row, struct json_writer *json);

/* Writes an array under `key`, with an object for each row on a line of its own. */
void table_put_rows(const struct table *table, const char *key, struct json_writer *json);

#endif
