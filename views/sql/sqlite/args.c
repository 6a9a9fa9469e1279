/* Arguments as Perfetto has them: a row for each scalar, under a key such as args.grid[0]. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/number.h"
#include "views/sql/sqlite/virtual.h"
#include "views/text/arguments.h"

enum {
    ARG_SET_ID,
    KEY,
    FLAT_KEY,
    INT_VALUE,
    STRING_VALUE,
    REAL_VALUE,
    VALUE_TYPE,
    DISPLAY_VALUE
};

static bool parse_integer(struct arg arg, int64_t *integer)
{
    if (arg.type == ARG_LITERAL) {
        *integer = slice_is(arg.value, "true");
        return *integer || slice_is(arg.value, "false");
    }
    return arg.type == ARG_NUMBER && !strpbrk(arg.value.data, ".eE") &&
           number_parse_scaled(arg.value, 0, integer);
}

static bool is_null(struct arg arg)
{
    return arg.type == ARG_NONE || (arg.type == ARG_LITERAL && slice_is(arg.value, "null"));
}

/* The column that holds a scalar. */
static int column_of(struct arg arg)
{
    if (parse_integer(arg, &(int64_t){0}))
        return INT_VALUE;
    return arg.type == ARG_NUMBER && number_parse_double(arg.value, &(double){0}) ? REAL_VALUE
                                                                                  : STRING_VALUE;
}

static void put_arg(sqlite3_context *out, struct arg arg)
{
    int64_t integer;
    double real;
    if (arg_has_members(arg)) {
        struct bytes json = {0};
        argument_append_json(&json, arg);
        put_text(out, bytes_string(&json));
        bytes_free(&json);
    } else if (parse_integer(arg, &integer)) {
        sqlite3_result_int64(out, integer);
    } else if (arg.type == ARG_NUMBER && number_parse_double(arg.value, &real)) {
        sqlite3_result_double(out, real);
    } else if (!is_null(arg)) {
        sqlite3_result_text(out, arg.value.data, -1, SQLITE_TRANSIENT);
    }
}

/* Takes from `path` the part that names a member: its key, or "[2]" for the third of an array. */
static bool take_member(struct slice *path, struct arg member, uint64_t index)
{
    return slice_take_prefix(path, index == UNKNOWN ? member.key.data
                                                    : label_printf("[%" PRIu64 "]", index).text);
}

/* A key may itself hold dots, so every member that fits is tried. */
static struct arg find_member(struct arg whole, struct slice path)
{
    struct arg member;
    for (uint64_t index = 0; args_next(&whole.value, &member); index++) {
        struct slice rest = path;
        if (!take_member(&rest, member, whole.type == ARG_ARRAY ? index : UNKNOWN))
            continue;
        if (!rest.length)
            return member;
        if (member.type == ARG_ARRAY ||
            (member.type == ARG_OBJECT && slice_take_prefix(&rest, "."))) {
            const struct arg found = find_member(member, rest);
            if (found.type != ARG_NONE)
                return found;
        }
    }
    return (struct arg){.type = ARG_NONE};
}

static void extract_arg(sqlite3_context *out, int count, sqlite3_value **values)
{
    (void)count;
    const char *key = (const char *)sqlite3_value_text(values[1]);
    if (!key || sqlite3_value_type(values[0]) != SQLITE_INTEGER)
        return;
    struct slice path = slice_of(key);
    if (!slice_take_prefix(&path, "args."))
        slice_take_prefix(&path, "debug.");
    const struct slice args =
        store_args(sqlite3_user_data(out), (args_id)sqlite3_value_int64(values[0]));
    put_arg(out, find_member((struct arg){ARG_OBJECT, .value = args}, path));
}

/* An array or object that is being read. */
struct level {
    struct arg rest;
    uint64_t index;
    size_t key_length;
    size_t flat_length;
};

struct args_cursor {
    args_id id;
    bool is_only_one;
    uint64_t count; /* of the scalars given so far */
    struct bytes list;
    VEC(struct level) levels;
    struct bytes key;
    struct bytes flat_key; /* without indexes */
    struct arg arg;
};

static bool open_table(struct virtual_table *table, struct error *error)
{
    (void)error;
    static const char *const columns[][2] = {{"arg_set_id", "INTEGER"}, {"key", "TEXT"},
                                             {"flat_key", "TEXT"},      {"int_value", "INTEGER"},
                                             {"string_value", "TEXT"},  {"real_value", "REAL"},
                                             {"value_type", "TEXT"},    {"display_value", "TEXT"}};
    for (size_t at = 0; at < COUNT_OF(columns); at++)
        table_declare(table, columns[at][0], columns[at][1], false);
    table->rows = 8 * ((double)table->model->overview.events + 1);
    return true;
}

static double share(const struct virtual_table *table, struct constraint constraint)
{
    return constraint.column == ARG_SET_ID && constraint.op == SQLITE_INDEX_CONSTRAINT_EQ
               ? 4 / table->rows
               : 1;
}

static void begin_list(struct table_cursor *cursor, args_id id)
{
    struct args_cursor *args = cursor->state;
    args->id = id;
    args->count = args->levels.count = 0;
    bytes_assign(&args->list, store_args(cursor->table->store, id));
    bytes_assign(&args->key, slice_of("args"));
    bytes_assign(&args->flat_key, slice_of("args"));
    vec_push(&args->levels, (struct level){{ARG_OBJECT, .value = bytes_slice(&args->list)},
                                           0,
                                           args->key.length,
                                           args->key.length});
}

static void start(struct table_cursor *cursor, const struct constraint *constraints, size_t count)
{
    struct args_cursor *args = cursor->state;
    struct bounds ids = {0, INT64_MAX};
    for (size_t at = 0; at < count; at++)
        bounds_narrow(&ids, constraints[at]);
    args->is_only_one = ids.least >= ids.most;
    begin_list(cursor, ids.least == ids.most ? ids.least : 0);
}

static bool next_in_list(struct args_cursor *args)
{
    while (args->levels.count) {
        struct level *level = vec_last(&args->levels);
        if (!args_next(&level->rest.value, &args->arg)) {
            args->levels.count--;
            continue;
        }
        args->key.length = level->key_length;
        args->flat_key.length = level->flat_length;
        if (level->rest.type == ARG_ARRAY) {
            bytes_printf(&args->key, "[%" PRIu64 "]", level->index++);
        } else {
            bytes_printf(&args->key, ".%s", args->arg.key.data);
            bytes_printf(&args->flat_key, ".%s", args->arg.key.data);
        }
        if (!arg_has_members(args->arg)) {
            args->count++;
            return true;
        }
        vec_push(&args->levels,
                 (struct level){args->arg, 0, args->key.length, args->flat_key.length});
    }
    return false;
}

static bool next(struct table_cursor *cursor)
{
    struct args_cursor *args = cursor->state;
    while (!next_in_list(args)) {
        const args_id id = args->is_only_one ? 0 : store_next_args(cursor->table->store, args->id);
        if (!id)
            return false;
        begin_list(cursor, id);
    }
    return true;
}

static void put(struct table_cursor *cursor, int column, sqlite3_context *out)
{
    static const char *const types[] = {
        [INT_VALUE] = "int", [STRING_VALUE] = "string", [REAL_VALUE] = "real"};
    struct args_cursor *args = cursor->state;
    const struct arg arg = args->arg;
    if (column == ARG_SET_ID)
        put_count(out, args->id);
    else if (column == KEY || column == FLAT_KEY)
        put_text(out, bytes_string(column == KEY ? &args->key : &args->flat_key));
    else if (column == DISPLAY_VALUE)
        put_text(out, arg.value.data);
    else if (column == VALUE_TYPE)
        put_text(out, is_null(arg) ? "null"
                      : arg.type == ARG_LITERAL && column_of(arg) == INT_VALUE
                          ? "bool"
                          : types[column_of(arg)]);
    else if (column == column_of(arg))
        put_arg(out, arg);
}

/* A list is shorter than 2^16 bytes. */
static uint64_t id_of(struct table_cursor *cursor)
{
    const struct args_cursor *args = cursor->state;
    return args->id << 16 | args->count;
}

static void close_cursor(struct table_cursor *cursor)
{
    struct args_cursor *args = cursor->state;
    bytes_free(&args->list);
    bytes_free(&args->key);
    bytes_free(&args->flat_key);
    vec_free(&args->levels);
}

void args_register(sqlite3 *database, struct store *store)
{
    static const struct table_type type = {
        .cursor_size = sizeof(struct args_cursor),
        .open = open_table,
        .share = share,
        .start = start,
        .next = next,
        .put = put,
        .id = id_of,
        .close_cursor = close_cursor,
    };
    table_register(database, store, "args", &type, 0);
    sqlite3_create_function(database, "extract_arg", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, store,
                            extract_arg, NULL, NULL);
}
