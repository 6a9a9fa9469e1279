/* Parses C.A.T.S. JSON: the document, and the members of its events. */
#include "import/formats/cats/cats.h"

#include "base/alloc.h"

static enum confidence probe(struct slice head)
{
    if (json_first_byte(head) != '{' || slice_find(head, "\"traceEvents\""))
        return NO_MATCH;
    if (slice_find(head, "\"all_cfg_stats\"") || slice_find(head, "\"BasicBlock\"") ||
        slice_find(head, "\"inout\""))
        return LIKELY; /* The reference viewer's other inputs, which get a specific error. */
    return slice_find(head, "\"events\"") || slice_find(head, "\"start_time\"") ? LIKELY : NO_MATCH;
}

/* Tracers from before 2025-05-27 write the kind of scope as a raw byte. */
static void read_scope_type(struct cats_reader *reader)
{
    static const char *const names[] = {"func", "loop", "cond", "para", "unst"};
    uint8_t byte;
    if (!json_take_raw_byte(&reader->json, &byte)) {
        json_text(&reader->json, &reader->event.scope_type);
        return;
    }
    if (byte >= '0')
        byte -= '0';
    if (byte < COUNT_OF(names))
        bytes_assign(&reader->event.scope_type, slice_of(names[byte]));
    else
        json_fail(&reader->json, "\"scope_type\" must be a name such as \"func\" or \"loop\"");
}

static struct bytes *text_member(struct cats_event *event, struct slice key)
{
    if (slice_is(key, "funcname"))
        return &event->function;
    if (slice_is(key, "filename"))
        return &event->file;
    if (slice_is(key, "type"))
        return &event->type;
    if (slice_is(key, "buffer_name") || slice_is(key, "alloc_name"))
        return &event->buffer_name;
    if (slice_is(key, "buffer_id"))
        return &event->buffer_id;
    if (slice_is(key, "mode"))
        return &event->mode;
    return slice_is(key, "id") ? &event->scope_id : NULL;
}

static void read_member(struct cats_reader *reader, struct slice key)
{
    struct json *json = &reader->json;
    struct cats_event *event = &reader->event;
    struct bytes *text = text_member(event, key);
    if (text) {
        json_text(json, text);
    } else if (slice_is(key, "line")) {
        json_unsigned(json, "\"line\"", &event->line);
    } else if (slice_is(key, "col")) {
        json_unsigned(json, "\"col\"", &event->column);
    } else if (slice_is(key, "size")) {
        json_unsigned(json, "\"size\"", &event->size);
    } else if (slice_is(key, "scope_type")) {
        read_scope_type(reader);
    } else if (slice_is(key, "data") && json_peek(json) == JSON_ARRAY) {
        cats_read_containers(reader);
    } else if (slice_is(key, "subset") && json_peek(json) == JSON_OBJECT) {
        cats_read_subset(reader);
    } else if (slice_is(key, "conditional")) {
        event->conditional =
            json_text(json, &reader->scratch) && slice_is(bytes_slice(&reader->scratch), "true");
    } else {
        json_skip(json);
    }
}

static void clear_event(struct cats_event *event)
{
    event->type.length = event->function.length = event->file.length = 0;
    event->buffer_name.length = event->buffer_id.length = 0;
    event->scope_id.length = event->scope_type.length = event->mode.length = 0;
    event->line = event->column = 0;
    event->size = UNKNOWN;
    event->conditional = false;
    event->containers.count = 0;
    event->subset.text.length = 0;
    event->subset = (struct subset){.text = event->subset.text};
}

static void free_event(struct cats_event *event)
{
    bytes_free(&event->type);
    bytes_free(&event->function);
    bytes_free(&event->file);
    bytes_free(&event->buffer_name);
    bytes_free(&event->buffer_id);
    bytes_free(&event->scope_id);
    bytes_free(&event->scope_type);
    bytes_free(&event->mode);
    bytes_free(&event->subset.text);
    vec_free(&event->containers);
}

static void read_event(struct cats_reader *reader)
{
    struct json *json = &reader->json;
    clear_event(&reader->event);
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);)
        read_member(reader, key);
    if (json_stopped(json))
        return;

    sink_count_records(reader->sink, 1);
    if (reader->event.type.length == 0)
        json_fail(json, "this event has no \"type\", so it is no C.A.T.S. event");
    else if (!cats_runtime_event(reader) && !cats_static_event(reader))
        sink_repair(reader->sink, &unknown_event_repair, 1);
}

static void read_document(struct cats_reader *reader)
{
    struct json *json = &reader->json;
    bool has_events = false;
    bool is_map = false;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        is_map = is_map || slice_is(key, "inout");
        if (slice_is(key, "events")) {
            has_events = true;
            for (json_enter_array(json); json_next_element(json);)
                read_event(reader);
        } else if (slice_is(key, "scopes")) {
            cats_read_scope_trees(reader);
        } else {
            json_skip(json);
        }
    }
    if (!has_events && is_map)
        json_fail(json, "this is an inputs/outputs map; give it with --io-map, beside its trace");
    else if (!has_events)
        json_fail(json, "no \"events\" here; the viewer's control-flow reports and access "
                        "statistics are no traces, so give the trace that they came from");
}

static bool read_trace(const struct reading *reading)
{
    struct sink *sink = reading->sink;
    *sink_source(sink) = (struct source){
        .clock = CLOCK_ACCESSES,
        .scopes = EVIDENCE_FIRST_VISIT,
        .allocations = EVIDENCE_FIRST_VISIT,
        .accesses = EVIDENCE_FIRST_VISIT,
    };
    const process_id process = sink_process(sink, slice_of(""));
    struct cats_reader reader = {
        .sink = sink,
        .json = {.input = reading->input, .names_unescaped = true},
        .now.track = sink_track(sink, process, TRACK_THREAD, slice_of("thread 0")),
        .space = sink_space(sink, process, SPACE_HEAP, "heap"),
    };
    read_document(&reader);
    sink_extend_trace(sink, reader.now);

    free_event(&reader.event);
    intern_free(&reader.ids);
    intern_free(&reader.linker_names);
    vec_free(&reader.functions);
    map_free(&reader.live_names);
    bytes_free(&reader.scratch);
    return json_trace_finish(reading, &reader.json);
}

const struct format cats_format = {
    .name = "cats",
    .description = "C.A.T.S. JSON, from cats-llvm or DaCe",
    .probe = probe,
    .read = read_trace,
};
