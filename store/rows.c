#include "store/rows.h"

#include <math.h>

#include "base/alloc.h"
#include "store/pages.h"

enum {
    MOST_FIELDS = 64
};

#define each_field(field, schema)                      \
    for (const struct field *field = (schema)->fields; \
         field && field < (schema)->fields + (schema)->field_count; field++)

uint64_t field_get(const struct field *field, const void *row)
{
    const char *at = (const char *)row + field->offset;
    uint64_t word;
    uint32_t half;
    if (field->size == sizeof word)
        return memcpy(&word, at, sizeof word), word;
    return field->size == sizeof half ? (memcpy(&half, at, sizeof half), half) : (uint8_t)*at;
}

void field_set(const struct field *field, void *row, uint64_t value)
{
    char *at = (char *)row + field->offset;
    if (field->size == sizeof value)
        memcpy(at, &value, sizeof value);
    else if (field->size == sizeof(uint32_t))
        memcpy(at, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
    else
        *at = (char)value;
}

void rows_encode(const struct schema *schema, const void *rows, size_t count, bool without_common,
                 struct bytes *out)
{
    const struct matrix matrix = {NEW_ARRAY(uint64_t, count * schema->field_count), count,
                                  schema->field_count};
    enum column_base bases[MOST_FIELDS];
    for (size_t column = 0; column < matrix.width; column++) {
        const struct field *field = &schema->fields[column];
        bases[column] = field->base;
        for (size_t row = 0; row < count && !(without_common && field->is_common); row++)
            matrix_row(&matrix, row)[column] =
                field_get(field, (const char *)rows + row * schema->row_size);
    }
    columns_encode(&matrix, bases, out);
    free(matrix.words);
}

void *rows_decode(const struct schema *schema, struct slice encoded, size_t *count)
{
    struct matrix matrix;
    char *rows = NULL;
    if (columns_decode(&encoded, schema->field_count, &matrix)) {
        *count = matrix.rows;
        rows = alloc_zeroed(matrix.rows, schema->row_size);
        for (size_t column = 0; column < schema->field_count; column++)
            for (size_t row = 0; row < matrix.rows; row++)
                field_set(&schema->fields[column], rows + row * schema->row_size,
                          matrix_row(&matrix, row)[column]);
    }
    free(matrix.words);
    return rows;
}

bool rows_are_valid(const struct schema *schema, const struct model *model, const void *rows,
                    size_t count, size_t size)
{
    each_field (field, schema) {
        const bool refers = field->type == FIELD_ID || field->type == FIELD_DEPTH;
        if ((!refers && !field->limit) || field->offset >= size)
            continue;
        const uint64_t limit = refers ? model_row_count(model, field->target) : field->limit;
        for (size_t row = 0; row < count; row++)
            if (field_get(field, (const char *)rows + row * size) >= limit)
                return false;
    }
    return true;
}

void row_merge(const struct schema *schema, void *into, const void *from)
{
    const bool leads = schema->leads && schema->leads(from, into);
    each_field (field, schema) {
        const uint64_t old = field_get(field, into);
        const uint64_t added = field_get(field, from);
        const uint64_t merged[] = {
            [MERGE_FIRST] = old ? old : added,   [MERGE_KEY] = old,
            [MERGE_SUM] = count_add(old, added), [MERGE_MIN] = MIN(old, added),
            [MERGE_MAX] = MAX(old, added),       [MERGE_LEAD] = leads ? added : old,
        };
        field_set(field, into, merged[field->merge]);
    }
}

void row_clear_totals(const struct schema *schema, void *row)
{
    each_field (field, schema)
        if (field->merge == MERGE_SUM || (field->type == FIELD_DEPTH && field->merge == MERGE_MAX))
            field_set(field, row, 0);
}

/* Translation */

uint32_t translation_id(const struct translation *translation, enum table_id table, uint64_t id)
{
    const struct id_map *map = &translation->tables[table];
    if (map->ids)
        return id < map->count ? map->ids[id] : 0;
    return id || !table_schemas[table].blank ? (uint32_t)id + map->shift : 0;
}

void row_translate(const struct schema *schema, const struct translation *translation, void *row)
{
    each_field (field, schema) {
        if (field->is_derived) {
            field_set(field, row, 0);
        } else if (field->type == FIELD_ID) {
            field_set(field, row,
                      translation_id(translation, field->target, field_get(field, row)));
        } else if (field->type == FIELD_SEQUENCE || field->type == FIELD_ARGS) {
            const uint64_t value = field_get(field, row);
            const uint64_t shift =
                field->type == FIELD_ARGS ? translation->args_shift : translation->sequence_shift;
            field_set(field, row, value ? value + shift : 0);
        }
    }
}

void translation_free(struct translation *translation)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        free(translation->tables[table].ids);
    *translation = (struct translation){0};
}

/* The tables of a model */

struct any_rows *model_rows(const struct model *model, enum table_id table)
{
    return (struct any_rows *)((const char *)model + table_schemas[table].model_offset);
}

size_t model_row_count(const struct model *model, enum table_id table)
{
    if (table == TABLE_STRINGS)
        return model_string_count(model);
    return table == TABLE_OVERVIEW ? 1 : model_rows(model, table)->count;
}

void *model_row(struct model *model, enum table_id table, size_t row)
{
    char *first =
        table == TABLE_OVERVIEW ? (char *)&model->overview : model_rows(model, table)->items;
    return row ? first + row * table_schemas[table].row_size : first;
}

void model_read_row(const struct model *model, enum table_id table, size_t row, void *out)
{
    struct pages *pages = table == TABLE_STRINGS    ? model->string_pages
                          : table == TABLE_OVERVIEW ? NULL
                                                    : model_rows(model, table)->pages;
    memcpy(out, pages ? pages_peek(pages, row) : model_row((struct model *)model, table, row),
           table_schemas[table].row_size);
}

size_t model_append(struct model *model, enum table_id table, const void *row)
{
    struct any_rows *rows = model_rows(model, table);
    const size_t size = table_schemas[table].row_size;
    if (rows->count == rows->capacity)
        rows->items = vec_grow(rows->items, &rows->capacity, rows->count + 1, size);
    memcpy(rows->items + rows->count * size, row, size);
    return rows->count++;
}

size_t model_join(struct model *model, enum table_id table, struct row_index *index,
                  const void *row)
{
    const struct schema *schema = &table_schemas[table];
    char key[sizeof(union any_row)];
    size_t length = 0;
    each_field (field, schema) {
        if (field->merge == MERGE_KEY) {
            memcpy(key + length, (const char *)row + field->offset, field->size);
            length += field->size;
        }
    }
    const size_t count = model_row_count(model, table);
    const size_t at =
        length ? intern_add(&index->keys, (struct slice){key, length}) - !schema->blank : count;
    if (at == count)
        return model_append(model, table, row);
    row_merge(schema, model_row(model, table, at), row);
    return at;
}

void row_index_free(struct row_index *index)
{
    intern_free(&index->keys);
}

void model_init(struct model *model)
{
    *model = (struct model){.overview = {.median_use_ratio = NAN, .median_reuse_distance = NAN}};
    for (enum table_id table = TABLE_STRINGS + 1; table < TABLE_OVERVIEW; table++)
        if (table_schemas[table].blank)
            model_append(model, table, table_schemas[table].blank);
}

void model_free(struct model *model)
{
    intern_free(&model->strings);
    pages_close(model->string_pages);
    free(model->private_command);
    for (enum table_id table = TABLE_STRINGS + 1; table < TABLE_OVERVIEW; table++) {
        free(model_rows(model, table)->items);
        pages_close(model_rows(model, table)->pages);
    }
    *model = (struct model){0};
}
