/*
 * The output of Pin's example tool pinatrace: `0xPC: R 0xADDRESS`. People edit the tool, so the
 * PC is optional, and a size, a value, `TID: N` and other fields may follow.
 */
#include <inttypes.h>

#include "base/number.h"
#include "import/formats/format.h"
#include "import/instructions/pages.h"

static const struct repair_kind prefetch = {"prefetches",
                                            "prefetches are no accesses; passed over"};

enum {
    WIDEST_ACCESS = 64 * 1024 /* XSAVE moves kilobytes at once */
};

struct pin_line {
    bool has_pc;
    bool write;
    bool has_value;
    uint64_t pc;
    uint64_t address;
    uint64_t size; /* 0 if not given */
    uint64_t thread;
};

struct pin_reader {
    const struct reading *reading;
    process_id process;
    space_id space;
    struct moment moment;
    struct map track_of_thread;
    struct map site_of_pc;
    struct pages pages;
    bool prints_values; /* so an access without one is a prefetch */
    bool has_pcs;
    bool ended;
};

static bool ends_field(struct slice rest)
{
    return rest.length == 0 || (rest.data[0] && strchr(" \t\r;,", rest.data[0]));
}

static bool take_address(struct slice *rest, struct pin_line *parsed)
{
    if (slice_take_prefix(rest, "(nil)"))
        return true;
    if (parsed->has_pc || slice_starts_with(*rest, "0x"))
        return slice_take_hex(rest, &parsed->address);
    return slice_take_decimal(rest, &parsed->address);
}

static void take_later_fields(struct slice rest, struct pin_line *parsed)
{
    struct slice id = rest;
    if (slice_take_past(&id, "TID")) {
        if (!slice_take_prefix(&id, ":"))
            slice_take_prefix(&id, "=");
        slice_take_blanks(&id);
        slice_take_decimal(&id, &parsed->thread);
    }
    uint64_t size;
    slice_take_blanks(&rest);
    if (slice_take_decimal(&rest, &size) && ends_field(rest) && size <= WIDEST_ACCESS) {
        parsed->size = size;
        parsed->has_value = slice_trim(rest).length > 0;
    }
}

static bool parse_line(struct slice rest, struct pin_line *parsed)
{
    *parsed = (struct pin_line){.thread = UNKNOWN};
    slice_take_blanks(&rest);
    parsed->has_pc = slice_take_hex(&rest, &parsed->pc);
    if (parsed->has_pc && !slice_take_prefix(&rest, ":"))
        return false;
    slice_take_blanks(&rest);
    parsed->write = slice_take_prefix(&rest, "W");
    if ((!parsed->write && !slice_take_prefix(&rest, "R")) || !ends_field(rest))
        return false;
    slice_take_blanks(&rest);
    if (!take_address(&rest, parsed) || !ends_field(rest))
        return false;
    take_later_fields(rest, parsed);
    return true;
}

static enum confidence probe(struct slice head)
{
    size_t short_lines = 0;
    while (head.length) {
        const struct slice line = slice_trim(slice_take_until(&head, '\n'));
        struct pin_line parsed;
        if (line.length == 0 || line.data[0] == '#')
            continue;
        if (!parse_line(line, &parsed))
            return head.length == 0 && short_lines > 1 ? POSSIBLE : NO_MATCH;
        if (parsed.has_pc)
            return LIKELY;
        short_lines++;
    }
    return short_lines > 1 ? POSSIBLE : NO_MATCH;
}

static track_id track_of(struct pin_reader *reader, uint64_t thread)
{
    track_id track = (track_id)map_get(&reader->track_of_thread, thread);
    if (!track) {
        const struct label name = thread == UNKNOWN ? label_printf("all threads")
                                                    : label_printf("thread %" PRIu64, thread);
        track =
            sink_track(reader->reading->sink, reader->process, TRACK_THREAD, slice_of(name.text));
        map_set(&reader->track_of_thread, thread, track);
    }
    return track;
}

/* The trace has no load addresses, so an instruction's address serves as its function's name. */
static site_id site_of(struct pin_reader *reader, uint64_t pc)
{
    struct sink *sink = reader->reading->sink;
    site_id id = (site_id)map_get(&reader->site_of_pc, pc);
    if (!id) {
        const struct label name = label_printf("0x%" PRIx64, pc);
        const struct site site = {.kind = SITE_STATEMENT,
                                  .function = sink_string(sink, slice_of(name.text))};
        id = sink_site(sink, &site, pc);
        map_set(&reader->site_of_pc, pc, id);
    }
    return id;
}

static void take_access(struct pin_reader *reader, const struct pin_line *line)
{
    struct sink *sink = reader->reading->sink;
    sink_count_records(sink, 1);
    reader->ended = false;
    reader->has_pcs = reader->has_pcs || line->has_pc;
    if (reader->prints_values && line->size && !line->has_value) {
        sink_repair(sink, &prefetch, 1);
        return;
    }
    const struct sink_access access = {
        .space = reader->space,
        .site = line->has_pc ? site_of(reader, line->pc) : 0,
        .flags = line->write ? ACCESS_WRITE : 0,
        .width = (uint32_t)line->size,
        .address = line->address,
    };
    pages_touch(&reader->pages, line->address);
    reader->moment.track = track_of(reader, line->thread);
    sink_access(sink, reader->moment, &access);
    reader->moment.time++;
}

static void take_line(struct pin_reader *reader, struct slice line, bool complete)
{
    struct pin_line parsed;
    if (slice_is(line, "#eof"))
        reader->ended = true;
    else if (slice_starts_with(line, "# Memory Access Trace Generated By Pin"))
        reader->prints_values = true;
    else if (line.length == 0 || line.data[0] == '#')
        return;
    else if (!complete) /* It may have lost digits. */
        reading_note_cut(reader->reading);
    else if (parse_line(line, &parsed))
        take_access(reader, &parsed);
    else
        input_fail(reader->reading->input, "expected `0xPC: R 0xADDRESS`, or the same with W: %.*s",
                   SLICE_ARGS(line));
}

static bool read_trace(const struct reading *reading)
{
    struct sink *sink = reading->sink;
    *sink_source(sink) =
        (struct source){.clock = CLOCK_ACCESSES, .accesses = EVIDENCE_ALL, .addresses = true};
    struct pin_reader reader = {.reading = reading, .process = sink_process(sink, slice_of(""))};
    reader.space = sink_space(sink, reader.process, SPACE_HEAP, "memory");

    bool complete;
    for (struct slice line; input_line(reading->input, &line, &complete);)
        take_line(&reader, slice_trim(line), complete);
    /* A tool that was edited to drop the PC may have dropped the last line too. */
    if (reader.has_pcs && !reader.ended)
        reading_note_cut(reading);
    if (reader.moment.track)
        sink_extend_trace(sink, reader.moment);

    pages_declare(&reader.pages, sink, reader.space, NULL, 0);
    map_free(&reader.track_of_thread);
    map_free(&reader.site_of_pc);
    return !reading->input->error->failed;
}

const struct format pinatrace_format = {
    .name = "pinatrace",
    .description = "the accesses that Pin's pinatrace tool lists",
    .probe = probe,
    .read = read_trace,
};
