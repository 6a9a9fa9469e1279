/* Groups the lines of `perf script` into samples. */
#include "import/formats/perf/script.h"

#include <inttypes.h>

#include "base/number.h"
#include "import/formats/perf/stack.h"
#include "import/formats/perf/tasks.h"

static const struct repair_kind unparsed_line = {
    "unreadable_lines", "lines belong to no sample that could be read; passed over"};

/* A sample whose call chain may be still to come. */
struct sample {
    bool open;
    bool has_chain;
    bool may_have_chain; /* its first line was not right-aligned */
    struct moment moment;
    string_id event;
    uint64_t period;
    uint64_t data_address;
    uint64_t address_if_chain; /* what the data address is if a chain follows */
    enum perf_operation operation;
    struct mappings *mappings;
};

struct script_reader {
    const struct reading *reading;
    enum perf_anchor anchor;
    struct perf_tasks tasks;
    struct perf_stack stack;
    struct sample sample;
    uint64_t samples;
    uint64_t unparsed_lines;
    bool saw_chain;
    bool lost_indents;
    bool after_blank; /* the latest line was blank */
};

static void report_access(struct script_reader *reader)
{
    const struct sample *sample = &reader->sample;
    struct sink *sink = reader->reading->sink;
    const struct sink_access access = {
        .space = mappings_touch(sample->mappings, sample->data_address),
        .site = perf_stack_instruction(&reader->stack),
        .flags = sample->operation == OPERATION_STORE ? ACCESS_WRITE : 0,
        .address = sample->data_address,
    };
    sink_access(sink, sample->moment, &access);
    sink_source(sink)->accesses = EVIDENCE_SAMPLED;
    sink_source(sink)->addresses = true;
    sink_source(sink)->modes_unknown |= sample->operation == OPERATION_UNKNOWN;
}

static void close_sample(struct script_reader *reader)
{
    struct sample *sample = &reader->sample;
    if (!sample->open)
        return;
    sample->open = false;
    if (reader->anchor != ANCHOR_TIME) {
        /* Without a time, little else sets a sample apart from a line of other text. */
        if (reader->stack.frames.count == 0 && !sample->data_address) {
            reader->unparsed_lines++;
            return;
        }
        sample->moment.time = (int64_t)reader->samples;
        sink_extend_trace(reader->reading->sink, (struct moment){.track = sample->moment.track,
                                                                 .time = sample->moment.time + 1});
    }
    reader->samples++;
    sample->moment.stack = perf_stack_context(&reader->stack);
    sink_count_records(reader->reading->sink, 1);
    sink_sample(reader->reading->sink, sample->moment, sample->event, 1, sample->period);
    if (sample->data_address)
        report_access(reader);
}

/* The operation of a memory event shows in its name too, for output without the data source. */
static enum perf_operation operation_of_event(struct slice event)
{
    if (slice_find(event, "mem-loads"))
        return OPERATION_LOAD;
    return slice_find(event, "mem-stores") ? OPERATION_STORE : OPERATION_UNKNOWN;
}

/* A hybrid processor counts one event on each kind of core: cpu_atom/cycles/P is cycles:P. */
static string_id event_named(struct sink *sink, struct slice event)
{
    if (!slice_starts_with_any(event, WORDS("cpu_core/", "cpu_atom/", "cpu_lowpower/", "armv8_",
                                            "armv9_", "apple_")) ||
        !slice_take_past(&event, "/"))
        return sink_string(sink, event.length ? event : slice_of("samples"));
    const struct slice name = slice_take_until(&event, '/');
    slice_take_prefix(&event, ":");
    const struct label joined =
        label_printf("%.*s%s%.*s", SLICE_ARGS(name), event.length ? ":" : "", SLICE_ARGS(event));
    return sink_string(sink, slice_of(joined.text));
}

static void take_heading(struct script_reader *reader, struct slice line,
                         const struct perf_heading *heading)
{
    close_sample(reader);
    if (heading->record.length) {
        sink_count_records(reader->reading->sink, 1);
        perf_tasks_take_record(&reader->tasks, heading);
        return;
    }
    const struct perf_tail tail = perf_parse_tail(heading->tail);
    const track_id track = perf_tasks_track(&reader->tasks, heading);
    reader->sample = (struct sample){
        .open = true,
        .may_have_chain =
            !perf_is_indented(line) && (!tail.has_frame || reader->anchor == ANCHOR_TIME),
        .moment = {.track = track, .time = heading->time},
        .event = event_named(reader->reading->sink, heading->event),
        .period = heading->period,
        .data_address = tail.data_address,
        .address_if_chain = tail.frame_leads ? tail.frame.address : tail.data_address,
        .operation = tail.operation ? tail.operation : operation_of_event(heading->event),
        .mappings = perf_tasks_process(&reader->tasks, heading->pid),
    };
    reader->stack.frames.count = 0;
    if (tail.has_frame)
        perf_stack_add(&reader->stack, &tail.frame);
}

static bool take_chain_frame(struct script_reader *reader, struct slice line)
{
    struct sample *sample = &reader->sample;
    struct perf_frame frame;
    struct perf_heading empty;
    if (!perf_parse_frame(line, &frame))
        return false;
    /* With `-F ip,sym`, the first line of a sample is empty. */
    if (!sample->open && reader->anchor == ANCHOR_NONE &&
        perf_parse_heading(slice_of(""), ANCHOR_NONE, &empty))
        take_heading(reader, slice_of(""), &empty);
    if (!sample->open)
        return false;
    if (!sample->has_chain) {
        sample->has_chain = reader->saw_chain = true;
        sample->data_address = sample->address_if_chain;
        reader->stack.frames.count = 0;
    }
    reader->lost_indents = !perf_is_indented(line);
    perf_stack_add(&reader->stack, &frame);
    return true;
}

static bool take_source_line(struct script_reader *reader, struct slice line)
{
    const bool has_indent = slice_take_prefix(&line, "  ");
    if (!reader->sample.open || reader->stack.frames.count == 0 || perf_is_indented(line) ||
        (!has_indent && (!reader->lost_indents || perf_is_bare_frame(line))))
        return false;
    struct slice file;
    uint32_t number;
    const bool is_known = perf_parse_source(line, &file, &number);
    if (is_known)
        perf_stack_locate(&reader->stack, file, number);
    return is_known || has_indent || slice_ends_with(line, ":0") || slice_ends_with(line, "]");
}

/* Pasting into a mail or a web page loses the indents. */
static bool is_in_chain(const struct script_reader *reader, struct slice line)
{
    return perf_is_indented(line) ||
           (reader->sample.open && reader->sample.may_have_chain && perf_is_bare_frame(line));
}

static bool starts_sample(const struct script_reader *reader, struct slice line,
                          struct perf_heading *heading)
{
    if (line.data[0] == '\t' || !perf_parse_heading(line, reader->anchor, heading))
        return false;
    if (reader->anchor == ANCHOR_TIME)
        return true;
    /* A frame without a tab could pass for a first line that has no time. */
    if (is_in_chain(reader, line) && reader->sample.open && reader->sample.may_have_chain)
        return false;
    return reader->anchor == ANCHOR_EVENT || !perf_is_indented(line) ||
           slice_trim(heading->tail).length || heading->tid.length || heading->period != 1;
}

static void take_line(struct script_reader *reader, struct slice line)
{
    struct perf_heading heading;
    if (slice_trim(line).length == 0) {
        /* A tracepoint's text can end in a newline, so that a blank line precedes its chain. */
        if (reader->sample.has_chain)
            close_sample(reader);
    } else if (slice_take_prefix(&line, "# cmdline : ")) {
        sink_set_command(reader->reading->sink, slice_trim(line));
    } else if (perf_is_comment(line)) {
        return;
    } else if (starts_sample(reader, line, &heading)) {
        take_heading(reader, line, &heading);
    } else if (!take_source_line(reader, line) &&
               !(is_in_chain(reader, line) && take_chain_frame(reader, line))) {
        reader->unparsed_lines++;
    }
}

/* perf ends every line with a newline, and every call chain with a blank line. */
static void take_end(struct script_reader *reader, bool last_line_whole)
{
    struct sample *sample = &reader->sample;
    const struct input *input = reader->reading->input;
    const bool lacks_chain = sample->open && sample->may_have_chain && !sample->has_chain &&
                             !reader->after_blank && (reader->saw_chain || !last_line_whole);
    if (lacks_chain)
        sample->open = false;
    if (lacks_chain || !last_line_whole || input->cut)
        reading_note_cut(reader->reading);
    else if (sample->open && sample->has_chain) /* Editors trim that line off whole files too. */
        sink_warn(reader->reading->sink,
                  "%s:%" PRIu64 ": no blank line ends the last stack, so the file may be cut short",
                  input->name, input->line);
    close_sample(reader);
}

static void warn_of_caveats(const struct script_reader *reader)
{
    struct sink *sink = reader->reading->sink;
    const char *name = reader->reading->input->name;
    sink_repair(sink, &unparsed_line, reader->unparsed_lines);
    if (reader->tasks.processes_mixed && sink_source(sink)->addresses)
        sink_warn(sink, "%s mixes the addresses of several processes; print it with -F +pid", name);
}

uint64_t perf_script_translate(const struct reading *reading)
{
    struct script_reader reader = {
        .reading = reading,
        .anchor = perf_find_anchor(reading->input->unread),
        .tasks.sink = reading->sink,
        .stack.sink = reading->sink,
    };
    *sink_source(reading->sink) = (struct source){
        .clock = reader.anchor == ANCHOR_TIME ? CLOCK_NS : CLOCK_EVENTS,
        .scopes = EVIDENCE_SAMPLED,
    };

    bool complete = true;
    for (struct slice line; input_line(reading->input, &line, &complete) && complete;) {
        take_line(&reader, line);
        reader.after_blank = slice_trim(line).length == 0;
    }
    take_end(&reader, complete);
    if (reader.samples)
        warn_of_caveats(&reader);
    perf_tasks_finish(&reader.tasks);
    perf_stack_free(&reader.stack);
    return reader.samples;
}

static bool read_trace(const struct reading *reading)
{
    if (perf_script_translate(reading) == 0)
        input_fail(reading->input, "there is no sample as `perf script` prints them%s",
                   sink_source(reading->sink)->cut ? "; the file is cut short" : "");
    return !reading->input->error->failed;
}

const struct format perf_format = {
    .name = "perf",
    .description = "the output of `perf script`",
    .probe = perf_probe,
    .read = read_trace,
};
