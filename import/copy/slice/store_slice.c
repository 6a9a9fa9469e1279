#include "import/copy/slice/store_slice.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/number.h"
#include "import/copy/slice/state.h"

enum {
    ITEMS_BETWEEN_REPORTS = 1 << 15
};

position excerpt_position(const struct excerpt *excerpt, position at)
{
    return interval_clamp(excerpt->range, at) - excerpt->range.start;
}

struct cursor excerpt_open(const struct excerpt *excerpt, struct series_key key)
{
    return cursor_open(store_series(excerpt->source, key.kind, key.owner, key.row), excerpt->range);
}

bool excerpt_take(struct excerpt *excerpt, struct cursor *cursor, union item *item)
{
    const union item *next = excerpt->error->failed ? NULL : cursor_take(cursor);
    if (!next)
        return false;
    *item = *next;
    if (excerpt->items_done++ % ITEMS_BETWEEN_REPORTS == 0 && excerpt->progress &&
        !excerpt->progress("copying", excerpt->items_done, excerpt->items_total))
        return error_set(excerpt->error, "interrupted");
    return true;
}

void excerpt_append(struct excerpt *excerpt, struct series_writer *series, union item *item)
{
    item->when = (struct interval){excerpt_position(excerpt, item->when.start),
                                   excerpt_position(excerpt, item->when.end)};
    series_append(excerpt->writer, series, item);
}

void excerpt_copy_plain(struct excerpt *excerpt, struct series_key key, uint32_t owner)
{
    struct cursor cursor = excerpt_open(excerpt, key);
    struct series_writer series = {.key = {key.kind, owner, key.row}};
    for (union item item; excerpt_take(excerpt, &cursor, &item);)
        excerpt_append(excerpt, &series, &item);
    series_finish(excerpt->writer, &series);
    cursor_close(&cursor);
}

static uint64_t count_items(const struct excerpt *excerpt)
{
    uint64_t count = 0;
    vec_each (const struct series_root, root, &excerpt->old->series) {
        struct cursor cursor = excerpt_open(excerpt, root->key);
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
static void begin_overview(const struct excerpt *excerpt)
{
    const struct overview *old = &excerpt->old->overview;
    const position tick = UINT64_C(1) << old->subtick_bits;
    const position end = MIN(figure_add(excerpt->range.end, tick - 1), old->end);
    excerpt->model->overview = (struct overview){
        .format = old->format,
        .title = old->title,
        .command = old->command,
        .source = old->source,
        .subtick_bits = old->subtick_bits,
        .origin = old->origin + (int64_t)model_time(excerpt->old, excerpt->range.start),
        .end = end - excerpt->range.start,
        .median_use_ratio = NAN,
        .median_reuse_distance = NAN,
        .has_waits = old->has_waits,
    };
}

static void finish_overview(const struct excerpt *excerpt)
{
    struct model *model = excerpt->model;
    if (excerpt->whole) {
        model->overview = excerpt->old->overview;
        model->overview.stamp = 0;
        return;
    }
    const uint64_t from = model_time(model, excerpt->range.start);
    struct bytes text = {0};
    bytes_printf(&text,
                 "this is an excerpt, from %" PRIu64 " to %" PRIu64 " of %" PRIu64
                 " %s; its clock starts again at 0",
                 from, from + model_time(model, model->overview.end),
                 model_time(model, excerpt->old->overview.end),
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

bool excerpt_write(struct store *source, struct interval range, const char *path, bool replace,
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
    struct excerpt excerpt = {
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
    excerpt.items_total = count_items(&excerpt);
    copy_definitions(old, excerpt.model);
    begin_overview(&excerpt);
    excerpt_copy_tracks(&excerpt);
    excerpt_copy_memory(&excerpt);
    finish_overview(&excerpt);

    if (store_error(source))
        error_set(error, "%s", store_error(source));
    store_writer_commit(writer);
    store_writer_close(writer);
    free(excerpt.buffer_of);
    free(excerpt.pattern_of);
    return !error->failed;
}
