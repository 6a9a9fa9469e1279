/*
 * heaptrack's data files: a letter and hexadecimal numbers on each line. A raw file has the
 * addresses of blocks and no names. An interpreted one has names, but knows a block only by its
 * size and stack.
 */
#include "import/formats/heap/heaptrack.h"

enum {
    NEWEST_FORMAT = 3,
    /* From release 1.3 on, a code address is its call's last byte, and not the one after it. */
    RELEASE_WITH_CALL_ADDRESSES = 0x10300,
    /* Since 1.4, nothing follows the time and RSS that are written on exit. */
    RELEASE_WITH_CLOSING_LINES = 0x10400,
    LONGEST_COMMAND = 8192 /* heaptrack keeps 4,096 bytes, and the header follows */
};

static enum confidence probe(struct slice head)
{
    head = slice_trim(head);
    struct slice line = slice_take_until(&head, '\n');
    uint64_t version[2];
    if (!slice_take_prefix(&line, "v") ||
        (!take_numbers(line, version, 2) && !take_numbers(line, version, 1)))
        return NO_MATCH;
    return slice_find(head, "\nI ") ? CERTAIN : LIKELY;
}

static bool take_version(struct heaptrack_reader *reader, struct slice rest)
{
    uint64_t version[2] = {0, 1};
    if (reader->code)
        return input_fail(reader->input, "a second trace starts here; give each as its own file");
    if (!take_numbers(rest, version, 1) && !take_numbers(rest, version, 2))
        return false;
    reader->release = version[0];
    reader->format = version[1];
    reader->code =
        traced_code_create(reader->reading, reader->release >= RELEASE_WITH_CALL_ADDRESSES);
    return (reader->format >= 1 && reader->format <= NEWEST_FORMAT) ||
           input_fail(reader->input,
                      "this is version %" PRIu64 " of heaptrack's format; catscope reads 1 to %d",
                      reader->format, NEWEST_FORMAT);
}

static bool take_class(struct heaptrack_reader *reader, struct slice rest)
{
    uint64_t field[2];
    if (!take_numbers(rest, field, 2) ||
        !check_defined(reader, "stack", field[1], reader->stacks.count))
        return false;
    vec_push(&reader->classes, (struct block_class){field[0], field[1]});
    return true;
}

static void allocate(struct heaptrack_reader *reader, struct block_class class, uint64_t key)
{
    const struct call_stack *stack = &reader->stacks.items[class.stack];
    struct sink_block block = call_stack_block(stack, reader->space);
    block.flags |= reader->is_raw ? 0 : BLOCK_SHARED_KEY;
    block.address = key;
    block.size = class.size;
    reader->now.time++;
    sink_allocate(reader->sink,
                  (struct moment){reader->now.track, stack->context, reader->now.time}, &block);
}

/* "+ SIZE STACK POINTER" in a raw file, and "+ CLASS" otherwise. */
static bool take_allocation(struct heaptrack_reader *reader, struct slice rest)
{
    uint64_t field[3];
    if (!take_numbers(rest, field, reader->is_raw ? 3 : 1))
        return false;
    if (reader->is_raw && check_defined(reader, "stack", field[1], reader->stacks.count))
        allocate(reader, (struct block_class){field[0], field[1]}, field[2]);
    if (!reader->is_raw && check_defined(reader, "allocation", field[0], reader->classes.count))
        allocate(reader, reader->classes.items[field[0]], field[0]);
    return true;
}

static bool take_free(struct heaptrack_reader *reader, struct slice rest)
{
    struct sink_block block = {.space = reader->space,
                               .flags = reader->is_raw ? 0 : BLOCK_SHARED_KEY};
    if (!take_numbers(rest, &block.address, 1) ||
        (!reader->is_raw &&
         !check_defined(reader, "allocation", block.address, reader->classes.count)))
        return false;
    reader->now.time++;
    sink_free(reader->sink, reader->now, &block);
    return true;
}

static bool take_rss(struct heaptrack_reader *reader, struct slice rest)
{
    uint64_t pages;
    if (!take_numbers(rest, &pages, 1))
        return false;
    if (reader->page_size) {
        const track_id track =
            sink_track(reader->sink, reader->process, TRACK_COUNTER, slice_of("resident bytes"));
        sink_counter(reader->sink, (struct moment){.track = track, .time = reader->now.time},
                     (double)pages * (double)reader->page_size);
    }
    return true;
}

static bool is_system_line(struct slice line)
{
    uint64_t field[2];
    return slice_take_prefix(&line, "I") && take_numbers(line, field, 2);
}

/* An argument may hold newlines, so the command runs on until the line that always follows it. */
static bool take_command(struct heaptrack_reader *reader, struct slice rest)
{
    bytes_assign(&reader->command, slice_trim(rest));
    struct slice ahead = reader->input->unread;
    ahead.length = MIN(ahead.length, (size_t)LONGEST_COMMAND);
    while (ahead.length && !reader->in_command)
        reader->in_command = is_system_line(slice_take_until(&ahead, '\n'));
    return true;
}

static bool take_record(struct heaptrack_reader *reader, char kind, struct slice rest)
{
    switch (kind) {
    case '+':
        return take_allocation(reader, rest);
    case '-':
        return take_free(reader, rest);
    case 'a':
        return take_class(reader, rest);
    case 't':
        return heaptrack_take_stack(reader, rest);
    case 'i':
        return heaptrack_take_code_address(reader, rest);
    case 's':
        return heaptrack_take_string(reader, rest);
    case 'm':
        return heaptrack_take_module(reader, rest);
    case 'x':
        return heaptrack_take_program(reader, rest);
    case 'R':
        return take_rss(reader, rest);
    case 'v':
        return take_version(reader, rest);
    case 'X':
        return take_command(reader, rest);
    case 'I':
        reader->in_command = false;
        return take_number(&rest, &reader->page_size);
    case 'A':
        sink_warn(reader->sink,
                  "%s: heaptrack was attached to a running process, so blocks from "
                  "before that are not counted",
                  reader->input->name);
        return true;
    case 'c': /* Ticks of 10 ms are too coarse to order events by. */
    case 'S': /* Suppressed leaks are live memory all the same. */
        return true;
    default:
        sink_repair(reader->sink, &unknown_event_repair, 1);
        return true;
    }
}

static void take_line(struct heaptrack_reader *reader, struct slice line)
{
    if (reader->in_command && !is_system_line(line)) {
        bytes_append_byte(&reader->command, ' ');
        bytes_append(&reader->command, line);
        return;
    }
    if (line.length == 0 || line.data[0] == '#' || slice_trim(line).length == 0) {
        reader->has_trailer = reader->has_trailer || slice_starts_with(line, "# strings:");
        return;
    }
    const char kind = line.data[0];
    if (!reader->code && kind != 'v')
        input_fail(reader->input, "heaptrack's files start with a line such as \"v 10400 3\"");
    else if ((line.length > 1 && line.data[1] != ' ') ||
             !take_record(reader, kind, slice_after(line, 1)))
        input_fail(reader->input, "this is no line that heaptrack writes: %.*s", SLICE_ARGS(line));
    reader->last_kind = kind;
}

static void free_reader(struct heaptrack_reader *reader)
{
    traced_code_close(reader->code);
    bytes_free(&reader->program);
    bytes_free(&reader->command);
    vec_free(&reader->strings);
    vec_free(&reader->calls);
    vec_free(&reader->addresses);
    map_free(&reader->index_of_address);
    vec_free(&reader->stacks);
    vec_free(&reader->classes);
    vec_free(&reader->frames);
    vec_free(&reader->segments);
}

/* heaptrack_interpret writes its trailer even if the program was killed and events are lost. */
static bool has_ended(const struct heaptrack_reader *reader)
{
    const bool closed = reader->last_kind == 'R' || reader->last_kind == 'c';
    return (closed || reader->release < RELEASE_WITH_CLOSING_LINES) &&
           (reader->is_raw || reader->has_trailer);
}

static bool read_trace(const struct reading *reading)
{
    struct sink *sink = reading->sink;
    *sink_source(sink) = (struct source){.clock = CLOCK_EVENTS, .allocations = EVIDENCE_ALL};
    const process_id process = sink_process(sink, slice_of(""));
    sink_declare_plain_blocks(sink, process);
    struct heaptrack_reader reader = {
        .reading = reading,
        .input = reading->input,
        .sink = sink,
        .process = process,
        .now.track = sink_track(sink, process, TRACK_THREAD, slice_of("all threads")),
        .space = sink_space(sink, process, SPACE_HEAP, "heap"),
    };
    /* These count from 1, and 0 stands for none. */
    vec_extend(&reader.strings, 1);
    vec_extend(&reader.addresses, 1);
    vec_extend(&reader.stacks, 1);

    /* A line without its newline may have lost digits, so it is left out. */
    bool complete = true;
    for (struct slice line; input_line(reading->input, &line, &complete) && complete;)
        take_line(&reader, line);
    if (!has_ended(&reader) || (!complete && !reader.has_trailer))
        reading_note_cut(reading);

    sink_source(sink)->lifetimes_assumed = !reader.is_raw;
    sink_set_command(sink, bytes_slice(&reader.command));
    sink_count_records(sink, (uint64_t)reader.now.time);
    free_reader(&reader);
    return !reading->input->error->failed;
}

const struct format heaptrack_format = {
    .name = "heaptrack",
    .description = "heaptrack data, interpreted or raw",
    .probe = probe,
    .read = read_trace,
};
