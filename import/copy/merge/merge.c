#include "import/copy/merge/merge.h"

#include "base/alloc.h"
#include "base/number.h"
#include "import/copy/merge/message.h"
#include "store/series_writer.h"

enum {
    ITEMS_BETWEEN_REPORTS = 1 << 15
};

/* Tables */

uint32_t *merge_strings(struct model *model, const struct model *part)
{
    uint32_t *ids = NEW_ARRAY(uint32_t, model_string_count(part));
    for (string_id id = 1; id < model_string_count(part); id++) {
        struct slice text;
        model_read_row(part, TABLE_STRINGS, id, &text);
        /* In stores of earlier releases the command has its arguments, which may hold secrets. */
        const bool has_arguments = id == part->overview.command && slice_find(text, " ");
        const struct label program =
            has_arguments ? label_printf("%.*s ...", (int)strcspn(text.data, " "), text.data)
                          : (struct label){{0}};
        ids[id] = intern_add(&model->strings, has_arguments ? slice_of(program.text) : text);
    }
    return ids;
}

static bool has_key(const struct schema *schema)
{
    for (size_t at = 0; at < schema->field_count; at++)
        if (schema->fields[at].merge == MERGE_KEY)
            return true;
    return false;
}

/* Appended rows keep their order, so a row may refer to one that is still to come. */
static struct translation begin_translation(const struct merger *merger, const struct model *part)
{
    struct model *model = store_writer_model(merger->writer);
    struct translation translation = {.sequence_shift = model->overview.memory_events,
                                      .args_shift = model->overview.args_size};
    for (enum table_id table = 0; table < TABLE_OVERVIEW; table++) {
        const struct schema *schema = &table_schemas[table];
        struct id_map *map = &translation.tables[table];
        map->count = model_row_count(part, table);
        if (table == TABLE_STRINGS)
            map->ids = merge_strings(model, part);
        else if (has_key(schema))
            map->ids = NEW_ARRAY(uint32_t, map->count);
        else if (table != TABLE_PROCESSES || !merger->same_processes)
            map->shift = (uint32_t)model_row_count(model, table) - (schema->blank != NULL);
    }
    return translation;
}

static void merge_table(struct merger *merger, const struct model *part, enum table_id table,
                        const struct translation *translation)
{
    struct model *model = store_writer_model(merger->writer);
    const struct schema *schema = &table_schemas[table];
    const struct id_map *map = &translation->tables[table];
    size_t first = schema->blank != NULL;
    if (table == TABLE_PROCESSES && merger->same_processes)
        first = model->processes.count;
    for (size_t at = first; at < map->count; at++) {
        union any_row row;
        model_read_row(part, table, at, &row);
        row_translate(schema, translation, &row);
        const size_t id = table == TABLE_BUFFERS
                              ? store_writer_add_buffer(merger->writer, row.buffer)
                              : model_join(model, table, &merger->indexes[table], &row);
        if (map->ids)
            map->ids[at] = (uint32_t)id;
    }
}

static void merge_overview(struct model *model, const struct model *part,
                           const struct translation *translation)
{
    struct overview *all = &model->overview;
    struct overview own = part->overview;
    row_translate(&table_schemas[TABLE_OVERVIEW], translation, &own);
    if (!all->command && part->private_command)
        model->private_command = alloc_string(part->private_command);
    if (all->missed_files && own.missed_files) {
        struct bytes both = {0};
        bytes_printf(&both, "%s%s", model_string(model, all->missed_files),
                     model_string(model, own.missed_files));
        all->missed_files = intern_add(&model->strings, bytes_slice(&both));
        bytes_free(&both);
    }
    row_merge(&table_schemas[TABLE_OVERVIEW], all, &own);
}

struct translation merger_add_tables(struct merger *merger, const struct model *part)
{
    const struct translation translation = begin_translation(merger, part);
    for (enum table_id table = TABLE_STRINGS + 1; table < TABLE_OVERVIEW; table++)
        if (!table_schemas[table].is_derived)
            merge_table(merger, part, table, &translation);
    merge_overview(store_writer_model(merger->writer), part, &translation);
    return translation;
}

void merger_free(struct merger *merger)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        row_index_free(&merger->indexes[table]);
}

/* Series */

void merge_series(struct store_writer *writer, struct store *part,
                  const struct translation *translation, progress_function progress,
                  struct error *error)
{
    uint64_t total = 0;
    uint64_t done = 0;
    for (struct series_root root = {0}; progress && store_next_series(part, &root);)
        total += root.node.count;
    store_writer_copy_args(writer, part, translation->args_shift);
    /* The writer may have no tables, but its tiles need the unit of time and the activities. */
    store_writer_model(writer)->overview.subtick_bits = store_model(part)->overview.subtick_bits;
    activity_cache activities = {0};
    for (context_id id = 1; id < store_model(part)->contexts.count; id++)
        series_set_activity(writer, translation_id(translation, TABLE_CONTEXTS, id),
                            activity_of(&activities, store_model(part), id));
    vec_free(&activities);
    series_begin_background(writer);
    for (struct series_root root = {0}; !error->failed && store_next_series(part, &root);) {
        const struct schema *schema = &series_schemas[root.key.kind];
        struct series from = store_series(part, root.key.kind, root.key.owner, root.key.row);
        struct series_writer to = {.key = root.key};
        to.key.owner = translation_id(translation, schema->owner, root.key.owner);
        if (schema->row_is_string)
            to.key.row = translation_id(translation, TABLE_STRINGS, root.key.row);
        union item item;
        for (uint64_t index = 0; !error->failed && series_get(&from, index, &item); index++) {
            if (done++ % ITEMS_BETWEEN_REPORTS == 0 && progress &&
                !progress("copying", done, total))
                error_set(error, "interrupted");
            row_translate(schema, translation, &item);
            series_append(writer, &to, &item);
        }
        series_finish(writer, &to);
    }
    series_end_background(writer);
    if (store_error(part))
        error_set(error, "%s", store_error(part));
}

/* Translations */

void translation_compose(struct translation *inner, const struct translation *outer)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        struct id_map *map = &inner->tables[table];
        for (size_t at = 0; map->ids && at < map->count; at++)
            map->ids[at] = translation_id(outer, table, map->ids[at]);
        map->shift += outer->tables[table].shift;
    }
    inner->sequence_shift += outer->sequence_shift;
    inner->args_shift += outer->args_shift;
}

void translation_encode(const struct translation *translation, struct bytes *out)
{
    MERGE_MESSAGE_PUT(out, translation);
    for (const struct id_map *map = translation->tables; map < translation->tables + TABLE_COUNT;
         map++)
        if (map->ids)
            bytes_append(out,
                         (struct slice){(const char *)map->ids, map->count * sizeof *map->ids});
}

struct translation translation_decode(struct slice encoded)
{
    struct translation translation = {0};
    MERGE_MESSAGE_TAKE(&encoded, &translation);
    for (struct id_map *map = translation.tables; map < translation.tables + TABLE_COUNT; map++) {
        if (map->ids) {
            map->ids = NEW_ARRAY(uint32_t, map->count);
            merge_message_take(&encoded, (char *)map->ids, map->count * sizeof *map->ids);
        }
    }
    return translation;
}
