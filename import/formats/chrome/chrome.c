/* Parses a Chrome trace's document, and translates each event by its phase. */
#include "import/formats/chrome/chrome.h"

#include <strings.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/number.h"
#include "store/quirks.h"

static const struct repair_kind other_phase = {
    "unsupported_phase",
    "events have no phase, or one that is not shown (objects, dumps); skipped"};
static const struct repair_kind broken_arguments = {
    "unreadable_arguments", "events have \"args\" that are not JSON; read without them"};
static const struct repair_kind timeless = {"event_without_time", "events have no \"ts\"; dropped"};
static const struct repair_kind lengthless = {
    "span_without_duration", "whole scopes have no \"dur\", or a negative one; given no length"};
static const struct repair_kind thread_time = {
    "thread_time_as_duration", "whole scopes have only a \"tdur\", which serves as their length"};

static enum confidence probe(struct slice head)
{
    const char first = json_first_byte(head);
    if (first == '{')
        return slice_find(head, "\"traceEvents\"") ? CERTAIN : POSSIBLE;
    if (first != '[')
        return NO_MATCH;
    const char second = json_first_byte(slice_after(slice_trim(head), 1));
    if (!strchr("{],", second))
        return NO_MATCH;
    return slice_find(head, "\"ph\"") ? LIKELY : POSSIBLE;
}

/* Totals that clang and PyTorch write as if they were work. */
static bool is_collector_total(const struct chrome_event *event)
{
    const struct slice name = bytes_slice(&event->name);
    if (slice_starts_with(name, "Total "))
        return event->time == 0 && chrome_argument(event, "avg ms").length > 0;
    return slice_starts_with(name, "PyTorch Profiler (");
}

static site_id site_of(struct chrome_reader *reader, string_id name, enum site_kind kind)
{
    if (is_collector_total(reader->event))
        return sink_site(reader->sink, &(struct site){SITE_REGION, name, .collector_total = true},
                         0);
    if (name >= reader->site_of_name.count)
        vec_extend(&reader->site_of_name, name + 1U);
    struct named_site *known = &reader->site_of_name.items[name];
    const bool is_annotation = kind == SITE_ASYNC && strchr("BX", reader->event->phase);
    if (!known->site || known->kind != kind) {
        const bool runtime = chrome_is_allocator(bytes_slice(&reader->event->name));
        const string_id category = sink_string(reader->sink, bytes_slice(&reader->event->category));
        struct site site = {.kind = kind, .name = name, .runtime = runtime, .category = category};
        site.collector_total = is_annotation;
        if (kind == SITE_FUNCTION && reader->meaning.role == ROLE_PYTHON)
            chrome_locate_python_frame(reader, &site);
        *known = (struct named_site){kind, sink_site(reader->sink, &site, 0)};
    }
    return known->site;
}

static args_id args_of(struct chrome_reader *reader)
{
    const struct bytes *arguments = &reader->event->arguments;
    return arguments->length ? sink_args(reader->sink, bytes_slice(arguments)) : 0;
}

static inline struct sink_scope scope_of(struct chrome_reader *reader, enum site_kind kind,
                                         uint32_t flags)
{
    const struct slice text = bytes_slice(&reader->event->name);
    const string_id name = sink_string(reader->sink, text.length ? text : slice_of("(unnamed)"));
    return (struct sink_scope){.site = site_of(reader, name, kind),
                               .match = name,
                               .flags = flags,
                               .args = args_of(reader)};
}

/* The scope of a B or X event. */
static inline struct sink_scope stack_scope_of(struct chrome_reader *reader, struct moment *moment)
{
    const struct slice category = bytes_slice(&reader->event->category);
    if (!slice_equals(category, bytes_slice(&reader->category))) {
        bytes_assign(&reader->category, category);
        reader->meaning = chrome_category_named(bytes_string(&reader->category));
    }
    return scope_of(reader, chrome_place_scope(reader, moment),
                    reader->meaning.role == ROLE_ANNOTATION ? SCOPE_MAY_OVERLAP : 0);
}

static struct sink_scope exit_of(struct chrome_reader *reader)
{
    return (struct sink_scope){
        .match = sink_string(reader->sink, bytes_slice(&reader->event->name)),
        .args = args_of(reader),
    };
}

static int64_t length_of(struct chrome_reader *reader)
{
    const struct chrome_event *event = reader->event;
    if (event->duration >= 0)
        return event->duration;
    const bool has_thread_time = event->duration == NO_TIME && event->thread_duration >= 0;
    sink_repair(reader->sink, has_thread_time ? &thread_time : &lengthless, 1);
    return has_thread_time ? event->thread_duration : 0;
}

static uint64_t pair_id(const struct chrome_event *event)
{
    const uint64_t id =
        hash_slice(hash_slice(0, bytes_slice(&event->category)), bytes_slice(&event->id));
    return event->id_is_local ? hash_slice(id, bytes_slice(&event->pid)) : id;
}

static void take_stack_event(struct chrome_reader *reader)
{
    const struct chrome_event *event = reader->event;
    struct moment moment = {.track = chrome_track(reader), .time = event->time};
    if (event->phase == 'E') {
        const struct sink_scope exit = exit_of(reader);
        sink_exit(reader->sink, moment, &exit);
        chrome_end_call(reader, moment, exit.match);
        return;
    }
    const struct sink_scope scope = stack_scope_of(reader, &moment);
    if (event->phase == 'B') {
        sink_enter(reader->sink, moment, &scope);
        chrome_begin_call(reader, moment, scope.match);
    } else {
        sink_span(reader->sink, moment, moment.time + length_of(reader), &scope);
        reader->last_span = moment;
    }
    if (event->flows_in || event->flows_out) {
        const enum flow_step onward = event->flows_in ? FLOW_THROUGH : FLOW_START;
        sink_flow(reader->sink, moment, hash_slice(0, bytes_slice(&event->id)),
                  event->flows_out ? onward : FLOW_BRANCH);
    }
}

static void take_instant(struct chrome_reader *reader)
{
    const struct moment moment = {.track = chrome_track(reader), .time = reader->event->time};
    if (slice_is(bytes_slice(&reader->event->name), "[memory]") &&
        chrome_take_memory_event(reader, moment))
        return;
    if (slice_is(bytes_slice(&reader->event->name), KINETO_OUT_OF_MEMORY))
        chrome_take_failed_allocation(reader, moment.track);
    const struct sink_scope marker = scope_of(reader, SITE_MARKER, 0);
    sink_marker(reader->sink, moment, &marker);
}

static void take_counters(struct chrome_reader *reader)
{
    const struct chrome_event *event = reader->event;
    /* DaCe writes the ids of the counted element beside the value. */
    const bool from_dace =
        chrome_argument(event, "cfg_id").length || chrome_argument(event, "sdfg_id").length;
    struct slice rest = bytes_slice(&event->arguments);
    for (struct arg arg; args_next(&rest, &arg);) {
        const struct slice key = arg.key;
        double value;
        if ((from_dace && (slice_is(key, "id") || slice_ends_with(key, "_id"))) ||
            !number_parse_double(arg.value, &value))
            continue;
        struct bytes *name = &reader->scratch;
        bytes_assign(name, bytes_slice(&event->name));
        if (event->id.length)
            bytes_printf(name, "[%.*s]", SLICE_ARGS(bytes_slice(&event->id)));
        if (!slice_is(key, bytes_string(name)))
            bytes_printf(name, " %.*s", SLICE_ARGS(key));
        const track_id track =
            sink_track(reader->sink, chrome_process(reader), TRACK_COUNTER, bytes_slice(name));
        sink_counter(reader->sink, (struct moment){.track = track, .time = event->time}, value);
    }
}

static void take_async(struct chrome_reader *reader)
{
    const struct chrome_event *event = reader->event;
    reader->scratch.length = 0;
    bytes_printf(&reader->scratch, "async %.*s", SLICE_ARGS(bytes_slice(&event->category)));
    const struct moment moment = {
        .track = sink_track(reader->sink, chrome_process(reader), TRACK_ASYNC,
                            slice_trim(bytes_slice(&reader->scratch))),
        .time = event->time,
    };
    if (event->phase == 'e' || event->phase == 'F') {
        const struct sink_scope exit = exit_of(reader);
        sink_async_end(reader->sink, moment, pair_id(event), &exit);
    } else if (event->phase == 'b' || event->phase == 'S') {
        const struct sink_scope scope = scope_of(reader, SITE_ASYNC, 0);
        sink_async_begin(reader->sink, moment, pair_id(event), &scope);
    } else {
        const struct sink_scope marker = scope_of(reader, SITE_MARKER, 0);
        sink_marker(reader->sink, moment, &marker);
    }
}

static void take_flow(struct chrome_reader *reader)
{
    const struct chrome_event *event = reader->event;
    if (chrome_take_launch_flow(reader))
        return;
    enum flow_step step = event->binds_to_enclosing ? FLOW_FINISH : FLOW_FINISH_AT_NEXT_SCOPE;
    if (event->phase != 'f')
        step = event->phase == 's' ? FLOW_START : FLOW_THROUGH;
    const struct moment moment = {.track = chrome_track(reader), .time = event->time};
    sink_flow(reader->sink, moment, pair_id(event), step);
}

void chrome_take_event(void *subject, void *gathered)
{
    static void (*const handlers[UINT8_MAX + 1])(struct chrome_reader * reader) = {
        ['X'] = take_stack_event,   ['B'] = take_stack_event, ['E'] = take_stack_event,
        ['i'] = take_instant,       ['I'] = take_instant,     ['R'] = take_instant,
        ['s'] = take_flow,          ['t'] = take_flow,        ['f'] = take_flow,
        ['b'] = take_async,         ['n'] = take_async,       ['e'] = take_async,
        ['S'] = take_async,         ['T'] = take_async,       ['p'] = take_async,
        ['F'] = take_async,         ['C'] = take_counters,    ['M'] = chrome_take_metadata,
        ['P'] = chrome_take_sample,
    };
    struct chrome_reader *reader = subject;
    const struct chrome_event *event = reader->event = gathered;
    sink_count_records(reader->sink, 1);
    if (event->lost_arguments)
        sink_repair(reader->sink, &broken_arguments, 1);
    /* rocprof opens its array with {}. V8 has its samples in the arguments of a P event. */
    if (!handlers[(uint8_t)event->phase] || (event->phase == 'P' && !event->frame.length))
        sink_repair(reader->sink, &other_phase, !event->is_empty);
    else if (event->time == NO_TIME && event->phase != 'M')
        sink_repair(reader->sink, &timeless, 1);
    else
        handlers[(uint8_t)event->phase](reader);
}

/* What the members beside "traceEvents" say. */
struct envelope {
    uint64_t rank;
    int64_t base_time;
};

static bool read_base_time(struct json *json, struct slice key, struct envelope *envelope)
{
    const bool in_microseconds = slice_is(key, "beginningOfTime");
    if (!in_microseconds && !slice_is(key, "baseTimeNanoseconds"))
        return false;
    struct slice text;
    if (json_scalar(json, &text))
        number_parse_scaled(text, in_microseconds ? MICROSECONDS_SCALE : 0, &envelope->base_time);
    return true;
}

static void count_system_trace(struct chrome_reader *reader)
{
    struct slice rest;
    uint64_t lines = 0;
    for (json_scalar(reader->json, &rest); rest.length;) {
        const struct slice line = slice_take_until(&rest, '\n');
        lines += line.length && line.data[0] != '#';
    }
    reading_note_unread(reader->reading, slice_of("systemTraceEvents"), lines);
}

static void read_job_details(struct chrome_reader *reader, struct envelope *envelope)
{
    struct json *json = reader->json;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        if (read_base_time(json, key, envelope))
            continue;
        const bool is_rank = slice_is(key, "rank");
        const bool is_command = slice_is(key, "command_line");
        uint64_t rank;
        reader->scratch.length = 0;
        json_append_value(json, is_rank || is_command ? &reader->scratch : NULL);
        if (is_rank && number_parse_unsigned(bytes_slice(&reader->scratch), &rank) &&
            rank < UINT32_MAX)
            envelope->rank = rank;
        if (is_command)
            sink_set_command(reader->sink, bytes_slice(&reader->scratch));
    }
}

static void read_envelope(struct chrome_reader *reader, struct envelope *envelope)
{
    struct json *json = reader->json;
    bool has_events = false;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        if (slice_is(key, "traceEvents")) {
            has_events = true;
            json_read_events(json, &chrome_events, chrome_take_event, reader);
        } else if (slice_is(key, "samples") && json_peek(json) == JSON_ARRAY) {
            chrome_read_samples(reader);
        } else if (slice_is(key, "deviceProperties") && json_peek(json) == JSON_ARRAY) {
            chrome_read_devices(reader);
        } else if (slice_is(key, "stackFrames") && json_peek(json) == JSON_OBJECT) {
            chrome_read_frames(reader);
        } else if (slice_is(key, "systemTraceEvents") && json_peek(json) == JSON_STRING) {
            count_system_trace(reader);
        } else if (slice_is_any(key, WORDS("distributedInfo", "metadata", "viztracer_metadata")) &&
                   json_peek(json) == JSON_OBJECT) {
            read_job_details(reader, envelope);
        } else if (!read_base_time(json, key, envelope)) {
            json_skip(json);
        }
    }
    if (!has_events && !reader->samples)
        json_fail(json, "this JSON is no trace: it has neither \"traceEvents\" nor \"events\"");
}

static bool read_trace(const struct reading *reading)
{
    *sink_source(reading->sink) = (struct source){.clock = CLOCK_NS, .scopes = EVIDENCE_ALL};
    sink_ignore_arrival_order(reading->sink);
    struct json json = {.input = reading->input};
    struct chrome_reader reader = {.reading = reading, .sink = reading->sink, .json = &json};
    struct envelope envelope = {.rank = UNKNOWN};
    bool open_ended = false;
    if (json_peek(&json) == JSON_ARRAY)
        open_ended =
            json_read_events(&json, &chrome_events, chrome_take_event, &reader) && json.cut;
    else
        read_envelope(&reader, &envelope);
    /* The format lets the bare array go unclosed, so that a tracer need not know when it ends. */
    if (open_ended)
        json.cut = false;

    chrome_finish_samples(&reader);
    chrome_finish_devices(&reader);
    chrome_label_tracks(&reader, envelope.rank);
    sink_shift_input(reading->sink, envelope.base_time);
    vec_free(&reader.site_of_name);
    bytes_free(&reader.category);
    map_free(&reader.track_of_thread);
    map_free(&reader.label_of_thread);
    map_free(&reader.is_known_process);
    vec_free(&reader.processes);
    vec_free(&reader.threads);
    vec_free(&reader.labels);
    vec_free(&reader.calls);
    bytes_free(&reader.scratch);
    return json_trace_finish(reading, &json);
}

const struct format chrome_format = {
    .name = "chrome",
    .description = "Chrome Trace Event JSON: PyTorch, rocprof, clang, uftrace, DaCe",
    .probe = probe,
    .read = read_trace,
};
