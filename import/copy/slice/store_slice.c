#include "import/copy/slice/store_slice.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/copy/merge/merge.h"
#include "import/copy/slice/state.h"
#include "store/uses.h"

enum {
    ITEMS_BETWEEN_REPORTS = 1 << 15
};

position slicer_position(const struct slicer *slicer, position at)
{
    return interval_clamp(slicer->range, at) - slicer->range.start;
}

struct cursor slicer_open(const struct slicer *slicer, struct series_key key)
{
    return cursor_open(store_series(slicer->source, key.kind, key.owner, key.row), slicer->range);
}

bool slicer_take(struct slicer *slicer, struct cursor *cursor, union item *item)
{
    const union item *next = slicer->error->failed ? NULL : cursor_take(cursor);
    if (!next)
        return false;
    *item = *next;
    if (slicer->items_done++ % ITEMS_BETWEEN_REPORTS == 0 && slicer->progress &&
        !slicer->progress("copying", slicer->items_done, slicer->items_total))
        return error_set(slicer->error, "interrupted");
    return true;
}

void slicer_append(struct slicer *slicer, struct series_writer *series, union item *item)
{
    const struct schema *schema = &series_schemas[series->key.kind];
    for (size_t word = 0; word < schema->field_count; word++)
        if (schema->fields[word].type == FIELD_POSITION)
            item->words[word] = slicer_position(slicer, item->words[word]);
    series_append(slicer->writer, series, item);
}

void slicer_copy_plain(struct slicer *slicer, struct series_key key, uint32_t owner)
{
    struct cursor cursor = slicer_open(slicer, key);
    struct series_writer series = {.key = {key.kind, owner, key.row}};
    for (union item item; slicer_take(slicer, &cursor, &item);)
        slicer_append(slicer, &series, &item);
    series_finish(slicer->writer, &series);
    cursor_close(&cursor);
}

static uint64_t count_items(const struct slicer *slicer)
{
    uint64_t count = 0;
    for (struct series_root root = {0}; store_next_series(slicer->source, &root);) {
        struct cursor cursor = slicer_open(slicer, root.key);
        const uint64_t passes = root.key.kind == SERIES_ACCESSES ? 2 : 1;
        count += passes * (cursor.end - MIN(cursor.end, cursor.next));
        cursor_close(&cursor);
    }
    return count;
}

void slicer_copy_table(const struct slicer *slicer, enum table_id table, bool recounted)
{
    static const struct translation unchanged;
    const struct schema *schema = &table_schemas[table];
    for (size_t at = schema->blank != NULL; at < model_row_count(slicer->old, table); at++) {
        union any_row row;
        model_read_row(slicer->old, table, at, &row);
        row_translate(schema, &unchanged, &row);
        if (recounted)
            row_clear_totals(schema, &row);
        model_append(slicer->model, table, &row);
    }
}

/* The tables that hold whatever the range. Those for findings describe the whole run, and stay
 * empty. */
static void copy_definitions(const struct slicer *slicer)
{
    static const enum table_id kept[] = {
        TABLE_SITES,    TABLE_PROCESSES,     TABLE_SPACES,        TABLE_REPAIRS,
        TABLE_WARNINGS, TABLE_THREAD_STATES, TABLE_AWAITED_PEERS, TABLE_COMMUNICATOR_USES};
    free(merge_strings(slicer->model, slicer->old));
    for (size_t at = 0; at < COUNT_OF(kept); at++)
        slicer_copy_table(slicer, kept[at], false);
}

static void copy_uses(const struct slicer *slicer)
{
    model_each (const struct file_use, whole, &slicer->old->file_uses) {
        struct file_use use = *whole;
        if (!file_use_clip(&use, slicer->range))
            continue;
        use.start -= slicer->range.start;
        use.end -= slicer->range.start;
        vec_push(&slicer->model->file_uses, use);
    }
    model_each (const struct processor_use, whole, &slicer->old->processor_uses) {
        struct processor_use use = *whole;
        if (!processor_use_clip(&use, slicer->range))
            continue;
        use.start -= slicer->range.start;
        use.end -= slicer->range.start;
        vec_push(&slicer->model->processor_uses, use);
    }
}

/* The counts start at 0, for the copying to add to. */
static void begin_overview(const struct slicer *slicer)
{
    const struct overview *old = &slicer->old->overview;
    const position tick = UINT64_C(1) << old->subtick_bits;
    const position end = MIN(count_add(slicer->range.end, tick - 1), old->end);
    slicer->model->overview = (struct overview){
        .format = old->format,
        .title = old->title,
        .command = old->command,
        .source = old->source,
        .subtick_bits = old->subtick_bits,
        .origin = old->origin + (int64_t)model_time(slicer->old, slicer->range.start),
        .end = end - slicer->range.start,
        .median_use_ratio = NAN,
        .median_reuse_distance = NAN,
        .has_waits = old->has_waits,
        .missing_ranks = old->missing_ranks,
        .memory_events = old->memory_events,
    };
}

static void finish_overview(const struct slicer *slicer)
{
    struct model *model = slicer->model;
    model->overview.peak_space = model_highest_space(model);
    const uint64_t from = model_time(model, slicer->range.start);
    struct bytes text = {0};
    bytes_printf(&text,
                 "this is a slice of a store, from %" PRIu64 " to %" PRIu64 " of %" PRIu64
                 " %s; its clock starts again at 0",
                 from, from + model_time(model, model->overview.end),
                 model_time(model, slicer->old->overview.end),
                 clock_name(model->overview.source.clock));
    vec_push(&model->warnings, (struct warning){intern_add(&model->strings, bytes_slice(&text))});
    bytes_free(&text);
    model->overview.source.cut = true;
}

/* Snapshots and totals describe the whole run, and cannot be recounted for a range. */
static bool is_heap_profile(const struct model *model)
{
    model_each (const struct buffer_group, group, &model->buffer_groups)
        if (group->all.largest == UNKNOWN)
            return true;
    return false;
}

/* The merge of one store. */
static void copy_whole(const struct slicer *slicer)
{
    struct merger merger = {.writer = slicer->writer};
    struct translation translation = merger_add_tables(&merger, slicer->old);
    merger_free(&merger);
    merge_series(slicer->writer, slicer->source, &translation, slicer->progress, slicer->error);
    translation_free(&translation);
    slicer->model->overview.median_use_ratio = slicer->old->overview.median_use_ratio;
    slicer->model->overview.median_reuse_distance = slicer->old->overview.median_reuse_distance;
    slicer->model->overview.stamp = 0;
    free(slicer->model->private_command);
    slicer->model->private_command = NULL;
}

static void copy_range(struct slicer *slicer)
{
    slicer->buffer_of = NEW_ARRAY(buffer_id, slicer->old->buffers.count);
    slicer->pattern_of = NEW_ARRAY(pattern_id, slicer->old->patterns.count);
    slicer->items_total = count_items(slicer);
    copy_definitions(slicer);
    begin_overview(slicer);
    slicer_copy_tracks(slicer);
    slicer_copy_memory(slicer);
    copy_uses(slicer);
    finish_overview(slicer);
    free(slicer->buffer_of);
    free(slicer->pattern_of);
}

bool store_slice_write(struct store *source, struct interval range, const char *path, bool replace,
                       const struct import_request *request, struct error *error)
{
    const struct model *old = store_model(source);
    if (range.start >= range.end || range.start > old->overview.end)
        return error_set(error, "the range holds none of the trace");
    const bool whole = range.start == 0 && range.end == UNKNOWN;
    if (!whole && is_heap_profile(old))
        return error_set(error, "this trace has snapshots or totals instead of single blocks, so "
                                "it can be exported only whole");
    struct store_writer *writer = store_writer_create(path, replace, error);
    if (!writer)
        return false;
    struct slicer slicer = {
        .source = source,
        .old = old,
        .writer = writer,
        .model = store_writer_model(writer),
        .range = range,
        .progress = request->progress,
        .error = error,
    };
    if (whole)
        copy_whole(&slicer);
    else
        copy_range(&slicer);
    if (store_error(source))
        error_set(error, "%s", store_error(source));
    if (request->rank && !error->failed)
        request->rank(writer);
    store_writer_commit(writer);
    store_writer_close(writer);
    return !error->failed;
}
