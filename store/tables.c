/*
 * A chunk of strings is a sequence of (varint length, bytes). A chunk of any other table is a
 * matrix with a column for each field that schema.c lists.
 */
#include "store/tables.h"

#include "base/alloc.h"
#include "base/varint.h"
#include "store/columns.h"
#include "store/schema.h"

enum {
    CHUNK_ROWS = 4096,
    CHUNK_STRINGS = 256
};

/* Any VEC() of the model, seen as bytes. */
typedef VEC(char) untyped_rows;

static untyped_rows rows_of(const struct model *model, size_t table)
{
    if (table == TABLE_STRINGS)
        return (untyped_rows){.count = model->strings.keys.count + 1};
    if (table == TABLE_OVERVIEW)
        return (untyped_rows){.items = (char *)&model->overview, .count = 1};
    untyped_rows rows;
    memcpy(&rows, (const char *)model + table_schemas[table].model_offset, sizeof rows);
    return rows;
}

/* Appends a zeroed row and returns it. The overview is its own, only row. */
static char *add_row(struct model *model, size_t table)
{
    untyped_rows rows = rows_of(model, table);
    if (table == TABLE_OVERVIEW)
        return rows.items;
    const size_t size = table_schemas[table].row_size;
    if (rows.count == rows.capacity)
        rows.items = vec_grow(rows.items, &rows.capacity, rows.count + 1, size);
    char *row = memset(rows.items + rows.count++ * size, 0, size);
    memcpy((char *)model + table_schemas[table].model_offset, &rows, sizeof rows);
    return row;
}

void model_free(struct model *model)
{
    intern_free(&model->strings);
    free(model->private_command);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        if (table != TABLE_OVERVIEW)
            free(rows_of(model, table).items);
    *model = (struct model){0};
}

union scalar {
    uint8_t byte;
    uint32_t half;
    uint64_t word;
};

static uint64_t get_field(const char *row, const struct field *field)
{
    union scalar scalar;
    memcpy(&scalar, row + field->offset, field->size);
    if (field->size == sizeof scalar.byte)
        return scalar.byte;
    return field->size == sizeof scalar.half ? scalar.half : scalar.word;
}

static void set_field(char *row, const struct field *field, uint64_t value)
{
    union scalar scalar = {.word = value};
    if (field->size == sizeof scalar.byte)
        scalar.byte = (uint8_t)value;
    else if (field->size == sizeof scalar.half)
        scalar.half = (uint32_t)value;
    memcpy(row + field->offset, &scalar, field->size);
}

static bool encode_strings(const struct intern *strings, size_t chunk, struct bytes *out)
{
    const size_t first = chunk * CHUNK_STRINGS;
    for (size_t at = first; at < MIN(first + CHUNK_STRINGS, strings->keys.count); at++) {
        varint_append(out, strings->keys.items[at].length);
        bytes_append(out, strings->keys.items[at]);
    }
    return first < strings->keys.count;
}

static bool decode_strings(struct intern *strings, struct slice rest)
{
    while (rest.length) {
        uint64_t length;
        if (!varint_take(&rest, &length) || length > rest.length)
            return false;
        const size_t expected_id = strings->keys.count + 1;
        if (intern_add(strings, (struct slice){rest.data, length}) != expected_id)
            return false;
        rest = slice_after(rest, length);
    }
    return true;
}

bool table_encode_chunk(const struct model *model, size_t table, size_t chunk, struct bytes *out)
{
    if (table == TABLE_STRINGS)
        return encode_strings(&model->strings, chunk, out);
    const struct table_schema *schema = &table_schemas[table];
    const untyped_rows rows = rows_of(model, table);
    const size_t first = schema->first_row + chunk * CHUNK_ROWS;
    if (first >= rows.count)
        return false;

    struct matrix matrix = {.rows = MIN(rows.count - first, (size_t)CHUNK_ROWS),
                            .width = schema->field_count};
    matrix.words = NEW_ARRAY(uint64_t, matrix.rows * matrix.width);
    for (size_t row = 0; row < matrix.rows; row++)
        for (size_t column = 0; column < matrix.width; column++)
            matrix_row(&matrix, row)[column] =
                get_field(rows.items + (first + row) * schema->row_size, &schema->fields[column]);
    columns_encode(&matrix, NULL, out);
    free(matrix.words);
    return true;
}

bool table_decode_chunk(struct model *model, size_t table, struct slice chunk)
{
    if (table == TABLE_STRINGS)
        return decode_strings(&model->strings, chunk);
    const struct table_schema *schema = &table_schemas[table];
    struct matrix matrix;
    const bool decoded = columns_decode(&chunk, schema->field_count, &matrix);
    for (size_t row = 0; decoded && row < matrix.rows; row++) {
        char *target = add_row(model, table);
        for (size_t column = 0; column < schema->field_count; column++)
            set_field(target, &schema->fields[column], matrix_row(&matrix, row)[column]);
    }
    free(matrix.words);
    return decoded;
}

static bool field_is_in_range(const struct model *model, size_t table, const struct field *field)
{
    const uint64_t limit =
        field->target == TABLE_COUNT ? field->limit : rows_of(model, field->target).count;
    const untyped_rows rows = rows_of(model, table);
    for (size_t row = 0; limit && rows.items && row < rows.count; row++)
        if (get_field(rows.items + row * table_schemas[table].row_size, field) >= limit)
            return false;
    return true;
}

bool tables_are_consistent(const struct model *model)
{
    for (size_t table = 0; table < TABLE_COUNT; table++)
        for (size_t column = 0; column < table_schemas[table].field_count; column++)
            if (!field_is_in_range(model, table, &table_schemas[table].fields[column]))
                return false;
    for (context_id id = 1; id < model->contexts.count; id++) {
        const struct context *context = &model->contexts.items[id];
        if (context->parent >= id ||
            context->depth != model->contexts.items[context->parent].depth + 1)
            return false;
    }
    return true;
}

void table_translate_row(const char *name, void *row, const struct id_maps *ids)
{
    const uint32_t *const maps[TABLE_COUNT + 1] = {
        [TABLE_STRINGS] = ids->strings,   [TABLE_SITES] = ids->sites,
        [TABLE_CONTEXTS] = ids->contexts, [TABLE_PROCESSES] = ids->processes,
        [TABLE_TRACKS] = ids->tracks,     [TABLE_SPACES] = ids->spaces,
        [TABLE_BUFFERS] = ids->buffers,
    };
    const struct table_schema *table = table_schemas;
    while (strcmp(table->name, name) != 0)
        table++;
    for (size_t column = 0; column < table->field_count; column++) {
        const struct field *field = &table->fields[column];
        if (maps[field->target] && !field->is_count)
            set_field(row, field, maps[field->target][get_field(row, field)]);
    }
}

const char *table_nonempty_except(const struct model *model, const char *const *names)
{
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        const struct table_schema *schema = &table_schemas[table];
        if (!slice_is_any(slice_of(schema->name), names) &&
            rows_of(model, table).count > schema->first_row)
            return schema->name;
    }
    return NULL;
}

int series_root_compare(const void *a, const void *b)
{
    const struct series_key *left = &((const struct series_root *)a)->key;
    const struct series_key *right = &((const struct series_root *)b)->key;
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    return left->owner != right->owner ? COMPARE(left->owner, right->owner)
                                       : COMPARE(left->row, right->row);
}
