/* What the code that follows the schema takes for granted. */
#include "store/items.h"
#include "store/rows.h"
#include "tests/support/test.h"

TABLE_TEST(an_item_has_a_field_for_each_word_in_order, series_schemas)
{
    const struct schema *schema = &series_schemas[row];
    ck_assert_uint_eq(schema->field_count * sizeof(uint64_t), schema->row_size);
    ck_assert_uint_le(schema->row_size, sizeof(union item));
    for (size_t at = 0; at < schema->field_count; at++)
        ck_assert_uint_eq(schema->fields[at].offset, at * sizeof(uint64_t));
}

/* A member without a field would be lost. One can hide only in what looks like padding. */
TABLE_TEST(the_fields_of_a_table_cover_its_rows, table_schemas)
{
    const struct schema *schema = &table_schemas[row];
    uint8_t owners[sizeof(union any_row)] = {0};
    ck_assert_uint_le(schema->row_size, sizeof owners);
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        for (size_t at = field->offset; at < field->offset + field->size; at++)
            ck_assert_msg(owners[at]++ == 0, "%s.%s is listed twice", schema->name, field->name);
        ck_assert_msg(field->merge != MERGE_LEAD || schema->leads, "%s has no lead", schema->name);
        /* A merge must know the new id of what a key refers to. */
        if (field->merge == MERGE_KEY && field->type == FIELD_ID)
            ck_assert_int_le(field->target, row);
    }
    size_t gap = 0;
    for (size_t at = 0; row != TABLE_STRINGS && at < schema->row_size; at++) {
        gap = owners[at] ? 0 : gap + 1;
        ck_assert_msg(gap < sizeof(uint64_t), "%s lacks a field at byte %zu", schema->name, at);
    }
}
