/* A check for formats of text lines, which would read a file with other line ends as one line. */
#ifndef IMPORT_FORMATS_LINE_ENDS_H
#define IMPORT_FORMATS_LINE_ENDS_H

#include "import/input/input.h"

/* Fails if the lines of an input that is still unread end in a carriage return alone. */
static inline bool line_ends_check(struct input *input)
{
    const struct slice head = slice_trim(input->unread);
    if (slice_find(head, "\n") || !slice_find(head, "\r"))
        return true;
    return input_fail(input, "its lines end in CR alone; convert them with `tr '\\r' '\\n'`");
}

#endif
