#include "views/memory/out_of_memory.h"

#include <inttypes.h>

#include "store/quirks.h"
#include "views/data/counts.h"
#include "views/gpu/gpu.h"
#include "views/gpu/hosts.h"
#include "views/memory/diagnosis.h"
#include "views/text/labels.h"

enum {
    NAMED_BUFFERS = 3
};

static position last_marker(struct store *store, track_id track)
{
    const struct model *model = store_model(store);
    struct series markers = store_series(store, SERIES_MARKERS, track, 0);
    union item item;
    for (uint64_t at = markers.root.count; at-- > 0 && series_get(&markers, at, &item);)
        if (slice_is_any(
                slice_of(model_string(
                    model, model_context_site(model, (context_id)item.span.context)->name)),
                WORDS(KINETO_OUT_OF_MEMORY, OUT_OF_MEMORY_MARKER)))
            return item.when.start;
    return UNKNOWN;
}

struct refusal refusal_of(struct store *store, process_id process)
{
    const struct model *model = store_model(store);
    const struct exit_info *info = &model_process(model, process)->exit_info;
    const struct space *space = model_space(model, info->failed_space);
    struct refusal refusal = {info->failed_space,
                              info->failed_size,
                              info->failed_track,
                              info->failed_space ? last_marker(store, info->failed_track) : UNKNOWN,
                              info->failed_at,
                              UNKNOWN,
                              UNKNOWN,
                              space->capacity ? space->capacity : UNKNOWN};
    /* A slice of a store may have lost it. */
    if (refusal.at == UNKNOWN)
        return (struct refusal){0};
    if (!refusal.where.context) {
        struct stays stays = {.store = store};
        refusal.where.context =
            (context_id)stays_at(&stays, refusal.track, refusal.at).visit.context;
        refusal.where.place =
            gpu_line_behind(store, refusal.where.context, refusal.track, refusal.at);
        stays_free(&stays);
    }
    struct series live = store_series(store, SERIES_SPACE_LIVE, refusal.space, 0);
    struct series reserved = store_series(store, SERIES_COUNTER, space->reserved_track, 0);
    struct level_item level;
    if (series_level_at(&live, refusal.at, &level))
        refusal.allocated = level.value;
    if (series_level_at(&reserved, refusal.at, &level) && level_to_double(level.value) >= 0 &&
        level_to_double(level.value) < 0x1p63)
        refusal.reserved = (uint64_t)level_to_double(level.value);
    return refusal;
}

process_id refusal_first_process(struct store *store)
{
    process_id first = 0;
    position earliest = UNKNOWN;
    for (process_id id = 1; id < store_model(store)->processes.count; id++) {
        const struct refusal refusal = refusal_of(store, id);
        if (refusal.space && refusal.at < earliest) {
            first = id;
            earliest = refusal.at;
        }
    }
    return first;
}

static void append_state(const struct refusal *refusal, struct bytes *out)
{
    if (refusal->allocated == UNKNOWN || refusal->reserved == UNKNOWN)
        return;
    bytes_append_string(out, number_size(refusal->reserved).text);
    if (refusal->capacity != UNKNOWN)
        bytes_printf(out, " of its %s", number_size(refusal->capacity).text);
    bytes_printf(out, " were reserved, and %s allocated. ", number_size(refusal->allocated).text);
    const uint64_t spare = count_subtract(refusal->reserved, refusal->allocated);
    if (refusal->size > refusal->capacity)
        bytes_append_string(out, "The request alone is larger than the device.\n");
    else if (refusal->capacity != UNKNOWN && count_add(refusal->reserved, refusal->size) <
                                                 refusal->capacity - refusal->capacity / 4)
        bytes_append_string(
            out,
            "There was room, unless another process or a library holds it, or a limit is set.\n");
    else if (spare >= refusal->size)
        bytes_printf(out,
                     "The spare %s are too fragmented: try "
                     "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.\n",
                     number_size(spare).text);
    else
        bytes_append_string(out, "The data do not fit: keep less alive, or use a smaller batch.\n");
}

void refusal_append(struct store *store, bool utf8, struct bytes *out)
{
    const struct model *model = store_model(store);
    const process_id process = refusal_first_process(store);
    if (!process)
        return;
    const struct refusal refusal = refusal_of(store, process);
    bytes_printf(out, "%s ran out of memory: it refused %s", label_space(model, refusal.space).text,
                 number_size(refusal.size).text);
    if (refusal.where.context) {
        bytes_append_string(out, " in ");
        diagnosis_append_location(model, refusal.where, utf8, out);
    }
    uint64_t others = 0;
    model_each (const struct process, other, &model->processes)
        others += other->exit_info.failed_space ? other->exit_info.failed_allocations : 0;
    if (--others)
        bytes_printf(out, ", beside %s",
                     number_counted(others, "other request", "other requests").text);
    bytes_append_string(out, ".\n");
    append_state(&refusal, out);
    live_buffer_list live = exits_buffers_at(store, refusal.space, refusal.at);
    diagnosis_append_buffers(model, &live, NAMED_BUFFERS, out);
}

static void put_bytes(struct json_writer *json, const char *key, uint64_t bytes)
{
    json_put_raw(json, key, bytes == UNKNOWN ? "null" : label_printf("%" PRIu64, bytes).text);
}

void refusal_put_json(struct store *store, const char *key, struct json_writer *json)
{
    const struct model *model = store_model(store);
    json_printf(json, "%s: [", key);
    for (process_id id = 1; id < model->processes.count; id++) {
        const struct refusal refusal = refusal_of(store, id);
        if (!refusal.space)
            continue;
        json_printf(json, "{space: %s, time: %" PRIu64 ", failed_allocations: %" PRIu64,
                    label_space(model, refusal.space).text, model_time(model, refusal.at),
                    model_process(model, id)->exit_info.failed_allocations);
        put_bytes(json, "requested_bytes", refusal.size);
        put_bytes(json, "allocated_bytes", refusal.allocated);
        put_bytes(json, "reserved_bytes", refusal.reserved);
        put_bytes(json, "capacity_bytes", refusal.capacity);
        diagnosis_put_stack(model, refusal.where.context, "stack", json);
        json_printf(json, "}");
    }
    json_printf(json, "]");
}
