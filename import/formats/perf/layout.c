/* Recognises the text of `perf script`, and finds which fields it has. */
#include "import/formats/perf/script.h"

#include <ctype.h>

enum {
    /* perf's own warnings may come before the first sample, but not pages of other text. */
    MOST_LINES_BEFORE_SAMPLE = 200,
    SHORTEST_ADDRESS = 4
};

bool perf_is_indented(struct slice line)
{
    return slice_starts_with(line, " ") || slice_starts_with(line, "\t");
}

static bool is_module_name(struct slice module)
{
    return slice_starts_with(module, "/") || slice_starts_with(module, "[");
}

bool perf_is_comment(struct slice line)
{
    struct perf_heading heading;
    return (slice_starts_with(line, "# ") || slice_is(line, "#")) &&
           !(perf_parse_heading(line, ANCHOR_TIME, &heading) && heading.tid.length);
}

/* The comms "dd" and "42" are hexadecimal too, but an id follows them, and not a symbol. */
bool perf_is_bare_frame(struct slice line)
{
    struct perf_frame frame;
    if (!perf_parse_frame(line, &frame) || slice_ends_with(slice_trim(line), ":"))
        return false;
    if (frame.symbol.length && isdigit((unsigned char)frame.symbol.data[0]))
        return false;
    return frame.module.length || perf_take_word(&line).text.length >= SHORTEST_ADDRESS;
}

static bool looks_like_chain_frame(struct slice line)
{
    struct perf_frame frame;
    if (!(perf_is_indented(line) || perf_is_bare_frame(line)) || !perf_parse_frame(line, &frame))
        return false;
    return is_module_name(frame.module) ||
           (line.data[0] == '\t' && perf_is_column(perf_take_word(&line)));
}

static bool looks_like_sample(struct slice line, struct slice next, enum perf_anchor anchor)
{
    struct perf_heading heading;
    if (slice_starts_with(line, "\t") || !perf_parse_heading(line, anchor, &heading))
        return false;
    /* An indented line before a frame may be a frame itself, unless only the frame has a tab. */
    const bool stands_out = !perf_is_indented(line) || slice_starts_with(next, "\t");
    if (heading.record.length || (stands_out && looks_like_chain_frame(next)))
        return true;
    const struct perf_tail tail = perf_parse_tail(heading.tail);
    if (anchor == ANCHOR_TIME)
        return tail.has_frame || (heading.tid.length && heading.event.length);
    return tail.has_frame && (is_module_name(tail.frame.module) ||
                              (anchor == ANCHOR_EVENT && tail.frame.symbol.length));
}

static bool has_sample(struct slice head, enum perf_anchor anchor)
{
    struct slice next = slice_take_until(&head, '\n');
    for (size_t lines = 0; lines < MOST_LINES_BEFORE_SAMPLE && (next.length || head.length);) {
        const struct slice line = next;
        next = slice_take_until(&head, '\n');
        if (perf_is_comment(line))
            continue;
        if (looks_like_sample(line, next, anchor))
            return true;
        lines++;
    }
    return false;
}

/* On a large machine, the header alone can fill the head. perf prints times by default. */
enum perf_anchor perf_find_anchor(struct slice head)
{
    if (has_sample(head, ANCHOR_TIME))
        return ANCHOR_TIME;
    if (has_sample(head, ANCHOR_EVENT))
        return ANCHOR_EVENT;
    return has_sample(head, ANCHOR_NONE) ? ANCHOR_NONE : ANCHOR_TIME;
}

enum confidence perf_probe(struct slice head)
{
    const enum perf_anchor anchor = perf_find_anchor(head);
    if (has_sample(head, anchor))
        return anchor == ANCHOR_NONE ? POSSIBLE : LIKELY;
    const bool has_header =
        slice_starts_with(head, "# ========") && slice_find(head, "# captured on");
    return has_header ? POSSIBLE : NO_MATCH;
}
