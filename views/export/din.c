/*
 * Dinero's din format: one access a line, as 0 (read) or 1 (write) and a hexadecimal address. A
 * store has offsets, not addresses, so blocks are laid out in the order of their first access.
 */
#include <inttypes.h>

#include "store/evidence.h"
#include "store/playback.h"
#include "views/export/export.h"

enum {
    FIRST_ADDRESS = 0x10000000,
    BLOCK_ALIGNMENT = 64
};

struct layout {
    uint64_t next_address;
    struct map of_block;  /* the live ones */
    struct map of_buffer; /* globals, stack memory and regions: one block each */
};

/* The address of an access's block, or UNKNOWN once 64 bits are used up. */
static uint64_t base_of(struct layout *layout, const struct memory_event *event)
{
    struct map *bases = event->block ? &layout->of_block : &layout->of_buffer;
    const uint64_t key = event->block ? event->block : event->buffer;
    uint64_t base = map_get(bases, key);
    if (base)
        return base;
    const uint64_t size = MAX(event->item.access.block_size, 1U);
    const uint64_t room = count_multiply((size - 1) / BLOCK_ALIGNMENT + 1, BLOCK_ALIGNMENT);
    base = layout->next_address;
    layout->next_address = count_add(base, room);
    map_set(bases, key, base);
    return layout->next_address == UNKNOWN ? UNKNOWN : base;
}

static void refuse_folds(struct export_job *job)
{
    error_set(job->error,
              "this store folds loops, and keeps no order of their accesses; export the "
              "folder of `record --mode skeleton --detail all --keep DIR` or a Lackey log instead");
}

/* Whether some item stands for several accesses, as far as the counts show in advance. */
static bool has_folds(const struct export_job *job)
{
    for (buffer_id id = 1; id < job->model->buffers.count; id++) {
        const struct buffer *buffer = model_buffer(job->model, id);
        if (count_add(buffer->reads, buffer->writes) >
            store_series(job->store, SERIES_ACCESSES, id, 0).root.count)
            return true;
    }
    return false;
}

static bool has_unseen_code(const struct model *model)
{
    model_each (const struct buffer, buffer, &model->buffers)
        if (buffer->unseen)
            return true;
    return false;
}

static void write_access(struct export_job *job, struct layout *layout,
                         const struct memory_event *event)
{
    const struct access_item *access = &event->item.access;
    if (!query_has_track(job->query, model_pattern(job->model, access->pattern)->track))
        return;
    const uint64_t address = count_add(base_of(layout, event), access->offset);
    if (access->weight != 1 || access->reach)
        refuse_folds(job);
    else if (address == UNKNOWN)
        error_set(job->error, "an access of this trace cannot be given an address");
    else
        bytes_printf(&job->text, "%d %" PRIx64 "\n", event->kind == MEMORY_WRITE, address);
}

static void write_trace(struct export_job *job)
{
    if (!trace_has_addresses(job->model) || job->model->patterns.count <= 1) {
        error_set(job->error, "din needs the addresses of accesses, and this trace has none; "
                              "a Valgrind Lackey log has them");
        return;
    }
    if (has_folds(job)) {
        refuse_folds(job);
        return;
    }
    if (!trace_has_every_access(job->model) || has_unseen_code(job->model))
        export_notice(job, "this trace has only some of the accesses, so simulated misses will "
                           "not be the program's");

    if (trace_confuses_modes(job->model))
        export_notice(job, "some accesses that are written as reads may have been writes");

    struct playback *playback = playback_open(job->store, job->query->range);
    for (buffer_id id = 1; id < job->model->buffers.count; id++)
        playback_add(playback, id, true);
    struct layout layout = {.next_address = FIRST_ADDRESS};
    struct memory_event event;
    while (export_keep_going(job) && playback_next(playback, &event)) {
        if (event.kind == MEMORY_FREE)
            map_set(&layout.of_block, event.block, 0);
        else if (event.kind != MEMORY_ALLOCATE)
            write_access(job, &layout, &event);
    }
    map_free(&layout.of_block);
    map_free(&layout.of_buffer);
    playback_close(playback);
}

const struct export_format din_export = {
    .name = "din",
    .description = "data accesses for a cache simulator, at laid-out addresses",
    .accepts = EXPORT_ACCEPTS_RANGE | EXPORT_ACCEPTS_TRACKS,
    .write = write_trace,
};
