#include "import/formats/common/banner.h"

#include "base/number.h"
#include "import/input/json.h"

enum {
    MOST_LINES = 100
};

/*
 * A POSSIBLE match is not enough if the user named the format, if `rest` may be a fragment of JSON,
 * or if `above` may be the heading of a table whose rows look like folded stacks.
 */
static const struct format *format_starting(struct slice above, struct slice rest,
                                            const struct format *wanted)
{
    const struct format *format = wanted ? wanted : format_of(rest);
    const char first = json_first_byte(rest);
    const bool needs_likely = wanted || first == '{' || first == '[' || slice_find(above, ";");
    return format && format->probe(rest) >= (needs_likely ? LIKELY : POSSIBLE) ? format : NULL;
}

const struct format *banner_skip(const struct reading *reading, const struct format *wanted)
{
    struct input *input = reading->input;
    struct slice rest = input->unread;
    for (uint64_t lines = 1; lines <= MOST_LINES; lines++) {
        const struct slice line = slice_take_until(&rest, '\n');
        if (rest.length == 0 || memchr(line.data, '\0', line.length))
            return NULL;
        const struct format *format = format_starting(line, rest, wanted);
        if (!format)
            continue;
        sink_warn(reading->sink, "%s: %s above the trace skipped", input->name,
                  number_counted(lines, "line", "lines").text);
        input->unread = rest;
        input->line += lines;
        input->line_start = input_offset(input);
        return format;
    }
    return NULL;
}
