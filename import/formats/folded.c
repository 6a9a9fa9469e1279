/* Folded stacks, as flame graph tools write them: `root;caller;leaf COUNT` on each line. */
#include <ctype.h>
#include <inttypes.h>

#include "base/number.h"
#include "base/symbols/frames.h"
#include "import/formats/format.h"
#include "import/frames/demangle.h"

struct folded_line {
    struct slice stack;
    struct slice count;
};

/* What the lines at the start of a file look like. */
struct line_counts {
    size_t stacks;
    size_t with_callers;
    size_t with_two_counts;
    size_t others;
    bool starts_with_other;
};

struct folded_reader {
    const struct reading *reading;
    struct moment moment;
    string_id event;
    uint64_t total;
    struct bytes name;
};

static bool is_comment(struct slice line)
{
    line = slice_trim(line);
    return line.length == 0 || slice_is(line, "#") || slice_starts_with(line, "# ");
}

/* Frames can hold spaces, so the count is the last word. Fails if that is no number. */
static bool split_line(struct slice line, struct folded_line *parts)
{
    while (line.length && isspace((unsigned char)line.data[line.length - 1]))
        line.length--;
    size_t start = line.length;
    while (start > 0 && !isblank((unsigned char)line.data[start - 1]))
        start--;
    *parts = (struct folded_line){slice_trim((struct slice){line.data, start}),
                                  slice_after(line, start)};
    double number;
    return start > 0 && number_parse_double(parts->count, &number);
}

/* Prose and code have a space after a semicolon, and a table has a number, date or quote first. */
static bool has_callers(struct slice stack)
{
    const struct slice root = slice_take_until(&stack, ';');
    if (stack.length == 0 || stack.data[0] == ' ' || slice_starts_with(root, "\""))
        return false;
    for (size_t at = 0; at < root.length; at++)
        if (!strchr("0123456789 .,:/-", root.data[at]))
            return true;
    return false;
}

static struct line_counts count_lines(struct slice head)
{
    struct line_counts line_counts = {0};
    while (head.length) {
        const bool complete = slice_find(head, "\n") != NULL;
        const struct slice line = slice_take_until(&head, '\n');
        struct folded_line parts;
        if (is_comment(line))
            continue;
        if (split_line(line, &parts)) {
            line_counts.stacks++;
            line_counts.with_callers += has_callers(parts.stack);
            line_counts.with_two_counts += split_line(parts.stack, &parts);
        } else if (complete) {
            line_counts.others++;
            line_counts.starts_with_other =
                line_counts.starts_with_other || line_counts.stacks == 0;
        }
    }
    return line_counts;
}

static enum confidence probe(struct slice head)
{
    if (memchr(head.data, '\0', head.length))
        return NO_MATCH;
    const struct line_counts line_counts = count_lines(head);
    /* A few bad lines are better reported by their number than as an unknown format. */
    const bool alike = line_counts.with_callers > 0 && !line_counts.starts_with_other &&
                       line_counts.others < line_counts.with_callers;
    return alike ? POSSIBLE : NO_MATCH;
}

static context_id context_of(struct folded_reader *reader, struct slice stack)
{
    struct sink *sink = reader->reading->sink;
    context_id context = 0;
    do {
        const struct slice frame = slice_trim(slice_take_until(&stack, ';'));
        demangle(frame.length ? frame : slice_of("[unknown]"), &reader->name);
        const struct site site = {
            .kind = SITE_FUNCTION,
            .name = sink_string(sink, bytes_slice(&reader->name)),
            .runtime =
                slice_ends_with(frame, "_[k]") || function_is_runtime(bytes_slice(&reader->name)),
        };
        context = sink_context(sink, context, sink_site(sink, &site, 0), 0);
    } while (stack.length);
    return context;
}

static void take_stack(struct folded_reader *reader, struct folded_line parts)
{
    struct input *input = reader->reading->input;
    uint64_t count;
    if (!number_parse_unsigned(parts.count, &count)) {
        input_fail(input, "the count %.*s is no whole number from 0 up; use a smaller unit",
                   SLICE_ARGS(parts.count));
        return;
    }
    reader->total = count_add(reader->total, count);
    if (reader->total == UNKNOWN) {
        input_fail(input, "the counts add up to more than 64 bits hold");
        return;
    }
    sink_count_records(reader->reading->sink, 1);
    if (count == 0)
        return;
    reader->moment.stack = context_of(reader, parts.stack);
    sink_sample(reader->reading->sink, reader->moment, reader->event, count, count);
}

static void take_line(struct folded_reader *reader, struct slice line, bool complete)
{
    const struct reading *reading = reader->reading;
    struct folded_line parts;
    const bool has_count = split_line(line, &parts);
    if (!complete && reader->total && (!has_count || reading->input->cut)) {
        reading_note_cut(reading);
    } else if (!has_count) {
        input_fail(reading->input, "expected frames joined by ';', a space and a count: %.*s",
                   SLICE_ARGS(line));
    } else {
        take_stack(reader, parts);
        /* Some tools end their output like this, so the line is kept. */
        if (!complete && !reading->input->error->failed)
            sink_warn(reading->sink,
                      "%s:%" PRIu64 ": the last line has no newline, so the file may be cut short",
                      reading->input->name, reading->input->line);
    }
}

static bool read_trace(const struct reading *reading)
{
    const struct line_counts line_counts = count_lines(reading->input->unread);
    if (line_counts.stacks > 1 && line_counts.with_two_counts == line_counts.stacks)
        return input_fail(reading->input, "each line has two counts, as in a differential flame "
                                          "graph; import the two profiles that it was made from");

    struct sink *sink = reading->sink;
    *sink_source(sink) = (struct source){.clock = CLOCK_NONE, .scopes = EVIDENCE_SAMPLED};
    const process_id process = sink_process(sink, slice_of(""));
    struct folded_reader reader = {
        .reading = reading,
        .moment.track = sink_track(sink, process, TRACK_THREAD, slice_of("all threads")),
        .event = sink_string(sink, slice_of("samples")),
    };
    bool complete;
    for (struct slice line; input_line(reading->input, &line, &complete);)
        if (!is_comment(line))
            take_line(&reader, line, complete);
    bytes_free(&reader.name);
    return !reading->input->error->failed;
}

const struct format folded_format = {
    .name = "folded",
    .description = "folded stacks, as for flame graphs",
    .probe = probe,
    .read = read_trace,
};
