/* The snapshots of `valgrind --tool=massif`, some of which have a tree of allocation stacks. */
#include <inttypes.h>

#include "base/number.h"
#include "import/formats/format.h"
#include "import/formats/heap/valgrind_frame.h"

/* No address space is larger, and sums of such sizes cannot overflow. */
#define LARGEST_SIZE (UINT64_C(1) << 62)

enum {
    DEEPEST_TREE = 1024, /* Massif's own limit is 200 */
    MILLISECONDS_SCALE = 6,
    SECONDS_SCALE = 9
};

/* A node whose children, which are its callers, are still being read. */
struct open_node {
    struct call call;
    uint64_t children_left;
    uint64_t bytes_left;
};

struct part {
    context_id stack;
    struct sink_block blocks;
};

struct massif_reader {
    struct input *input;
    struct sink *sink;
    struct moment now;
    process_id process;
    space_id space;
    track_id overhead;
    struct sink_block stacks;
    int time_scale; /* the power of ten that takes the file's times to the clock's */
    uint64_t snapshots;
    VEC(struct open_node) path; /* from the allocator outwards */
    VEC(struct part) parts;     /* buffered until their tree is known to be complete */
    bool last_line_cut;
};

static enum confidence probe(struct slice head)
{
    head = slice_trim(head);
    const bool starts_well = slice_starts_with(head, "desc:") || slice_starts_with(head, "cmd:");
    return starts_well && slice_find(head, "\ntime_unit:") ? CERTAIN : NO_MATCH;
}

/* The next line that is not blank or a comment, trimmed. A truncated last line is left out. */
static bool next_line(struct massif_reader *reader, struct slice *line)
{
    for (bool complete; input_line(reader->input, line, &complete);) {
        *line = slice_trim(*line);
        if (line->length == 0)
            continue;
        reader->last_line_cut = !complete && !slice_is(*line, "heap_tree=empty");
        if (line->data[0] != '#' && !reader->last_line_cut)
            return true;
    }
    return false;
}

static bool choose_clock(struct massif_reader *reader, struct slice unit)
{
    struct source *source = sink_source(reader->sink);
    if (slice_is(unit, "i")) {
        source->clock = CLOCK_INSTRUCTIONS;
    } else if (slice_is(unit, "ms") || slice_is(unit, "s")) { /* heaptrack_print writes seconds */
        source->clock = CLOCK_NS;
        reader->time_scale = slice_is(unit, "s") ? SECONDS_SCALE : MILLISECONDS_SCALE;
    } else if (slice_is(unit, "B")) {
        source->clock = CLOCK_EVENTS; /* No clock counts bytes, so snapshots count instead. */
    } else {
        return input_fail(reader->input, "the time unit must be i, ms or B, not \"%.*s\"",
                          SLICE_ARGS(unit));
    }
    return true;
}

/* Other lines than those known here continue a command whose arguments hold newlines. */
static bool read_header(struct massif_reader *reader)
{
    bool counts_pages = false;
    for (struct slice line; next_line(reader, &line);) {
        if (slice_take_prefix(&line, "desc:")) {
            counts_pages = counts_pages || slice_find(line, "--pages-as-heap=yes");
        } else if (slice_take_prefix(&line, "cmd:")) {
            sink_set_command(reader->sink, slice_trim(line));
        } else if (slice_take_prefix(&line, "time_unit:")) {
            reader->space = sink_space(reader->sink, reader->process, SPACE_HEAP,
                                       counts_pages ? "mapped pages" : "heap");
            return choose_clock(reader, slice_trim(line));
        }
    }
    return input_fail(reader->input,
                      "there is no \"time_unit:\" line, so this is no Massif output");
}

/* These return false also where the file ends, with no error set. */

static bool read_field(struct massif_reader *reader, const char *key, struct slice *value)
{
    if (!next_line(reader, value))
        return false;
    return slice_take_prefix(value, key) ||
           input_fail(reader->input, "expected %s here, not: %.*s", key, SLICE_ARGS(*value));
}

static bool read_size(struct massif_reader *reader, const char *key, uint64_t *size)
{
    struct slice value;
    if (!read_field(reader, key, &value))
        return false;
    struct slice rest = value;
    return (slice_take_decimal(&rest, size) && rest.length == 0 && *size <= LARGEST_SIZE) ||
           input_fail(reader->input, "%s%.*s is no size in bytes", key, SLICE_ARGS(value));
}

static bool read_time(struct massif_reader *reader)
{
    struct slice value;
    int64_t time;
    if (!read_field(reader, "time=", &value))
        return false;
    if (!number_parse_scaled(value, reader->time_scale, &time) || time > SINK_TIME_LIMIT)
        return input_fail(reader->input, "time=%.*s is no time", SLICE_ARGS(value));
    if (sink_source(reader->sink)->clock == CLOCK_EVENTS)
        time = (int64_t)reader->snapshots;
    if (time < reader->now.time)
        return input_fail(reader->input, "time runs backwards here");
    reader->now.time = time;
    return true;
}

/* Attributes the last node's bytes, less those of its children, to the stack that ends in it. */
static void close_node(struct massif_reader *reader)
{
    const uint64_t bytes = vec_last(&reader->path)->bytes_left;
    if (bytes) {
        struct call_stack stack = {0};
        for (size_t at = reader->path.count; at-- > 0;)
            if (reader->path.items[at].call.function)
                stack = call_stack_push(reader->sink, stack, &reader->path.items[at].call);
        struct part part = {stack.context, call_stack_block(&stack, reader->space)};
        part.blocks.size = bytes;
        if (!stack.context)
            part.blocks.name = sink_string(reader->sink, slice_of("(below Massif's threshold)"));
        vec_push(&reader->parts, part);
    }
    reader->path.count--;
}

/* Reads a line such as "n2: 4096 0x109365: step (stencil.c:35)". */
static bool read_node(struct massif_reader *reader, uint64_t *parent_bytes)
{
    struct slice line;
    if (!next_line(reader, &line))
        return false;
    struct slice rest = line;
    struct open_node node = {0};
    if (!slice_take_prefix(&rest, "n") || !slice_take_decimal(&rest, &node.children_left) ||
        !slice_take_prefix(&rest, ": ") || !slice_take_decimal(&rest, &node.bytes_left) ||
        !slice_take_prefix(&rest, " "))
        return input_fail(reader->input, "expected a node such as \"n0: 64 main\", not: %.*s",
                          SLICE_ARGS(line));
    if (node.bytes_left > *parent_bytes)
        return input_fail(
            reader->input, "this node has %" PRIu64 " bytes, but its %s leaves %" PRIu64,
            node.bytes_left, reader->path.count ? "parent" : "snapshot", *parent_bytes);
    if (reader->path.count == DEEPEST_TREE)
        return input_fail(reader->input, "the tree is more than %d levels deep", DEEPEST_TREE);
    *parent_bytes -= node.bytes_left;

    const bool is_below_threshold =
        slice_starts_with(rest, "in ") && slice_find(rest, " threshold");
    if (reader->path.count > 0 && !is_below_threshold)
        node.call = valgrind_frame_read(reader->sink, rest);
    vec_push(&reader->path, node);
    return true;
}

static bool read_tree(struct massif_reader *reader, uint64_t heap_bytes)
{
    reader->parts.count = 0;
    if (!read_node(reader, &heap_bytes))
        return false;
    while (reader->path.count) {
        struct open_node *node = vec_last(&reader->path);
        if (node->children_left-- == 0)
            close_node(reader);
        else if (!read_node(reader, &node->bytes_left))
            return false;
    }
    vec_each (const struct part, part, &reader->parts) {
        struct moment moment = reader->now;
        moment.stack = part->stack;
        sink_snapshot_part(reader->sink, moment, &part->blocks);
    }
    return true;
}

/* These two start with their first value above 0, since a 0 may mean "not measured". */

static void report_overhead(struct massif_reader *reader, uint64_t bytes)
{
    if (bytes && !reader->overhead)
        reader->overhead = sink_track(reader->sink, reader->process, TRACK_COUNTER,
                                      slice_of("allocator overhead bytes"));
    if (reader->overhead)
        sink_counter(reader->sink,
                     (struct moment){.track = reader->overhead, .time = reader->now.time},
                     (double)bytes);
}

static void report_stacks(struct massif_reader *reader, uint64_t bytes)
{
    struct sink_block *stacks = &reader->stacks;
    if (bytes && !stacks->space) {
        stacks->space = sink_space(reader->sink, reader->process, SPACE_STACK, "stack");
        stacks->name = sink_string(reader->sink, slice_of("(stacks of all threads)"));
    }
    if (!stacks->space)
        return;
    stacks->size = bytes;
    sink_snapshot_part(reader->sink, reader->now, stacks);
    sink_snapshot(reader->sink, reader->now, stacks->space, bytes);
}

static bool read_detail(struct massif_reader *reader, uint64_t heap_bytes)
{
    struct slice kind;
    if (!read_field(reader, "heap_tree=", &kind))
        return false;
    if (slice_is(kind, "detailed") || slice_is(kind, "peak"))
        return read_tree(reader, heap_bytes);
    return slice_is(kind, "empty") ||
           input_fail(reader->input, "heap_tree must be empty, detailed or peak, not \"%.*s\"",
                      SLICE_ARGS(kind));
}

/* Returns whether the file ends between two snapshots. */
static bool read_snapshots(struct massif_reader *reader)
{
    for (struct slice number; read_field(reader, "snapshot=", &number); reader->snapshots++) {
        uint64_t heap;
        uint64_t overhead;
        uint64_t stacks;
        if (!read_time(reader) || !read_size(reader, "mem_heap_B=", &heap) ||
            !read_size(reader, "mem_heap_extra_B=", &overhead) ||
            !read_size(reader, "mem_stacks_B=", &stacks))
            return false;
        const bool whole = read_detail(reader, heap);
        sink_snapshot(reader->sink, reader->now, reader->space, heap);
        report_overhead(reader, overhead);
        report_stacks(reader, stacks);
        sink_count_records(reader->sink, 1);
        if (!whole)
            return false;
    }
    return !reader->last_line_cut;
}

static bool read_trace(const struct reading *reading)
{
    struct sink *sink = reading->sink;
    *sink_source(sink) = (struct source){.allocations = EVIDENCE_SAMPLED};
    sink_declare_own_clock(sink);
    const process_id process = sink_process(sink, slice_of(""));
    struct massif_reader reader = {
        .input = reading->input,
        .sink = sink,
        .process = process,
        .now.track = sink_track(sink, process, TRACK_THREAD, slice_of("all threads")),
    };
    if (read_header(&reader) && !read_snapshots(&reader))
        reading_note_cut(reading);
    vec_free(&reader.path);
    vec_free(&reader.parts);
    return !reading->input->error->failed;
}

const struct format massif_format = {
    .name = "massif",
    .description = "Valgrind Massif output",
    .probe = probe,
    .read = read_trace,
};
