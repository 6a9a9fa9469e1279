#include "import/formats/chrome/chrome.h"

#include <strings.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/number.h"

static const struct repair_kind other_phase = {
    "unsupported_phase",
    "events have no phase, or one that is not shown (samples, objects); skipped"};
static const struct repair_kind timeless = {"event_without_time", "events have no \"ts\"; dropped"};
static const struct repair_kind lengthless = {
    "span_without_duration", "whole scopes have no \"dur\", or a negative one; given no length"};
static const struct repair_kind thread_time = {
    "thread_time_as_duration", "whole scopes have only a \"tdur\", which serves as their length"};

static enum likeness probe(struct slice head)
{
    const char first = json_first_byte(head);
    if (first == '{')
        return slice_find(head, "\"traceEvents\"") ? CERTAIN : POSSIBLE;
    if (first != '[')
        return UNLIKE;
    const char second = json_first_byte(slice_after(slice_trim(head), 1));
    if (second != '{' && second != ']' && second != '\0')
        return UNLIKE;
    return slice_find(head, "\"ph\"") ? LIKELY : POSSIBLE;
}

static enum site_kind kind_of_category(const char *category, bool *on_gpu)
{
    static const struct {
        const char *category;
        enum site_kind kind;
        bool on_gpu;
    } known[] = {
        {"kernel", SITE_KERNEL, true},           {"gpu_memset", SITE_COMMUNICATION, true},
        {"memset", SITE_COMMUNICATION, true},    {"gpu_memcpy", SITE_COMMUNICATION, true},
        {"memcpy", SITE_COMMUNICATION, true},    {"gpu_user_annotation", SITE_REGION, true},
        {"user_annotation", SITE_REGION, false}, {"cuda_sync", SITE_SYNC, false},
        {"Timer", SITE_REGION, false},
    };
    *on_gpu = false;
    for (size_t at = 0; *category && at < COUNT_OF(known); at++) {
        if (strcasecmp(category, known[at].category) == 0) {
            *on_gpu = known[at].on_gpu;
            return known[at].kind;
        }
    }
    return SITE_FUNCTION;
}

/* Totals that clang and PyTorch write as if they were work. */
static bool is_summary(const struct chrome_event *event)
{
    const struct slice name = bytes_slice(&event->name);
    if (slice_starts_with(name, "Total "))
        return event->time == 0 && chrome_argument(event, "avg ms").length > 0;
    return slice_starts_with(name, "PyTorch Profiler (");
}

static struct sink_scope scope_of(struct chrome_reader *reader, enum site_kind kind)
{
    const struct chrome_event *event = &reader->event;
    const struct slice name = bytes_slice(&event->name);
    const struct site site = {
        .kind = is_summary(event) ? SITE_REGION : kind,
        .name = sink_string(reader->sink, name.length ? name : slice_of("(unnamed)")),
        .runtime = chrome_is_allocator(name),
        .summary = is_summary(event),
    };
    return (struct sink_scope){
        .site = sink_site(reader->sink, &site, 0),
        .match = site.name,
        .note = sink_note(reader->sink, bytes_slice(&event->arguments)),
    };
}

/* The scope of a B or X event, which also shows whether its track is a GPU's. */
static struct sink_scope stack_scope_of(struct chrome_reader *reader, track_id id)
{
    bool on_gpu;
    const enum site_kind kind = kind_of_category(bytes_string(&reader->event.category), &on_gpu);
    struct track *track = sink_track_at(reader->sink, id);
    uint64_t device;
    if (on_gpu && track->kind != TRACK_STREAM) {
        track->kind = TRACK_STREAM;
        if (number_parse_unsigned(bytes_slice(&reader->event.pid), &device) && device <= UINT32_MAX)
            track->device = (uint32_t)device;
    }
    return scope_of(reader, kind);
}

static struct sink_scope exit_of(struct chrome_reader *reader)
{
    return (struct sink_scope){
        .match = sink_string(reader->sink, bytes_slice(&reader->event.name)),
        .note = sink_note(reader->sink, bytes_slice(&reader->event.arguments)),
    };
}

static int64_t length_of(struct chrome_reader *reader)
{
    const struct chrome_event *event = &reader->event;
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
    const struct chrome_event *event = &reader->event;
    const struct moment moment = {.track = chrome_track(reader), .time = event->time};
    if (event->phase == 'E') {
        const struct sink_scope exit = exit_of(reader);
        sink_exit(reader->sink, moment, &exit);
        chrome_end_call(reader, moment, exit.match);
        return;
    }
    const struct sink_scope scope = stack_scope_of(reader, moment.track);
    if (event->phase == 'B') {
        sink_enter(reader->sink, moment, &scope);
        chrome_begin_call(reader, moment, scope.match);
    } else {
        sink_span(reader->sink, moment, moment.time + length_of(reader), &scope);
    }
    if (event->flows_in || event->flows_out) {
        const enum flow_step onward = event->flows_in ? FLOW_THROUGH : FLOW_START;
        sink_flow(reader->sink, moment, hash_slice(0, bytes_slice(&event->id)),
                  event->flows_out ? onward : FLOW_FINISH);
    }
}

static void take_instant(struct chrome_reader *reader)
{
    const struct moment moment = {.track = chrome_track(reader), .time = reader->event.time};
    if (slice_is(bytes_slice(&reader->event.name), "[memory]") &&
        chrome_take_memory_event(reader, moment))
        return;
    const struct sink_scope marker = scope_of(reader, SITE_MARKER);
    sink_marker(reader->sink, moment, &marker);
}

static void take_counters(struct chrome_reader *reader)
{
    const struct chrome_event *event = &reader->event;
    /* DaCe writes the ids of the counted element beside the value. */
    const bool from_dace =
        chrome_argument(event, "cfg_id").length || chrome_argument(event, "sdfg_id").length;
    vec_each (const struct argument, argument, &event->argument_list) {
        const struct slice key = chrome_argument_key(event, argument);
        double value;
        if ((from_dace && (slice_is(key, "id") || slice_ends_with(key, "_id"))) ||
            !number_parse_double(chrome_argument_value(event, argument), &value))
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
    const struct chrome_event *event = &reader->event;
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
        const struct sink_scope scope = scope_of(reader, SITE_ASYNC);
        sink_async_begin(reader->sink, moment, pair_id(event), &scope);
    } else {
        const struct sink_scope marker = scope_of(reader, SITE_MARKER);
        sink_marker(reader->sink, moment, &marker);
    }
}

static void take_flow(struct chrome_reader *reader)
{
    const struct chrome_event *event = &reader->event;
    enum flow_step step = event->binds_to_enclosing ? FLOW_FINISH : FLOW_FINISH_AT_NEXT_SCOPE;
    if (event->phase != 'f')
        step = event->phase == 's' ? FLOW_START : FLOW_THROUGH;
    const struct moment moment = {.track = chrome_track(reader), .time = event->time};
    sink_flow(reader->sink, moment, pair_id(event), step);
}

static void take_event(struct chrome_reader *reader)
{
    static const struct {
        const char *phases;
        void (*take)(struct chrome_reader *reader);
    } handlers[] = {
        {"XBE", take_stack_event}, {"iIR", take_instant},   {"stf", take_flow},
        {"C", take_counters},      {"bneSTpF", take_async}, {"M", chrome_take_metadata},
    };
    const struct chrome_event *event = &reader->event;
    sink_count_records(reader->sink, 1);
    for (size_t at = 0; event->phase && at < COUNT_OF(handlers); at++) {
        if (!strchr(handlers[at].phases, event->phase))
            continue;
        if (event->time == NO_TIME && event->phase != 'M')
            sink_repair(reader->sink, &timeless, 1);
        else
            handlers[at].take(reader);
        return;
    }
    sink_repair(reader->sink, &other_phase, 1);
}

/* Returns whether the last event was whole. */
static bool read_events(struct chrome_reader *reader)
{
    for (json_enter_array(&reader->json); json_next_element(&reader->json);) {
        if (!chrome_read_event(reader))
            return false;
        take_event(reader);
    }
    return true;
}

/* What the members beside "traceEvents" say. */
struct envelope {
    uint64_t rank;
    int64_t base_time;
};

static void read_job_details(struct chrome_reader *reader, struct envelope *envelope)
{
    struct json *json = &reader->json;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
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
    struct json *json = &reader->json;
    bool has_events = false;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        struct slice text;
        if (slice_is(key, "traceEvents")) {
            has_events = true;
            read_events(reader);
        } else if ((slice_is(key, "distributedInfo") || slice_is(key, "metadata")) &&
                   json_peek(json) == JSON_OBJECT) {
            read_job_details(reader, envelope);
        } else if (slice_is(key, "baseTimeNanoseconds") || slice_is(key, "beginningOfTime")) {
            const int scale = slice_is(key, "beginningOfTime") ? 3 : 0;
            if (json_scalar(json, &text))
                number_parse_scaled(text, scale, &envelope->base_time);
        } else {
            json_skip(json);
        }
    }
    if (!has_events)
        json_fail(json, "this JSON is no trace: it has neither \"traceEvents\" nor \"events\"");
}

static bool read_trace(const struct reading *reading)
{
    *sink_source(reading->sink) = (struct source){.clock = CLOCK_NS, .scopes = EVIDENCE_ALL};
    sink_ignore_arrival_order(reading->sink);
    struct chrome_reader reader = {.sink = reading->sink, .json.input = reading->input};
    struct envelope envelope = {.rank = UNKNOWN};
    bool open_ended = false;
    if (json_peek(&reader.json) == JSON_ARRAY)
        open_ended = read_events(&reader) && reader.json.cut;
    else
        read_envelope(&reader, &envelope);
    /* The format lets the bare array go unclosed, so that a tracer need not know when it ends. */
    if (open_ended)
        reader.json.cut = false;

    chrome_label_tracks(&reader, envelope.rank);
    sink_shift_input(reading->sink, envelope.base_time);
    chrome_free_event(&reader.event);
    map_free(&reader.track_of_thread);
    map_free(&reader.label_of_thread);
    vec_free(&reader.threads);
    vec_free(&reader.labels);
    vec_free(&reader.calls);
    bytes_free(&reader.scratch);
    return json_trace_finish(reading, &reader.json);
}

const struct format chrome_format = {
    .name = "chrome",
    .description = "Chrome Trace Event JSON: PyTorch, rocprof, clang, uftrace, DaCe",
    .probe = probe,
    .read = read_trace,
};
