#include "import/copy/slice/store_slice.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/number.h"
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
    item->when = (struct interval){slicer_position(slicer, item->when.start),
                                   slicer_position(slicer, item->when.end)};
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
    vec_each (const struct series_root, root, &slicer->old->series) {
        struct cursor cursor = slicer_open(slicer, root->key);
        const uint64_t passes = root->key.kind == SERIES_ACCESSES ? 2 : 1;
        count += passes * (cursor.end - MIN(cursor.end, cursor.next));
        cursor_close(&cursor);
    }
    return count;
}

static void copy_definitions(const struct model *old, struct model *model)
{
    for (string_id id = 1; id <= old->strings.keys.count; id++) {
        struct slice text = intern_key(&old->strings, id);
        /* In stores of earlier releases the command has its arguments, which may hold secrets. */
        const bool has_arguments = id == old->overview.command && slice_find(text, " ");
        const struct label program =
            has_arguments ? label_printf("%.*s ...", (int)strcspn(text.data, " "), text.data)
                          : (struct label){{0}};
        intern_add(&model->strings, has_arguments ? slice_of(program.text) : text);
    }
    for (site_id id = 1; id < old->sites.count; id++)
        vec_push(&model->sites, old->sites.items[id]);
    for (process_id id = 1; id < old->processes.count; id++)
        vec_push(&model->processes, old->processes.items[id]);
    vec_each (const struct repair, repair, &old->repairs)
        vec_push(&model->repairs, *repair);
    vec_each (const struct warning, warning, &old->warnings)
        vec_push(&model->warnings, *warning);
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

/* Like the endings of the processes, these are kept whatever the range. */
static void copy_last_states(const struct model *old, struct model *model)
{
    model_each (const struct thread_state, state, &old->thread_states)
        vec_push(&model->thread_states, *state);
    model_each (const struct awaited_peer, peer, &old->awaited_peers)
        vec_push(&model->awaited_peers, *peer);
    model_each (const struct communicator_use, use, &old->communicator_uses)
        vec_push(&model->communicator_uses, *use);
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
    };
}

static void finish_overview(const struct slicer *slicer)
{
    struct model *model = slicer->model;
    if (slicer->whole) {
        model->overview = slicer->old->overview;
        model->overview.stamp = 0;
        return;
    }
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
        .whole = whole,
        .progress = progress,
        .error = error,
        .buffer_of = NEW_ARRAY(buffer_id, old->buffers.count),
        .pattern_of = NEW_ARRAY(pattern_id, old->patterns.count),
    };
    slicer.items_total = count_items(&slicer);
    copy_definitions(old, slicer.model);
    begin_overview(&slicer);
    slicer_copy_tracks(&slicer);
    slicer_copy_memory(&slicer);
    copy_uses(&slicer);
    copy_last_states(old, slicer.model);
    finish_overview(&slicer);

    if (store_error(source))
        error_set(error, "%s", store_error(source));
    store_writer_commit(writer);
    store_writer_close(writer);
    free(slicer.buffer_of);
    free(slicer.pattern_of);
    return !error->failed;
}
