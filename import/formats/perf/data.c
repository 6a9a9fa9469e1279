/* perf.data, through the installed `perf`, which alone knows its versions and its symbol cache. */
#include <unistd.h>

#include "base/file.h"
#include "import/formats/perf/child.h"
#include "import/formats/perf/script.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"

/* A recording in a file that perf can open. */
struct recording {
    const struct reading *reading;
    struct bytes option; /* that names it */
    int copy;            /* a scratch file, given as standard input; or -1 */
};

/* How many events there are, and how many of them have each optional field. */
struct event_counts {
    unsigned events;
    unsigned times;
    unsigned addresses;
    unsigned data_sources;
};

static enum confidence probe(struct slice head)
{
    return slice_starts_with(head, MAGIC) || slice_starts_with(head, SWAPPED_MAGIC) ? CERTAIN
                                                                                    : NO_MATCH;
}

/* perf seeks, so compressed or piped input is copied first. */
static bool locate(struct recording *recording)
{
    struct input *input = recording->reading->input;
    if (input_size_in_place(input)) {
        bytes_printf(&recording->option, "--input=%s", recording->reading->path);
        return true;
    }
    bytes_append_string(&recording->option, "--input=/dev/stdin");
    recording->copy = file_open_scratch(input->error);
    return recording->copy >= 0 && input_copy_to_scratch(input, recording->copy);
}

/* "cycles: size: 128, sample_type: IP|TID|TIME, ...". A dummy event has no samples. */
static void count_event(struct slice line, struct event_counts *counts)
{
    if (slice_starts_with(line, "dummy") || !slice_take_past(&line, "sample_type: "))
        return;
    counts->events++;
    for (struct slice fields = slice_take_until(&line, ','); fields.length;) {
        const struct slice field = slice_take_until(&fields, '|');
        counts->times += slice_is(field, "TIME");
        counts->addresses += slice_is(field, "ADDR");
        counts->data_sources += slice_is(field, "DATA_SRC");
    }
}

/* By default perf prints no data addresses, and it refuses a field that any event lacks. */
static bool choose_fields(struct recording *recording, struct bytes *option)
{
    const struct reading *reading = recording->reading;
    const char *const words[] = {"perf", "evlist", "--verbose", bytes_string(&recording->option),
                                 NULL};
    struct perf_child child;
    if (!perf_child_start(&child, reading, words, recording->copy))
        return false;
    struct event_counts counts = {0};
    bool complete;
    for (struct slice line; input_line(&child.output, &line, &complete);)
        count_event(line, &counts);
    const bool listed = perf_child_finish(&child, reading);
    bytes_free(&child.error_text);

    bytes_append_string(option, "--fields=comm,pid,tid,period,event,ip,sym,dso");
    if (counts.times == counts.events)
        bytes_append_string(option, ",time");
    if (counts.addresses && counts.addresses == counts.events)
        bytes_append_string(option,
                            counts.data_sources == counts.events ? ",addr,data_src" : ",addr");
    else if (counts.addresses)
        sink_warn(reading->sink, "%s: only some events have data addresses, so perf prints none",
                  reading->input->name);
    return listed;
}

static bool read_samples(struct recording *recording, const char *fields)
{
    const struct reading *reading = recording->reading;
    const char *const words[] = {"perf",
                                 "script",
                                 bytes_string(&recording->option),
                                 fields,
                                 "--ns",
                                 "--show-lost-events",
                                 "--show-mmap-events",
                                 "--show-task-events",
                                 NULL};
    struct perf_child child;
    if (!perf_child_start(&child, reading, words, recording->copy))
        return false;
    struct reading script = *reading;
    script.input = &child.output;
    const uint64_t samples = perf_script_translate(&script);

    const char *name = reading->input->name;
    const bool read = perf_child_finish(&child, reading);
    const char *error_text = bytes_string(&child.error_text);
    if (read && samples == 0)
        error_set(reading->input->error, "%s: perf finds no samples in it%s%s", name,
                  *error_text ? ": " : "", error_text);
    else if (read && *error_text)
        sink_warn(reading->sink, "%s: perf says: %s", name, error_text);
    /* perf succeeds on a recording that was made through a pipe and is truncated. */
    if (slice_find(bytes_slice(&child.error_text), "unexpected end"))
        sink_source(reading->sink)->cut = true;
    bytes_free(&child.error_text);
    return read && samples > 0;
}

static bool read_trace(const struct reading *reading)
{
    if (probe(reading->input->unread) == NO_MATCH)
        return error_set(reading->input->error,
                         "%s: it does not begin with " MAGIC ", so `perf record` did not write it",
                         reading->input->name);
    struct recording recording = {.reading = reading, .copy = -1};
    struct bytes fields = {0};
    const bool read = locate(&recording) && choose_fields(&recording, &fields) &&
                      read_samples(&recording, bytes_string(&fields));
    if (recording.copy >= 0)
        close(recording.copy);
    bytes_free(&recording.option);
    bytes_free(&fields);
    return read;
}

const struct format perf_data_format = {
    .name = "perf-data",
    .description = "perf.data, through the installed perf",
    .probe = probe,
    .read = read_trace,
};
