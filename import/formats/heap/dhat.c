/* The JSON of `valgrind --tool=dhat`: totals for each stack, which DHAT calls a program point. */
#include <inttypes.h>

#include "import/formats/common/json_trace.h"
#include "import/formats/heap/valgrind_frame.h"

enum {
    KNOWN_VERSION = 2,
    TOTAL_COUNT = TOTAL_LIVE_AT_END + 1
};

/* No run reaches this, and it keeps sums clear of UNKNOWN. */
#define LARGEST_SUM (UINT64_C(1) << 62)

static const char *const total_keys[TOTAL_COUNT] = {
    [TOTAL_ALLOCATIONS] = "tbk",  [TOTAL_BYTES] = "tb",        [TOTAL_READ_BYTES] = "rb",
    [TOTAL_WRITTEN_BYTES] = "wb", [TOTAL_LIVE_AT_PEAK] = "gb", [TOTAL_LIVE_AT_END] = "eb",
};

struct program_point {
    uint64_t totals[TOTAL_COUNT]; /* UNKNOWN where absent */
    size_t first_frame;           /* in `frames` */
    size_t frame_count;
    uint64_t line; /* of the file, for messages */
};

/* The frame table comes after the program points that refer to it, so these are buffered. */
struct dhat_reader {
    struct sink *sink;
    struct json json;
    uint64_t version;
    struct bytes mode;
    struct bytes command;
    bool has_points;
    uint64_t sums[TOTAL_COUNT];
    VEC(struct program_point) points;
    VEC(uint64_t) frames; /* indices into `calls`, innermost first */
    VEC(struct call) calls;
};

static enum confidence probe(struct slice head)
{
    if (json_first_byte(head) != '{')
        return NO_MATCH;
    /* A tool that sorts keys may move the version beyond the head. */
    const bool has_flags = slice_find(head, "\"bkacc\"") && slice_find(head, "\"bklt\"");
    return has_flags || slice_find(head, "\"dhatFileVersion\"") ? CERTAIN : NO_MATCH;
}

static void read_total(struct dhat_reader *reader, struct program_point *point, size_t kind)
{
    if (!json_unsigned(&reader->json, total_keys[kind], &point->totals[kind]))
        return;
    reader->sums[kind] = count_add(reader->sums[kind], point->totals[kind]);
    if (reader->sums[kind] > LARGEST_SUM)
        json_fail(&reader->json, "\"%s\" is larger than any run could make it", total_keys[kind]);
}

static void read_point_member(struct dhat_reader *reader, struct program_point *point,
                              struct slice key)
{
    struct json *json = &reader->json;
    const size_t kind = slice_index_in(key, total_keys, TOTAL_COUNT);
    if (kind < TOTAL_COUNT) {
        read_total(reader, point, kind);
    } else if (slice_is(key, "fs")) {
        uint64_t index;
        json_enter_array(json);
        while (json_next_element(json) && json_unsigned(json, "a frame's index", &index))
            vec_push(&reader->frames, index);
    } else {
        json_skip(json);
    }
}

static void read_points(struct dhat_reader *reader)
{
    struct json *json = &reader->json;
    reader->has_points = true;
    for (json_enter_array(json); json_next_element(json);) {
        json_enter_object(json);
        struct program_point point = {.first_frame = reader->frames.count,
                                      .line = json->input->line};
        for (size_t kind = 0; kind < TOTAL_COUNT; kind++)
            point.totals[kind] = UNKNOWN;
        for (struct slice key; json_next_member(json, &key);)
            read_point_member(reader, &point, key);
        point.frame_count = reader->frames.count - point.first_frame;
        vec_push(&reader->points, point);
    }
}

static void read_frame_table(struct dhat_reader *reader)
{
    struct json *json = &reader->json;
    json_enter_array(json);
    for (struct slice text; json_next_element(json) && json_scalar(json, &text);) {
        const struct call call =
            slice_is(text, "[root]") ? (struct call){0} : valgrind_frame_read(reader->sink, text);
        vec_push(&reader->calls, call);
    }
}

static void read_version(struct dhat_reader *reader)
{
    if (json_unsigned(&reader->json, "\"dhatFileVersion\"", &reader->version) &&
        reader->version != KNOWN_VERSION)
        json_fail(&reader->json,
                  "this is version %" PRIu64 " of DHAT's format; catscope reads version 2, "
                  "which Valgrind writes since 3.17",
                  reader->version);
}

static void read_document(struct dhat_reader *reader)
{
    struct json *json = &reader->json;
    json_enter_object(json);
    for (struct slice key; json_next_member(json, &key);) {
        if (slice_is(key, "dhatFileVersion"))
            read_version(reader);
        else if (slice_is(key, "mode"))
            json_text(json, &reader->mode);
        else if (slice_is(key, "cmd"))
            json_text(json, &reader->command);
        else if (slice_is(key, "pps"))
            read_points(reader);
        else if (slice_is(key, "ftbl"))
            read_frame_table(reader);
        else
            json_skip(json);
    }
    if (!reader->version || !reader->has_points || !reader->mode.length)
        json_fail(json,
                  "DHAT's output has \"dhatFileVersion\", \"mode\" and \"pps\"; this does not");
    /* Partial totals would look complete, and the frame table comes last. */
    if (json->cut)
        input_fail(json->input, "the file is cut short here, and DHAT's totals need all of it");
}

static bool check_point(struct dhat_reader *reader, const struct program_point *point, bool of_heap)
{
    struct input *input = reader->json.input;
    for (size_t kind = 0; kind < TOTAL_COUNT; kind++) {
        const bool of_lifetime = kind == TOTAL_LIVE_AT_PEAK || kind == TOTAL_LIVE_AT_END;
        const bool needed =
            kind == TOTAL_ALLOCATIONS || kind == TOTAL_BYTES || (of_heap && of_lifetime);
        if (needed && point->totals[kind] == UNKNOWN)
            return error_set(input->error, "%s:%" PRIu64 ": this program point has no \"%s\"",
                             input->name, point->line, total_keys[kind]);
    }
    for (size_t at = 0; at < point->frame_count; at++) {
        const uint64_t index = reader->frames.items[point->first_frame + at];
        if (index >= reader->calls.count)
            return error_set(input->error,
                             "%s:%" PRIu64 ": this program point has frame %" PRIu64
                             ", which is not in \"ftbl\"",
                             input->name, point->line, index);
    }
    return true;
}

static struct call_stack stack_of(struct dhat_reader *reader, const struct program_point *point)
{
    struct call_stack stack = {0};
    for (size_t at = point->frame_count; at-- > 0;) {
        const struct call *call =
            &reader->calls.items[reader->frames.items[point->first_frame + at]];
        if (call->function)
            stack = call_stack_push(reader->sink, stack, call);
    }
    return stack;
}

static void report_heap(struct dhat_reader *reader, process_id process, track_id track)
{
    struct source *source = sink_source(reader->sink);
    const space_id space = sink_space(reader->sink, process, SPACE_HEAP, "heap");
    source->allocations = EVIDENCE_TOTALS;
    vec_each (const struct program_point, point, &reader->points) {
        if (!check_point(reader, point, true))
            return;
        const struct call_stack stack = stack_of(reader, point);
        const struct sink_block blocks = call_stack_block(&stack, space);
        const struct moment moment = {.track = track, .stack = stack.context};
        for (enum total_kind kind = 0; kind <= TOTAL_LIVE_AT_END; kind++)
            sink_total(reader->sink, moment, &blocks, kind, point->totals[kind]);
        if (point->totals[TOTAL_READ_BYTES] != UNKNOWN) {
            source->accesses = EVIDENCE_TOTALS;
            source->kernel_accesses = true;
        }
    }
}

/* The other modes count copies, or events that the program reports. Neither is an allocation. */
static void report_profile(struct dhat_reader *reader, track_id track)
{
    const bool of_copies = slice_is(bytes_slice(&reader->mode), "copy");
    const string_id event =
        sink_string(reader->sink, slice_of(of_copies ? "copied bytes" : "ad hoc units"));
    sink_source(reader->sink)->scopes = EVIDENCE_SAMPLED;
    vec_each (const struct program_point, point, &reader->points) {
        if (!check_point(reader, point, false))
            return;
        const struct moment moment = {.track = track, .stack = stack_of(reader, point).context};
        sink_sample(reader->sink, moment, event, point->totals[TOTAL_ALLOCATIONS],
                    point->totals[TOTAL_BYTES]);
    }
}

static void report_points(struct dhat_reader *reader)
{
    const process_id process = sink_process(reader->sink, slice_of(""));
    const track_id track = sink_track(reader->sink, process, TRACK_THREAD, slice_of("all threads"));
    const struct slice mode = bytes_slice(&reader->mode);
    sink_set_command(reader->sink, bytes_slice(&reader->command));
    sink_count_records(reader->sink, reader->points.count);
    /* The Rust crate writes "rust-heap" and "rust-ad-hoc". */
    if (slice_ends_with(mode, "heap"))
        report_heap(reader, process, track);
    else if (slice_is(mode, "copy") || slice_ends_with(mode, "ad-hoc"))
        report_profile(reader, track);
    else
        input_fail(reader->json.input, "DHAT's mode must be heap, copy or ad-hoc, not \"%.*s\"",
                   SLICE_ARGS(mode));
}

static bool read_trace(const struct reading *reading)
{
    *sink_source(reading->sink) = (struct source){.clock = CLOCK_NONE};
    struct dhat_reader reader = {.sink = reading->sink, .json.input = reading->input};
    read_document(&reader);
    if (json_trace_finish(reading, &reader.json))
        report_points(&reader);
    bytes_free(&reader.mode);
    bytes_free(&reader.command);
    vec_free(&reader.points);
    vec_free(&reader.frames);
    vec_free(&reader.calls);
    return !reading->input->error->failed;
}

const struct format dhat_format = {
    .name = "dhat",
    .description = "Valgrind DHAT JSON",
    .probe = probe,
    .read = read_trace,
};
