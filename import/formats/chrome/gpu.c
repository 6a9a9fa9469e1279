/* What PyTorch's profiler and the first rocprof say of GPUs: streams, launches and capacities. */
#include <strings.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/number.h"
#include "import/formats/chrome/chrome.h"
#include "import/sink/devices.h"

enum {
    MOST_DEVICES = 1024
};

struct chrome_category chrome_category_named(const char *name)
{
    static const struct {
        const char *name;
        struct chrome_category meaning;
    } known[] = {
        {"kernel", {SITE_KERNEL, ROLE_ON_STREAM}},
        {"mtia_ccp_events", {SITE_KERNEL, ROLE_ON_STREAM}},
        {"gpu_memset", {SITE_COMMUNICATION, ROLE_ON_STREAM}},
        {"memset", {SITE_COMMUNICATION, ROLE_ON_STREAM}},
        {"gpu_memcpy", {SITE_COMMUNICATION, ROLE_ON_STREAM}},
        {"memcpy", {SITE_COMMUNICATION, ROLE_ON_STREAM}},
        {"gpu_user_annotation", {SITE_ASYNC, ROLE_ANNOTATION}},
        {"cuda_sync", {SITE_ASYNC, ROLE_ANNOTATION}},
        {"cuda_runtime", {SITE_FUNCTION, ROLE_RUNTIME}},
        {"cuda_driver", {SITE_FUNCTION, ROLE_RUNTIME}},
        {"xpu_runtime", {SITE_FUNCTION, ROLE_RUNTIME}},
        {"mtia_runtime", {SITE_FUNCTION, ROLE_RUNTIME}},
        {"runtime", {SITE_FUNCTION, ROLE_RUNTIME}},
        {"python_function", {SITE_FUNCTION, ROLE_PYTHON}},
        {"user_annotation", {SITE_REGION, ROLE_NONE}},
        {"Timer", {SITE_REGION, ROLE_NONE}},
    };
    for (size_t at = 0; *name && at < COUNT_OF(known); at++)
        if (strcasecmp(name, known[at].name) == 0)
            return known[at].meaning;
    return (struct chrome_category){SITE_FUNCTION, ROLE_NONE};
}

static void make_stream(struct chrome_reader *reader, track_id id)
{
    const struct chrome_event *event = reader->event;
    struct track *track = sink_track_at(reader->sink, id);
    uint64_t device;
    if (track->kind == TRACK_STREAM)
        return;
    track->kind = TRACK_STREAM;
    if ((number_parse_unsigned(chrome_argument(event, "device"), &device) ||
         number_parse_unsigned(chrome_argument(event, "dev-id"), &device) ||
         number_parse_unsigned(bytes_slice(&event->pid), &device)) &&
        device <= UINT32_MAX)
        track->device = (uint32_t)device;
}

/* They get a lane of their own, or they would enclose the kernels. The stream -1 is a whole device.
 */
static track_id annotations_of(struct chrome_reader *reader, track_id stream)
{
    const struct slice tid = bytes_slice(&reader->event->tid);
    if (slice_is(tid, "-1"))
        return stream;
    const struct track owner = *sink_track_at(reader->sink, stream);
    const track_id id =
        sink_track(reader->sink, owner.process, TRACK_STREAM,
                   slice_of(label_printf("annotations of %.*s", SLICE_ARGS(tid)).text));
    sink_track_at(reader->sink, id)->lane_of = stream;
    sink_track_at(reader->sink, id)->device = owner.device;
    return id;
}

static uint64_t launch_id(struct slice correlation)
{
    return hash_slice(hash_slice(0, slice_of("ac2g")), correlation);
}

/* Many traces lack some flows, and a graph has one for many kernels. The arguments are complete. */
static void link_by_correlation(struct chrome_reader *reader, struct moment moment, bool is_call)
{
    const struct slice correlation = chrome_argument(reader->event, "correlation");
    if (!correlation.length || (!is_call && !reader->has_correlations))
        return;
    reader->has_correlations = true;
    sink_flow(reader->sink, moment, launch_id(correlation),
              is_call ? FLOW_START_OR_THROUGH : FLOW_BRANCH);
}

enum site_kind chrome_place_scope(struct chrome_reader *reader, struct moment *moment)
{
    const struct chrome_event *event = reader->event;
    const struct slice name = bytes_slice(&event->name);
    struct chrome_category meaning = reader->meaning;
    /* The first rocprof has no categories. */
    if (!event->category.length && event->arguments.length &&
        chrome_argument(event, "queue-id").length) {
        const bool is_copy = slice_is(name, "FillBuffer") ||
                             (slice_starts_with(name, "Copy") && slice_find(name, "To"));
        meaning =
            (struct chrome_category){is_copy ? SITE_COMMUNICATION : SITE_KERNEL, ROLE_ON_STREAM};
    }
    if (meaning.role == ROLE_ON_STREAM || meaning.role == ROLE_ANNOTATION)
        make_stream(reader, moment->track);
    if (meaning.role == ROLE_ANNOTATION && event->phase == 'X')
        moment->track = annotations_of(reader, moment->track);
    if (meaning.role == ROLE_ON_STREAM || meaning.role == ROLE_RUNTIME)
        link_by_correlation(reader, *moment, meaning.role == ROLE_RUNTIME);
    return meaning.kind == SITE_KERNEL && slice_is(name, "dma_request") ? SITE_COMMUNICATION
                                                                        : meaning.kind;
}

bool chrome_take_launch_flow(struct chrome_reader *reader)
{
    const struct chrome_event *event = reader->event;
    const struct slice category = bytes_slice(&event->category);
    if (!slice_is_any(category, WORDS("ac2g", "async_cpu_to_gpu")) &&
        !(slice_is(category, "async") && slice_is(bytes_slice(&event->name), "launch")))
        return false;
    if (reader->has_correlations)
        return true;
    /* A call that launches nothing has the end of a flow too. */
    const struct moment moment = {.track = chrome_track(reader), .time = event->time};
    if (event->phase == 's' || reader->meaning.role != ROLE_RUNTIME ||
        moment.track != reader->last_span.track || moment.time != reader->last_span.time)
        sink_flow(reader->sink, moment, launch_id(bytes_slice(&event->id)),
                  event->phase == 's' ? FLOW_START : FLOW_BRANCH);
    return true;
}

void chrome_read_devices(struct chrome_reader *reader)
{
    struct json *json = reader->json;
    for (json_enter_array(json); json_next_element(json);) {
        if (json_peek(json) != JSON_OBJECT) {
            json_skip(json);
            continue;
        }
        uint64_t device = UNKNOWN;
        uint64_t capacity = 0;
        json_enter_object(json);
        for (struct slice key; json_next_member(json, &key);) {
            uint64_t *value = slice_is(key, "totalGlobalMem") ? &capacity : NULL;
            value = slice_is(key, "id") ? &device : value;
            reader->scratch.length = 0;
            json_append_value(json, &reader->scratch);
            if (value)
                number_parse_unsigned(bytes_slice(&reader->scratch), value);
        }
        if (device < MOST_DEVICES) {
            vec_extend(&reader->capacities, device + 1);
            reader->capacities.items[device] = capacity;
        }
    }
}

void chrome_finish_devices(struct chrome_reader *reader)
{
    for (size_t device = 0; device < reader->capacities.count; device++)
        sink_set_capacity(reader->sink, device, reader->capacities.items[device]);
    vec_free(&reader->capacities);
}

void chrome_locate_python_frame(struct chrome_reader *reader, struct site *site)
{
    const struct slice name = bytes_slice(&reader->event->name);
    struct slice rest = name;
    uint64_t line;
    site->runtime =
        slice_starts_with_any(name, WORDS("<", "torch/", "nn.Module: ")) ||
        slice_find(name, "/torch/") || slice_find(name, "site-packages/") ||
        slice_starts_with_any(name, WORDS("threading.py", "runpy.py", "contextlib.py", "typing.py",
                                          "queue.py", "selectors.py", "multiprocessing/"));
    if (!slice_take_past(&rest, ".py("))
        return;
    const struct slice file = {name.data, (size_t)(rest.data - name.data) - strlen("(")};
    if (slice_take_decimal(&rest, &line) && line <= UINT32_MAX && slice_starts_with(rest, "): ")) {
        site->file = sink_string(reader->sink, file);
        site->line = (uint32_t)line;
    }
}
