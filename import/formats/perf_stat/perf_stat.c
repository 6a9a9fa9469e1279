/* `perf stat -x` and `-j`: counters become timeline rows, and top-down metrics cycle stacks. */
#include <inttypes.h>
#include <math.h>

#include "import/formats/perf_stat/line.h"

#define HUMAN_READABLE_TITLE "Performance counter stats for"

/* In percent of the time. A counter that is not multiplexed may still fall just short of 100. */
#define ALWAYS_COUNTED 99

static const struct repair_kind uncounted = {
    "counter_without_value", "counters were not supported or not counted; left unknown"};
static const struct repair_kind unbalanced = {
    "topdown_not_whole", "sets of top-down metrics do not add up to 100%; scaled so that they do"};
static const struct repair_kind without_count = {
    "topdown_without_count", "sets of top-down metrics lack the count of the others; left out"};

struct stat_reader {
    const struct reading *reading;
    struct sink *sink;
    process_id process;
    struct stat_dialect dialect;
    struct stat_cycle_stacks stacks;
    bool has_lines;
    bool has_values;
    uint64_t first_unparsed_line; /* or 0 */
    bool in_summary;
    bool multiplexed;
    double length; /* in nanoseconds, where there are no intervals; may be NAN */

    /* The current interval. */
    int64_t start;
    int64_t end;
    struct intern places;
    VEC(struct stat_values) values; /* by place - 1 */
    struct label last_place;
    const char *last_core_type;
};

static bool has_metric(const struct stat_line *line)
{
    for (enum stat_metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!isnan(line->metrics[metric]))
            return true;
    return false;
}

static enum confidence probe(struct slice head)
{
    enum {
        LINES_TRIED = 40
    };
    if (slice_find(head, "\n " HUMAN_READABLE_TITLE))
        return POSSIBLE;
    struct stat_dialect dialect = {0};
    for (int tried = 0; head.length && tried < LINES_TRIED; tried++) {
        struct stat_line line;
        const enum stat_verdict verdict =
            stat_parse_line(slice_take_until(&head, '\n'), &dialect, &line);
        if (verdict == STAT_AMBIGUOUS ||
            (verdict == STAT_READ && (line.event.length || has_metric(&line))))
            return LIKELY;
    }
    return NO_MATCH;
}

static void finish_interval(struct stat_reader *reader)
{
    for (uint32_t place = 1; place <= reader->values.count; place++) {
        struct stat_values *values = &reader->values.items[place - 1];
        const track_id track = sink_track(reader->sink, reader->process, TRACK_THREAD,
                                          intern_key(&reader->places, place));
        values->nanoseconds =
            reader->end == NO_INTERVAL ? reader->length : (double)(reader->end - reader->start);
        stat_report_cycle_stack(reader->sink,
                                (struct moment){.track = track, .time = reader->start}, values,
                                &reader->stacks);
    }
    reader->values.count = 0;
    intern_free(&reader->places);
}

/* Hybrid processors count each type of core apart. A line of metrics goes with the one before. */
static struct stat_values *values_for(struct stat_reader *reader, const struct stat_line *line)
{
    if (line->event.length || line->place.text[0])
        reader->last_place = line->place;
    if (line->event.length)
        reader->last_core_type = slice_starts_with(line->event, "cpu_core/")   ? " cpu_core"
                                 : slice_starts_with(line->event, "cpu_atom/") ? " cpu_atom"
                                                                               : "";
    const char *place = reader->last_place.text[0] ? reader->last_place.text : "total";
    const uint32_t number = intern_add(
        &reader->places, slice_of(label_printf("%.80s%s", place, reader->last_core_type).text));
    if (number > reader->values.count) {
        struct stat_values unknown;
        for (enum stat_metric metric = 0; metric < METRIC_COUNT; metric++)
            unknown.metrics[metric] = NAN;
        for (enum stat_counter counter = 0; counter < COUNTER_COUNT; counter++)
            unknown.counters[counter] = NAN;
        unknown.nanoseconds = NAN;
        vec_push(&reader->values, unknown);
    }
    return &reader->values.items[number - 1];
}

static void learn_length(struct stat_reader *reader, const struct stat_line *line)
{
    const double utilized = line->metrics[METRIC_CPUS_UTILIZED];
    if (slice_starts_with(line->event, "duration_time") && slice_is(line->unit, "ns"))
        reader->length = line->value;
    else if (isnan(reader->length) && slice_is(line->unit, "msec") && utilized > 0)
        reader->length = line->value * 1e6 / utilized;
}

static void take_counter(struct stat_reader *reader, const struct stat_line *line,
                         struct stat_values *values)
{
    struct bytes name = {0};
    bytes_printf(&name, "%s%s%.*s", line->place.text, line->place.text[0] ? " " : "",
                 SLICE_ARGS(line->event));
    if (line->unit.length)
        bytes_printf(&name, " (%.*s)", SLICE_ARGS(line->unit));
    struct moment moment = {
        .track = sink_track(reader->sink, reader->process, TRACK_COUNTER, bytes_slice(&name)),
        .time = reader->start,
    };
    bytes_free(&name);
    sink_counter(reader->sink, moment, line->value);

    /* An event that several groups count is an estimate of the same value each time. */
    const enum stat_counter counter = stat_counter_named(line->event);
    if (counter < COUNTER_COUNT && isnan(values->counters[counter]))
        values->counters[counter] = line->value;
    reader->multiplexed = reader->multiplexed || line->percent_counted < ALWAYS_COUNTED;
    learn_length(reader, line);
}

static void take_line(struct stat_reader *reader, const struct stat_line *line)
{
    sink_count_records(reader->sink, 1);
    if (line->time != NO_INTERVAL && line->time != reader->end) {
        if (line->time < reader->end || (reader->has_lines && reader->end == NO_INTERVAL)) {
            input_fail(reader->reading->input, "the time goes back; give each run a file");
            return;
        }
        finish_interval(reader);
        reader->start = MAX(reader->end, 0);
        reader->end = line->time;
    }
    reader->has_lines = true;
    reader->has_values = reader->has_values || !isnan(line->value) || has_metric(line);
    /* --summary repeats the intervals as a sum. */
    if (line->time == NO_INTERVAL && reader->end != NO_INTERVAL && line->event.length)
        reader->in_summary = true;
    if (reader->in_summary)
        return;

    struct stat_values *values = values_for(reader, line);
    for (enum stat_metric metric = 0; metric < METRIC_COUNT; metric++)
        if (!isnan(line->metrics[metric]))
            values->metrics[metric] = line->metrics[metric];
    if (line->event.length && isnan(line->value))
        sink_repair(reader->sink, &uncounted, 1);
    else if (line->event.length)
        take_counter(reader, line, values);
}

/* It may be the program's own output, or a damaged line whose values are then missing. */
static void skip_line(struct stat_reader *reader)
{
    const struct input *input = reader->reading->input;
    if (!reader->first_unparsed_line) {
        reader->first_unparsed_line = input->line;
        sink_warn(reader->sink, "%s:%" PRIu64 ": this line is not perf's; such lines are left out",
                  input->name, input->line);
    }
    sink_repair(reader->sink, &unparsed_line_repair, 1);
}

static void take_text(struct stat_reader *reader, struct slice text, bool complete)
{
    struct input *input = reader->reading->input;
    struct stat_line line;
    const enum stat_verdict verdict = stat_parse_line(text, &reader->dialect, &line);
    if (reader->has_lines && slice_starts_with(text, "# started on"))
        input_fail(input, "another run starts here; give each run a file");
    else if (verdict == STAT_AMBIGUOUS)
        input_fail(input, "commas are both separators and decimal marks here; run `perf stat` "
                          "with LC_ALL=C, or with -x ';'");
    else if (slice_starts_with(slice_trim(text), HUMAN_READABLE_TITLE))
        input_fail(input, "this is perf stat's human-readable output; run it with -x, or -j");
    else if (!complete && (verdict == STAT_UNPARSED || reader->dialect.column_count))
        reading_note_cut(reader->reading);
    else if (verdict == STAT_READ)
        take_line(reader, &line);
    else if (verdict == STAT_UNPARSED)
        skip_line(reader);
}

static void finish(struct stat_reader *reader)
{
    struct sink *sink = reader->sink;
    finish_interval(reader);
    const bool has_length = reader->length > 0 && reader->length < (double)SINK_TIME_LIMIT;
    const int64_t end = reader->end != NO_INTERVAL ? reader->end
                        : has_length               ? llround(reader->length)
                                                   : 0;
    const track_id whole = sink_track(sink, reader->process, TRACK_THREAD, slice_of("total"));
    sink_extend_trace(sink, (struct moment){.track = whole});
    sink_extend_trace(sink, (struct moment){.track = whole, .time = end});
    sink_source(sink)->clock = end ? CLOCK_NS : CLOCK_NONE;
    sink_source(sink)->scopes = EVIDENCE_TOTALS;
    sink_declare_own_clock(sink);
    sink_repair(sink, &unbalanced, reader->stacks.repaired);
    sink_repair(sink, &without_count, reader->stacks.left_out);
    if (reader->multiplexed)
        sink_warn(sink, "%s: some counters were multiplexed, so their values are perf's estimates",
                  reader->reading->input->name);
}

static bool read_trace(const struct reading *reading)
{
    struct stat_reader reader = {
        .reading = reading,
        .sink = reading->sink,
        .process = sink_process(reading->sink, slice_of("perf stat")),
        .length = NAN,
        .end = NO_INTERVAL,
        .last_core_type = "",
    };
    bool complete;
    for (struct slice text; input_line(reading->input, &text, &complete);)
        take_text(&reader, text, complete);
    if (!reader.has_values && reader.first_unparsed_line)
        error_set(reading->input->error,
                  "%s:%" PRIu64 ": no line has its values as `perf stat` writes them, which is "
                  "without separators of thousands",
                  reading->input->name, reader.first_unparsed_line);
    finish(&reader);
    vec_free(&reader.values);
    return !reading->input->error->failed;
}

const struct format perf_stat_format = {
    .name = "perf-stat",
    .description = "the counters and top-down metrics of `perf stat -x,` or `perf stat -j`",
    .probe = probe,
    .read = read_trace,
};
