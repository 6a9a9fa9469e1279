#include "import/copy/slice/store_slice.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/copy/slice/state.h"

enum {
    ITEMS_BETWEEN_REPORTS = 1 << 15
};

position store_slice_position(const struct store_slice *store_slice, position at)
{
    return interval_clamp(store_slice->range, at) - store_slice->range.start;
}

struct cursor store_slice_open(const struct store_slice *store_slice, struct series_key key)
{
    return cursor_open(store_series(store_slice->source, key.kind, key.owner, key.row),
                       store_slice->range);
}

bool store_slice_take(struct store_slice *store_slice, struct cursor *cursor, union item *item)
{
    const union item *next = store_slice->error->failed ? NULL : cursor_take(cursor);
    if (!next)
        return false;
    *item = *next;
    if (store_slice->items_done++ % ITEMS_BETWEEN_REPORTS == 0 && store_slice->progress &&
        !store_slice->progress("copying", store_slice->items_done, store_slice->items_total))
        return error_set(store_slice->error, "interrupted");
    return true;
}

void store_slice_append(struct store_slice *store_slice, struct series_writer *series,
                        union item *item)
{
    item->when = (struct interval){store_slice_position(store_slice, item->when.start),
                                   store_slice_position(store_slice, item->when.end)};
    series_append(store_slice->writer, series, item);
}

void store_slice_copy_plain(struct store_slice *store_slice, struct series_key key, uint32_t owner)
{
    struct cursor cursor = store_slice_open(store_slice, key);
    struct series_writer series = {.key = {key.kind, owner, key.row}};
    for (union item item; store_slice_take(store_slice, &cursor, &item);)
        store_slice_append(store_slice, &series, &item);
    series_finish(store_slice->writer, &series);
    cursor_close(&cursor);
}

static uint64_t count_items(const struct store_slice *store_slice)
{
    uint64_t count = 0;
    vec_each (const struct series_root, root, &store_slice->old->series) {
        struct cursor cursor = store_slice_open(store_slice, root->key);
        const uint64_t passes = root->key.kind == SERIES_ACCESSES ? 2 : 1;
        count += passes * (cursor.end - MIN(cursor.end, cursor.next));
        cursor_close(&cursor);
    }
    return count;
}

static void copy_definitions(const struct model *old, struct model *model)
{
    for (string_id id = 1; id <= old->strings.keys.count; id++)
        intern_add(&model->strings, intern_key(&old->strings, id));
    for (site_id id = 1; id < old->sites.count; id++)
        vec_push(&model->sites, old->sites.items[id]);
    for (process_id id = 1; id < old->processes.count; id++)
        vec_push(&model->processes, old->processes.items[id]);
    vec_each (const struct repair, repair, &old->repairs)
        vec_push(&model->repairs, *repair);
    vec_each (const struct warning, warning, &old->warnings)
        vec_push(&model->warnings, *warning);
}

/* The counts start at 0, for the copying to add to. */
static void begin_overview(const struct store_slice *store_slice)
{
    const struct overview *old = &store_slice->old->overview;
    const position tick = UINT64_C(1) << old->subtick_bits;
    const position end = MIN(count_add(store_slice->range.end, tick - 1), old->end);
    store_slice->model->overview = (struct overview){
        .format = old->format,
        .title = old->title,
        .command = old->command,
        .source = old->source,
        .subtick_bits = old->subtick_bits,
        .origin = old->origin + (int64_t)model_time(store_slice->old, store_slice->range.start),
        .end = end - store_slice->range.start,
        .median_use_ratio = NAN,
        .median_reuse_distance = NAN,
        .has_waits = old->has_waits,
    };
}

static void finish_overview(const struct store_slice *store_slice)
{
    struct model *model = store_slice->model;
    if (store_slice->whole) {
        model->overview = store_slice->old->overview;
        model->overview.stamp = 0;
        return;
    }
    const uint64_t from = model_time(model, store_slice->range.start);
    struct bytes text = {0};
    bytes_printf(&text,
                 "this is an excerpt, from %" PRIu64 " to %" PRIu64 " of %" PRIu64
                 " %s; its clock starts again at 0",
                 from, from + model_time(model, model->overview.end),
                 model_time(model, store_slice->old->overview.end),
                 clock_name(model->overview.source.clock));
    vec_push(&model->warnings, (struct warning){intern_add(&model->strings, bytes_slice(&text))});
    bytes_free(&text);
    model->overview.source.cut = true;
}

/* Snapshots and totals give figures for the whole run, which nothing here could count again. */
static bool states_its_memory(const struct model *model)
{
    vec_each (const struct buffer, buffer, &model->buffers)
        if (buffer->largest == UNKNOWN)
            return true;
    return false;
}

bool store_slice_write(struct store *source, struct interval range, const char *path, bool replace,
                       progress_function progress, struct error *error)
{
    const struct model *old = store_model(source);
    if (range.start >= range.end || range.start > old->overview.end)
        return error_set(error, "the range holds none of the trace");
    const bool whole = range.start == 0 && range.end == UNKNOWN;
    if (!whole && states_its_memory(old))
        return error_set(error, "this trace has snapshots or totals instead of single blocks, so "
                                "it can be exported only whole");
    struct store_writer *writer = store_writer_create(path, replace, error);
    if (!writer)
        return false;
    struct store_slice store_slice = {
        .source = source,
        .old = old,
        .writer = writer,
        .model = store_writer_model(writer),
        .range = range,
        .whole = whole,
        .progress = progress,
        .error = error,
        .buffer_of = NEW_ARRAY(buffer_id, old->buffers.count),
        .pattern_of = NEW_ARRAY(pattern_id, old->patterns.count),
    };
    store_slice.items_total = count_items(&store_slice);
    copy_definitions(old, store_slice.model);
    begin_overview(&store_slice);
    store_slice_copy_tracks(&store_slice);
    store_slice_copy_memory(&store_slice);
    finish_overview(&store_slice);

    if (store_error(source))
        error_set(error, "%s", store_error(source));
    store_writer_commit(writer);
    store_writer_close(writer);
    free(store_slice.buffer_of);
    free(store_slice.pattern_of);
    return !error->failed;
}
