/*
 * Opens a store of format 1, whose database held whole tables as numbered chunks. They are read
 * once and written anew: pages behind the end of the pack, in memory, and their index in a scratch
 * file. The series stay where they are. So the folder may be read-only, and is never changed.
 */
#include <arpa/inet.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "base/varint.h"
#include "store/args.h"
#include "store/pages.h"
#include "store/state.h"

/* Where they differ from today's. */
static const char *const old_names[TABLE_COUNT] = {
    [TABLE_PATTERNS] = "access",           [TABLE_EDGES] = "dataflow",
    [TABLE_SAMPLE_TOTALS] = "samples",     [TABLE_MESSAGE_TOTALS] = "messages",
    [TABLE_ARGS_CHUNKS] = "notes",         [TABLE_LOOP_PAIRS] = "loop-pairs",
    [TABLE_DEAD_GAPS] = "dead-gaps",       [TABLE_CACHE_LEVELS] = "cache-levels",
    [TABLE_CACHE_COUNTS] = "cache-counts", [TABLE_MISS_CURVE] = "miss-curve",
    [TABLE_OVERLAP_WINDOWS] = "slacks",
};

struct migration {
    struct store *store;
    struct database *old;
    struct bytes chunk;
    struct buffer_grouping grouping;
};

static bool fail(const struct migration *migration)
{
    return error_set(&migration->store->read_error, "%s has damaged tables; import the trace again",
                     migration->store->path);
}

static bool read_chunk(struct migration *migration, const char *table, uint32_t number)
{
    const uint32_t key = htonl(number);
    struct slice frame;
    return !migration->store->read_error.failed &&
           database_get(migration->old, table, (struct slice){(const char *)&key, sizeof key},
                        &frame) &&
           (frame_decompress(&migration->store->nodes.pack.framer, frame, &migration->chunk) ||
            fail(migration));
}

static bool take_strings(struct intern *strings, struct slice rest)
{
    for (uint64_t length; rest.length; rest = slice_after(rest, length)) {
        const size_t expected_id = strings->keys.count + 1;
        if (!varint_take(&rest, &length) || length > rest.length ||
            intern_add(strings, (struct slice){rest.data, length}) != expected_id)
            return false;
    }
    return true;
}

/* TABLE_COUNT stands for the roots of the series. */
static bool take_rows(struct migration *migration, enum table_id table, const struct schema *schema)
{
    struct store *store = migration->store;
    struct model *model = &store->model;
    size_t count = 0;
    char *rows = rows_decode(schema, bytes_slice(&migration->chunk), &count);
    /* Only the buffers are used before they are read again, which checks them. */
    const bool is_valid = rows && (table != TABLE_BUFFERS ||
                                   rows_are_valid(schema, model, rows, count, schema->row_size));
    for (size_t at = 0; is_valid && at < count; at++) {
        void *row = rows + at * schema->row_size;
        if (table == TABLE_SITES)
            ((struct site *)row)->variant = model->sites.count;
        if (table == TABLE_ARGS_CHUNKS)
            ((struct args_chunk *)row)->is_text = true;
        if (table == TABLE_BUFFERS)
            store_add_buffer(store, &migration->grouping, *(struct buffer *)row);
        else if (table == TABLE_OVERVIEW)
            model->overview = *(struct overview *)row;
        else if (table != TABLE_COUNT)
            model_append(model, table, row);
        else if (((struct series_root *)row)->key.kind < SERIES_KIND_COUNT)
            roots_add(store, *(struct series_root *)row);
    }
    free(rows);
    return is_valid;
}

static void read_table(struct migration *migration, enum table_id table)
{
    const struct schema *schema = table < TABLE_COUNT ? &table_schemas[table] : &series_root_schema;
    const char *name = table < TABLE_COUNT && old_names[table] ? old_names[table] : schema->name;
    for (uint32_t number = 0; read_chunk(migration, name, number); number++)
        if (table == TABLE_STRINGS
                ? !take_strings(&migration->store->model.strings, bytes_slice(&migration->chunk))
                : !take_rows(migration, table, schema))
            fail(migration);
}

bool migration_open(struct store *store, const char *database_path)
{
    struct migration migration = {
        .store = store, .old = database_open(database_path, store->path, &store->read_error)};
    const int scratch = migration.old ? file_open_scratch(&store->read_error) : -1;
    if (scratch >= 0) {
        store->database = database_create(label_printf("/proc/self/fd/%d", scratch).text,
                                          path_scratch_folder(), &store->read_error);
        close(scratch);
    }
    if (store->database) {
        store_begin_tables(store);
        for (enum table_id table = 0; table <= TABLE_COUNT; table++)
            read_table(&migration, table);
        store_write_tables(store);
        model_free(&store->model);
    }
    database_close(migration.old);
    bytes_free(&migration.chunk);
    buffer_grouping_free(&migration.grouping);
    return !store->read_error.failed;
}

/* A note is lines of "key: value". A line without a key continues the value before it. */
void migration_convert_note(struct slice note, struct bytes *args)
{
    while (note.length) {
        struct slice value = slice_take_until(&note, '\n');
        for (struct slice ahead = note; ahead.length; note = ahead) {
            const struct slice line = slice_take_until(&ahead, '\n');
            if (slice_find(line, ": "))
                break;
            value.length = (size_t)(line.data + line.length - value.data);
        }
        const char *colon = slice_find(value, ": ");
        const struct slice key =
            colon ? (struct slice){value.data, (size_t)(colon - value.data)} : slice_of("note");
        args_add_guessed(args, key, colon ? slice_after(value, key.length + strlen(": ")) : value);
    }
}
