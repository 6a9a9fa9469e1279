/* What the schema lets one do with a row of any table, or an item of any series. */
#ifndef STORE_ROWS_H
#define STORE_ROWS_H

#include "store/schema.h"

/* Room for a row of any table. */
union any_row {
    uint64_t words[48];
    struct overview overview;
    struct process process;
    struct buffer buffer;
    struct buffer_group buffer_group;
};

uint64_t field_get(const struct field *field, const void *row);
void field_set(const struct field *field, void *row, uint64_t value);

/* Appends `count` rows to `out`, column by column. With `without_common`, those fields are 0. */
void rows_encode(const struct schema *schema, const void *rows, size_t count, bool without_common,
                 struct bytes *out);

/* The reverse. The caller frees the rows, which are NULL if the data is malformed. */
void *rows_decode(const struct schema *schema, struct slice encoded, size_t *count);

/* Whether each id, enum and flag in the first `size` bytes of the rows is in range. */
bool rows_are_valid(const struct schema *schema, const struct model *model, const void *rows,
                    size_t count, size_t size);

/* Adds `from` to `into`, each field by its rule. */
void row_merge(const struct schema *schema, void *into, const void *from);

/* Sets the fields that add up, and the depths, to 0, so that they can be counted again. */
void row_clear_totals(const struct schema *schema, void *row);

/* The ids of one table in another store: by a list or, without one, by adding `shift`. */
struct id_map {
    uint32_t *ids;
    size_t count;
    uint32_t shift;
};

/* From one store to another. A zeroed one changes nothing. */
struct translation {
    struct id_map tables[TABLE_COUNT];
    uint64_t sequence_shift;
    uint64_t args_shift;
};

uint32_t translation_id(const struct translation *translation, enum table_id table, uint64_t id);
void row_translate(const struct schema *schema, const struct translation *translation, void *row);
void translation_free(struct translation *translation);

/* The rows of a table, where an id for strings counts as one. */
size_t model_row_count(const struct model *model, enum table_id table);

/* Copies out a row, or a string as a slice. Unlike an accessor it keeps no page, so it can scan a
 * table of any size. */
void model_read_row(const struct model *model, enum table_id table, size_t row, void *out);

/* The rest is for a model that is being filled, and not for its strings or buffers. */

void *model_row(struct model *model, enum table_id table, size_t row);
size_t model_append(struct model *model, enum table_id table, const void *row);

/* Finds the rows of one table by their keys. A zeroed one suits a table without any. */
struct row_index {
    struct intern keys;
};

/* Merges `row` into the one with its key, or else appends it. Returns the number of the result. */
size_t model_join(struct model *model, enum table_id table, struct row_index *index,
                  const void *row);

void row_index_free(struct row_index *index);

#endif
