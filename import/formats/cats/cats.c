/* Parses the document of a C.A.T.S. trace. */
#include "import/formats/cats/cats.h"

static enum confidence probe(struct slice head)
{
    if (json_first_byte(head) != '{' || slice_find(head, "\"traceEvents\""))
        return NO_MATCH;
    if (slice_find(head, "\"all_cfg_stats\"") || slice_find(head, "\"BasicBlock\"") ||
        slice_find(head, "\"inout\""))
        return LIKELY; /* The reference viewer's other inputs, which get a specific error. */
    return slice_find(head, "\"events\"") || slice_find(head, "\"start_time\"") ? LIKELY : NO_MATCH;
}

static void take_event(void *subject, void *event)
{
    struct cats_reader *reader = subject;
    reader->event = event;
    sink_count_records(reader->sink, 1);
    if (reader->event->kind < CATS_STATIC_ACCESS)
        cats_take_runtime_event(reader);
    else if (reader->event->kind < CATS_UNKNOWN)
        cats_take_static_event(reader);
    else
        sink_repair(reader->sink, &unknown_event_repair, 1);
}

static void read_document(struct cats_reader *reader)
{
    struct json *json = reader->json;
    bool has_events = false;
    bool is_map = false;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        is_map = is_map || slice_is(key, "inout");
        if (slice_is(key, "events")) {
            has_events = true;
            json_read_events(json, &cats_events, take_event, reader);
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
    struct json json = {.input = reading->input, .names_unescaped = true};
    struct cats_reader reader = {
        .sink = sink,
        .json = &json,
        .now.track = sink_track(sink, process, TRACK_THREAD, slice_of("thread 0")),
        .space = sink_space(sink, process, SPACE_HEAP, "heap"),
    };
    read_document(&reader);
    sink_extend_trace(sink, reader.now);

    intern_free(&reader.ids);
    intern_free(&reader.linker_names);
    vec_free(&reader.functions);
    map_free(&reader.live_names);
    bytes_free(&reader.scratch);
    return json_trace_finish(reading, &json);
}

const struct format cats_format = {
    .name = "cats",
    .description = "C.A.T.S. JSON, from cats-llvm or DaCe",
    .probe = probe,
    .read = read_trace,
};
