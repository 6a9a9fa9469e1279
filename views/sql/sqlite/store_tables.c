/* A table for each of the model's, with a column for each field of store/schema.c. */
#include <ctype.h>

#include "base/number.h"
#include "store/pages.h"
#include "store/rows.h"
#include "views/sql/sqlite/virtual.h"

/* NULL for an enum that has no names, and so shows as its number. */
static const char *name_of_value(const struct schema *schema, const struct field *field,
                                 uint64_t value)
{
    if (field->type != FIELD_ENUM)
        return NULL;
    const struct slice name = slice_of(field->name);
    if (schema == &table_schemas[TABLE_SITES])
        return site_kind_name((enum site_kind)value);
    if (schema == &table_schemas[TABLE_PATTERNS])
        return access_class_name((enum access_class)value);
    if (schema == &table_schemas[TABLE_OVERVIEW] || slice_ends_with(name, "evidence"))
        return slice_ends_with(name, "clock") ? clock_name((enum clock)value)
                                              : evidence_name((enum evidence)value);
    if (schema == &table_schemas[TABLE_BUFFERS] || schema == &table_schemas[TABLE_BUFFER_GROUPS])
        return buffer_kind_name((enum buffer_kind)value);
    return NULL;
}

void field_declare(struct virtual_table *table, const struct field *field, bool is_hidden)
{
    const bool is_text = field->type == FIELD_ID && field->target == TABLE_STRINGS;
    struct label name = label_printf("%s%s", field->type == FIELD_ARGS ? "arg_set_id" : field->name,
                                     field->type == FIELD_ID && !is_text ? "_id" : "");
    size_t length = 0;
    for (const char *at = name.text; *at; at++)
        if (*at != ']' && *at != ' ')
            name.text[length++] = isalnum((unsigned char)*at) ? *at : '_';
    name.text[length] = '\0';
    table_declare(table, name.text,
                  is_text                     ? "TEXT"
                  : field->type == FIELD_REAL ? "REAL"
                                              : "INTEGER",
                  is_hidden);
}

void field_put(const struct model *model, const struct schema *schema, const struct field *field,
               const void *row, sqlite3_context *out)
{
    const uint64_t value = field_get(field, row);
    double real;
    memcpy(&real, &value, sizeof real);
    if (field->type == FIELD_ID && field->target == TABLE_STRINGS)
        put_text(out, model_string(model, (string_id)value));
    else if (field->type == FIELD_ARGS ||
             (field->type == FIELD_ID && table_schemas[field->target].blank))
        put_count(out, value ? value : UNKNOWN);
    else if (field->type == FIELD_POSITION)
        put_count(out, value == UNKNOWN ? UNKNOWN : model_time(model, value));
    else if (field->type == FIELD_REAL)
        sqlite3_result_double(out, real);
    else if (name_of_value(schema, field, value))
        put_text(out, name_of_value(schema, field, value));
    else if (field->type != FIELD_SIGNED)
        put_count(out, value);
    else if ((int64_t)value != NO_STRIDE)
        sqlite3_result_int64(out, (int64_t)value);
}

struct row_cursor {
    struct bounds left;
    uint64_t id;
    union any_row row;
};

static bool open_table(struct virtual_table *table, struct error *error)
{
    (void)error;
    const struct schema *schema = &table_schemas[table->which];
    table_declare(table, "id", "INTEGER", false);
    for (size_t at = 0; at < schema->field_count; at++)
        field_declare(table, &schema->fields[at], false);
    table->rows = (double)model_row_count(table->model, (enum table_id)table->which);
    return true;
}

static double share(const struct virtual_table *table, struct constraint constraint)
{
    if (constraint.column != 0 || !constraint_compares(constraint))
        return 1;
    return constraint.op == SQLITE_INDEX_CONSTRAINT_EQ ? 0.5 / (table->rows + 1) : 0.5;
}

static void start(struct table_cursor *cursor, const struct constraint *constraints, size_t count)
{
    struct row_cursor *rows = cursor->state;
    rows->left = (struct bounds){table_schemas[cursor->table->which].blank != NULL, INT64_MAX};
    for (size_t at = 0; at < count; at++)
        bounds_narrow(&rows->left, constraints[at]);
}

static bool next(struct table_cursor *cursor)
{
    struct row_cursor *rows = cursor->state;
    const enum table_id table = (enum table_id)cursor->table->which;
    rows->id = rows->left.least++;
    if (rows->id > rows->left.most || rows->id >= model_row_count(cursor->table->model, table))
        return false;
    /* A join jumps about, and would decode a page for each row if none were kept. */
    struct pages *pages =
        table == TABLE_OVERVIEW ? NULL : model_rows(cursor->table->model, table)->pages;
    if (pages && rows->id == rows->left.most && table != TABLE_BUFFERS)
        pages_row(pages, rows->id);
    model_read_row(cursor->table->model, table, rows->id, &rows->row);
    return true;
}

static uint64_t id_of(struct table_cursor *cursor)
{
    return ((const struct row_cursor *)cursor->state)->id;
}

static void put(struct table_cursor *cursor, int column, sqlite3_context *out)
{
    const struct schema *schema = &table_schemas[cursor->table->which];
    if (column == 0)
        put_count(out, id_of(cursor));
    else
        field_put(cursor->table->model, schema, &schema->fields[column - 1],
                  &((const struct row_cursor *)cursor->state)->row, out);
}

void store_tables_register(sqlite3 *database, struct store *store)
{
    static const struct table_type type = {
        .cursor_size = sizeof(struct row_cursor),
        .open = open_table,
        .share = share,
        .start = start,
        .next = next,
        .put = put,
        .id = id_of,
    };
    for (enum table_id table = TABLE_STRINGS + 1; table < TABLE_COUNT; table++)
        table_register(database, store, label_printf("store_%s", table_schemas[table].name).text,
                       &type, table);
}
