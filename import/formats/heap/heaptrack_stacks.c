/* The lines of a heaptrack file that define code and stacks. */
#include "import/formats/heap/heaptrack.h"

enum {
    FORMAT_WITH_LENGTHS = 3,
    PROGRAM_STRING = 1 /* the first string is the program's path */
};

static struct slice without_trailing_blanks(struct slice text)
{
    while (slice_ends_with(text, " ") || slice_ends_with(text, "\t"))
        text.length--;
    return text;
}

/* Takes a text. One that has no length before it runs to a space, or else to the end. */
static bool take_text(const struct heaptrack_reader *reader, struct slice *rest, bool to_space,
                      struct slice *text)
{
    uint64_t length = UNKNOWN;
    if ((reader->format >= FORMAT_WITH_LENGTHS && !take_number(rest, &length)) ||
        (length && !slice_take_prefix(rest, " ")))
        return false;
    if (reader->format < FORMAT_WITH_LENGTHS) {
        const char *space = to_space ? memchr(rest->data, ' ', rest->length) : NULL;
        length = space ? (size_t)(space - rest->data) : without_trailing_blanks(*rest).length;
    }
    if (length > rest->length)
        return false;
    *text = (struct slice){rest->data, length};
    *rest = slice_after(*rest, length);
    return true;
}

bool heaptrack_take_string(struct heaptrack_reader *reader, struct slice rest)
{
    struct slice text;
    if (!take_text(reader, &rest, false, &text) || slice_trim(rest).length)
        return false;
    vec_push(&reader->strings, sink_string(reader->sink, text));
    return true;
}

static bool take_string_index(struct heaptrack_reader *reader, struct slice *rest,
                              struct slice *text)
{
    uint64_t index;
    if (!take_number(rest, &index) ||
        !check_defined(reader, "string", index, reader->strings.count))
        return false;
    *text = slice_of(sink_text(reader->sink, reader->strings.items[index]));
    return true;
}

static void add_address(struct heaptrack_reader *reader, size_t first_call)
{
    vec_push(&reader->addresses,
             (struct code_address){first_call, reader->calls.count - first_call});
}

bool heaptrack_take_code_address(struct heaptrack_reader *reader, struct slice rest)
{
    rest = without_trailing_blanks(rest);
    struct call_frame frame = {.function = slice_of(""), .file = slice_of("")};
    if (!take_number(&rest, &frame.address) || !take_string_index(reader, &rest, &frame.module))
        return false;
    reader->frames.count = 0;
    do {
        if (rest.length && !take_string_index(reader, &rest, &frame.function))
            return false;
        if (rest.length &&
            (!take_string_index(reader, &rest, &frame.file) || !take_number(&rest, &frame.line)))
            return false;
        vec_push(&reader->frames, frame);
    } while (rest.length);

    const size_t first_call = reader->calls.count;
    site_id place = 0;
    for (size_t at = reader->frames.count; at-- > 0;) {
        const struct call call = call_of_frame(reader->sink, &reader->frames.items[at]);
        place = call.in_runtime ? place : call.statement;
        vec_push(&reader->calls, call);
    }
    if (place && reader->strings.count > PROGRAM_STRING &&
        slice_is(frame.module, sink_text(reader->sink, reader->strings.items[PROGRAM_STRING])))
        traced_code_name(reader->code, frame.address, place, &reader->calls.items[first_call],
                         reader->frames.count);
    add_address(reader, first_call);
    return true;
}

bool heaptrack_take_program(struct heaptrack_reader *reader, struct slice rest)
{
    struct slice path;
    reader->is_raw = true;
    if (!take_text(reader, &rest, false, &path))
        return false;
    bytes_assign(&reader->program, path);
    return true;
}

bool heaptrack_take_module(struct heaptrack_reader *reader, struct slice rest)
{
    struct loaded_module module = {0};
    rest = without_trailing_blanks(rest);
    reader->is_raw = true;
    if (!take_text(reader, &rest, true, &module.path))
        return false;
    if (slice_is(module.path, "-")) {
        traced_code_unload_all(reader->code);
        map_free(&reader->index_of_address);
        return true;
    }
    module.is_program = slice_is(module.path, "x");
    if (module.is_program && reader->program.length)
        module.path = bytes_slice(&reader->program);
    if (!take_number(&rest, &module.bias))
        return false;
    reader->segments.count = 0;
    for (struct loaded_segment segment; rest.length; vec_push(&reader->segments, segment))
        if (!take_number(&rest, &segment.address) || !take_number(&rest, &segment.size))
            return false;
    module.segments = reader->segments.items;
    module.segment_count = reader->segments.count;
    traced_code_load(reader->code, &module);
    return true;
}

static uint64_t index_of_raw_address(struct heaptrack_reader *reader, uint64_t address)
{
    if (!map_get(&reader->index_of_address, address)) {
        const size_t first_call = reader->calls.count;
        traced_code_describe(reader->code, address, &reader->calls);
        map_set(&reader->index_of_address, address, reader->addresses.count);
        add_address(reader, first_call);
    }
    return map_get(&reader->index_of_address, address);
}

bool heaptrack_take_stack(struct heaptrack_reader *reader, struct slice rest)
{
    uint64_t field[2];
    if (!take_numbers(rest, field, 2))
        return false;
    const uint64_t index = reader->is_raw ? index_of_raw_address(reader, field[0]) : field[0];
    if (!check_defined(reader, "code address", index, reader->addresses.count) ||
        !check_defined(reader, "stack", field[1], reader->stacks.count))
        return false;
    const struct code_address *address = &reader->addresses.items[index];
    struct call_stack stack = reader->stacks.items[field[1]];
    for (size_t at = 0; at < address->call_count; at++)
        stack =
            call_stack_push(reader->sink, stack, &reader->calls.items[address->first_call + at]);
    vec_push(&reader->stacks, stack);
    return true;
}
