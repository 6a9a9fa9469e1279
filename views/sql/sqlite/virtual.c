/* The one SQLite module, which passes its calls on to a table's type. */
#include "views/sql/sqlite/virtual.h"

#include <math.h>

#include "base/alloc.h"

enum {
    MOST_CONSTRAINTS = 32,
    FIRST_COLUMN_CODE = 1 /* a plan is a text, of a column and an operator for each constraint */
};

static int disconnect(sqlite3_vtab *base)
{
    struct virtual_table *table = (struct virtual_table *)base;
    if (table->type->close)
        table->type->close(table);
    bytes_free(&table->declaration);
    free(table->state);
    free(table);
    return SQLITE_OK;
}

static int connect_table(sqlite3 *database, void *blank, int count, const char *const *words,
                         sqlite3_vtab **out, char **message)
{
    (void)count, (void)words;
    struct virtual_table *table = NEW(struct virtual_table);
    *table = *(const struct virtual_table *)blank;
    table->state = alloc_zeroed(1, table->type->state_size);
    struct error error = {0};
    if (table->type->open(table, &error)) {
        bytes_append_byte(&table->declaration, ')');
        if (sqlite3_declare_vtab(database, bytes_string(&table->declaration)) != SQLITE_OK)
            error_set(&error, "%s", sqlite3_errmsg(database));
    }
    if (error.failed) {
        *message = sqlite3_mprintf("%s", error.message);
        disconnect(&table->base);
        return SQLITE_ERROR;
    }
    *out = &table->base;
    return SQLITE_OK;
}

static int best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct virtual_table *table = (const struct virtual_table *)base;
    char plan[2 * MOST_CONSTRAINTS + 1] = {0};
    size_t used = 0;
    double rows = table->rows + 1;
    for (int at = 0; at < info->nConstraint && used < MOST_CONSTRAINTS; at++) {
        const struct constraint constraint = {info->aConstraint[at].iColumn,
                                              info->aConstraint[at].op, NULL};
        /* The later operators, such as IS NULL and LIMIT, are of no use to any table. */
        if (!info->aConstraint[at].usable || constraint.column < 0 ||
            constraint.op > SQLITE_INDEX_CONSTRAINT_REGEXP ||
            sqlite3_stricmp(sqlite3_vtab_collation(info, at), "BINARY") != 0)
            continue;
        const double share = table->type->share(table, constraint);
        if (share >= 1)
            continue;
        rows *= share;
        plan[2 * used] = (char)(FIRST_COLUMN_CODE + constraint.column);
        plan[2 * used + 1] = (char)constraint.op;
        info->aConstraintUsage[at].argvIndex = (int)++used;
    }
    info->idxStr = sqlite3_mprintf("%s", plan);
    info->needToFreeIdxStr = true;
    info->estimatedCost = rows + 1;
    info->estimatedRows = (sqlite3_int64)MIN(rows + 1, 0x1p60);
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    struct table_cursor *cursor = NEW(struct table_cursor);
    cursor->table = (struct virtual_table *)base;
    cursor->state = alloc_zeroed(1, cursor->table->type->cursor_size);
    *out = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct table_cursor *cursor = (struct table_cursor *)base;
    if (cursor->table->type->close_cursor)
        cursor->table->type->close_cursor(cursor);
    free(cursor->state);
    free(cursor);
    return SQLITE_OK;
}

static int next(sqlite3_vtab_cursor *base)
{
    struct table_cursor *cursor = (struct table_cursor *)base;
    cursor->at_end = !cursor->table->type->next(cursor);
    return SQLITE_OK;
}

static int filter(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                  sqlite3_value **values)
{
    (void)number;
    struct table_cursor *cursor = (struct table_cursor *)base;
    struct constraint constraints[MOST_CONSTRAINTS];
    for (size_t at = 0; at < (size_t)count; at++)
        constraints[at] = (struct constraint){(uint8_t)plan[2 * at] - FIRST_COLUMN_CODE,
                                              (uint8_t)plan[2 * at + 1], values[at]};
    cursor->table->type->start(cursor, constraints, (size_t)count);
    return next(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((const struct table_cursor *)base)->at_end;
}

static int put_value(sqlite3_vtab_cursor *base, sqlite3_context *out, int column)
{
    struct table_cursor *cursor = (struct table_cursor *)base;
    cursor->table->type->put(cursor, column, out);
    return SQLITE_OK;
}

static int give_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    struct table_cursor *cursor = (struct table_cursor *)base;
    *id = (sqlite3_int64)cursor->table->type->id(cursor);
    return SQLITE_OK;
}

void table_register(sqlite3 *database, struct store *store, const char *name,
                    const struct table_type *type, size_t which)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = best_index,
        .xDisconnect = disconnect,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = filter,
        .xNext = next,
        .xEof = is_at_end,
        .xColumn = put_value,
        .xRowid = give_id,
    };
    struct virtual_table *blank = NEW(struct virtual_table);
    *blank = (struct virtual_table){
        .type = type, .store = store, .model = store_model(store), .which = which};
    sqlite3_create_module_v2(database, name, &module, blank, free);
}

void table_declare(struct virtual_table *table, const char *name, const char *type, bool is_hidden)
{
    bytes_printf(&table->declaration, "%s\"%s\" %s%s",
                 table->declaration.length ? ", " : "CREATE TABLE x(", name, type,
                 is_hidden ? " HIDDEN" : "");
}

bool constraint_compares(struct constraint constraint)
{
    return constraint.op <= SQLITE_INDEX_CONSTRAINT_GE;
}

void bounds_narrow(struct bounds *bounds, struct constraint constraint)
{
    const int type = sqlite3_value_type(constraint.value);
    const int op = constraint.op;
    if (type == SQLITE_NULL)
        *bounds = (struct bounds){1, 0};
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return;
    const long double value = type == SQLITE_INTEGER
                                  ? (long double)sqlite3_value_int64(constraint.value)
                                  : (long double)sqlite3_value_double(constraint.value);
    const long double least = op == SQLITE_INDEX_CONSTRAINT_GT ? floorl(value) + 1 : ceill(value);
    const long double most = op == SQLITE_INDEX_CONSTRAINT_LT ? ceill(value) - 1 : floorl(value);
    if (op != SQLITE_INDEX_CONSTRAINT_LT && op != SQLITE_INDEX_CONSTRAINT_LE && least > 0)
        bounds->least = MAX(bounds->least, (uint64_t)MIN(least, 0x1p63L));
    if (op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE)
        return;
    if (most < 0)
        *bounds = (struct bounds){1, 0};
    else
        bounds->most = MIN(bounds->most, (uint64_t)MIN(most, 0x1p63L));
}

void put_count(sqlite3_context *out, uint64_t count)
{
    if (count <= INT64_MAX)
        sqlite3_result_int64(out, (sqlite3_int64)count);
    else if (count != UNKNOWN)
        sqlite3_result_double(out, (double)count);
}

void put_text(sqlite3_context *out, const char *text)
{
    if (text && *text)
        sqlite3_result_text(out, text, -1, SQLITE_TRANSIENT);
}
