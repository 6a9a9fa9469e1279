/* Folded stacks, as flame graph tools write them: `root;caller;leaf COUNT` on each line. */
#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/symbols/frames.h"
#include "import/formats/format.h"
#include "import/frames/demangle.h"

/* Weights are whole numbers, so counts with fractions are kept in a smaller unit. */
static const struct {
    const char *name;
    long double in_one;
} units[] = {{"samples", 1}, {"thousandths", 1e3L}, {"millionths", 1e6L}, {"billionths", 1e9L}};

struct folded_line {
    struct slice stack;
    struct slice count;
};

/* What the lines at the start of a file look like. */
struct line_counts {
    size_t stacks;
    size_t with_callers;
    size_t others;
    bool starts_with_other;
};

struct folded_reader {
    const struct reading *reading;
    VEC(long double) weights; /* by context; exact for whole numbers of 64 bits */
    long double total;
    size_t unit; /* the first of `units` of which every weight so far is a multiple */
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

static bool has_fraction(long double value)
{
    return fabsl(value - roundl(value)) > value * DBL_EPSILON;
}

static void take_stack(struct folded_reader *reader, struct folded_line parts)
{
    struct input *input = reader->reading->input;
    uint64_t whole;
    double real = 0;
    const bool is_whole = number_parse_unsigned(parts.count, &whole);
    number_parse_double(parts.count, &real);
    if (real < 0) {
        input_fail(input, "the count %.*s is negative", SLICE_ARGS(parts.count));
        return;
    }
    const long double count = is_whole ? (long double)whole : real;
    while (!is_whole && reader->unit + 1 < COUNT_OF(units) &&
           has_fraction(count * units[reader->unit].in_one))
        reader->unit++;
    reader->total += count;
    if (reader->total >= UNKNOWN) {
        input_fail(input, "the counts add up to more than 64 bits hold");
        return;
    }
    sink_count_records(reader->reading->sink, 1);
    if (count == 0)
        return;
    const context_id context = context_of(reader, parts.stack);
    vec_extend(&reader->weights, context + 1U);
    reader->weights.items[context] += count;
}

static void report_samples(struct folded_reader *reader)
{
    struct sink *sink = reader->reading->sink;
    while (reader->unit && reader->total * units[reader->unit].in_one >= INT64_MAX)
        reader->unit--;
    const track_id track =
        sink_track(sink, sink_process(sink, slice_of("")), TRACK_THREAD, slice_of("all threads"));
    const string_id event = sink_string(sink, slice_of(units[reader->unit].name));
    for (context_id id = 1; id < reader->weights.count; id++) {
        const long double weight = reader->weights.items[id];
        if (weight > 0)
            sink_sample(sink, (struct moment){.track = track, .stack = id}, event,
                        (uint64_t)ceill(weight),
                        (uint64_t)roundl(weight * units[reader->unit].in_one));
    }
    if (reader->unit)
        sink_warn(sink, "%s: its counts have fractions, so weights are in %s",
                  reader->reading->input->name, units[reader->unit].name);
}

/* Such a file has two counts on each line and no stack twice, unlike "Thread 1" and "Thread 2". */
static bool may_be_differential(struct slice head)
{
    struct intern stacks = {0};
    size_t lines = 0;
    while (slice_find(head, "\n") && stacks.keys.count == lines) {
        const struct slice line = slice_take_until(&head, '\n');
        struct folded_line parts;
        lines += !is_comment(line);
        if (!is_comment(line) && split_line(line, &parts) && split_line(parts.stack, &parts))
            intern_add(&stacks, parts.stack);
    }
    const bool all_alike = lines > 1 && stacks.keys.count == lines;
    intern_free(&stacks);
    return all_alike;
}

static void take_line(struct folded_reader *reader, struct slice line, bool complete)
{
    const struct reading *reading = reader->reading;
    struct folded_line parts;
    const bool has_count = split_line(line, &parts);
    if (!complete && reader->total > 0 && (!has_count || reading->input->cut)) {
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
    if (!reading->format_is_named && may_be_differential(reading->input->unread))
        return input_fail(reading->input,
                          "each line has two counts, as in a differential flame "
                          "graph; import the two profiles that it was made from, or "
                          "give --format folded if the first number ends a name");

    *sink_source(reading->sink) = (struct source){.clock = CLOCK_NONE, .scopes = EVIDENCE_SAMPLED};
    struct folded_reader reader = {.reading = reading};
    bool complete;
    for (struct slice line; input_line(reading->input, &line, &complete);)
        if (!is_comment(line))
            take_line(&reader, line, complete);
    if (!reading->input->error->failed)
        report_samples(&reader);
    vec_free(&reader.weights);
    bytes_free(&reader.name);
    return !reading->input->error->failed;
}

const struct format folded_format = {
    .name = "folded",
    .description = "folded stacks, as for flame graphs",
    .probe = probe,
    .read = read_trace,
};
