/* The format has no allocations, so they go out as the "[memory]" instants that PyTorch writes. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/number.h"
#include "store/cursor.h"
#include "store/playback.h"
#include "views/export/chrome/chrome.h"

enum torch_device {
    TORCH_CPU = 0,
    TORCH_CUDA = 1,
    TORCH_PRIVATE_USE = 20
};

typedef VEC(track_id) track_list;

/* By process. */
static track_list *list_threads(const struct chrome_writer *writer)
{
    track_list *threads = NEW_ARRAY(track_list, writer->model->processes.count);
    for (track_id id = 1; id < writer->model->tracks.count; id++) {
        const struct track *track = model_track(writer->model, id);
        if (track->events && query_has_track(writer->job->query, id) &&
            (track->kind == TRACK_THREAD || track->kind == TRACK_STREAM))
            vec_push(&threads[track->process], id);
    }
    return threads;
}

static bool is_in_scope(const struct chrome_writer *writer, track_id track, context_id context,
                        position at)
{
    const uint32_t row = model_context(writer->model, context)->depth - 1;
    struct series spans = store_series(writer->job->store, SERIES_SPANS, track, row);
    const uint64_t started = series_count_before(&spans, at + 1);
    union item item;
    return started && series_get(&spans, started - 1, &item) && item.span.context == context &&
           item.when.end >= at;
}

/* A block records no thread, so find the one that was in its context when it was allocated. */
static track_id allocating_thread(const struct chrome_writer *writer, const track_list *threads,
                                  const struct memory_event *event)
{
    const context_id context = model_buffer(writer->model, event->buffer)->context;
    for (size_t at = 1; context && at < threads->count; at++)
        if (is_in_scope(writer, threads->items[at], context, event->item.when.start))
            return threads->items[at];
    return threads->items[0];
}

static void put_device(const struct chrome_writer *writer, space_id space)
{
    struct slice name =
        slice_of(model_string(writer->model, model_space(writer->model, space)->name));
    uint64_t gpu;
    if (slice_is(name, "heap"))
        json_printf(writer->json, "Device Type: %d, Device Id: -1", TORCH_CPU);
    else if (slice_take_prefix(&name, "gpu:") && slice_take_decimal(&name, &gpu))
        json_printf(writer->json, "Device Type: %d, Device Id: %" PRIu64, TORCH_CUDA, gpu);
    else
        json_printf(writer->json, "Device Type: %d, Device Id: %u", TORCH_PRIVATE_USE, space);
}

static void write_block(struct chrome_writer *writer, track_id thread,
                        const struct memory_event *event)
{
    const struct buffer *buffer = model_buffer(writer->model, event->buffer);
    chrome_begin_event(writer, 'i', thread, event->at, "[memory]");
    json_printf(writer->json, "s: %s, args: {", "t");
    put_device(writer, buffer->space);
    const struct label bytes = label_printf("%s%" PRIu64, event->kind == MEMORY_FREE ? "-" : "",
                                            event->item.allocation.size);
    json_printf(writer->json, "Addr: %" PRIu64, event->block);
    json_put_raw(writer->json, "Bytes", bytes.text);
    json_printf(writer->json, "Buffer: %s}}", model_string(writer->model, buffer->name));
}

static void write_blocks(struct chrome_writer *writer, space_id space, const track_list *threads)
{
    const struct model *model = writer->model;
    struct playback *playback = playback_open(writer->job->store, writer->job->query->range);
    const struct buffer_range buffers = model_buffers_of(model, space);
    for (buffer_id id = buffers.first; id < buffers.end; id++)
        if (model_buffer(model, id)->space == space)
            playback_add(playback, id, false);

    /* Only the sign of the size distinguishes an allocation from a free, so skip size 0. */
    struct memory_event event;
    while (export_keep_going(writer->job) && playback_next(playback, &event))
        if (event.item.allocation.size > 0)
            write_block(writer, allocating_thread(writer, threads, &event), &event);
    playback_close(playback);
}

static void write_level(struct chrome_writer *writer, track_id thread, const char *name,
                        position at, uint64_t bytes)
{
    chrome_begin_event(writer, 'C', thread, MAX(at, writer->job->query->range.start), name);
    json_printf(writer->json, "args: {live: %" PRIu64 "}}", bytes);
}

static void write_footprint(struct chrome_writer *writer, space_id space, track_id thread)
{
    struct export_job *job = writer->job;
    const struct label name =
        label_printf("%.64s bytes", model_string(job->model, model_space(job->model, space)->name));
    const position last = MIN(job->query->range.end - 1, job->model->overview.end);
    struct cursor levels =
        cursor_open(store_series(job->store, SERIES_SPACE_LIVE, space, 0), job->query->range);
    for (const union item *item; export_keep_going(job) && (item = cursor_take(&levels));) {
        const struct level_item level = item->level;
        write_level(writer, thread, name.text, level.when.start, level.value);
        /* The series has no item while nothing is live. */
        const union item *next = cursor_peek(&levels);
        if (level.when.end <= last && (!next || next->when.start > level.when.end))
            write_level(writer, thread, name.text, level.when.end, 0);
    }
    cursor_close(&levels);
}

void chrome_write_memory(struct chrome_writer *writer)
{
    const struct model *model = writer->model;
    track_list *threads = list_threads(writer);

    for (space_id space = 1; space < model->spaces.count; space++) {
        const track_list *own = &threads[model_space(model, space)->process];
        if (own->count) {
            write_blocks(writer, space, own);
            write_footprint(writer, space, own->items[0]);
        }
    }
    for (process_id process = 0; process < model->processes.count; process++)
        vec_free(&threads[process]);
    free(threads);
}
