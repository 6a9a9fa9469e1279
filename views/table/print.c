#include "views/table/print.h"

#include <inttypes.h>

#include "base/text.h"

void append_csv_count(struct bytes *out, uint64_t count)
{
    bytes_printf(out, count == UNKNOWN ? "," : ",%" PRIu64, count);
}

struct area print_canvas(struct canvas *canvas, FILE *out)
{
    struct bytes text = {0};
    canvas_append_text(canvas, &text);
    while (slice_ends_with(bytes_slice(&text), "\n\n"))
        text.length--;
    fputs(bytes_string(&text), out);
    bytes_free(&text);
    return canvas_reset(canvas, canvas->width, canvas->height);
}

void print_paragraphs(struct slice text, int indent, int width, FILE *out)
{
    const bool utf8 = text_locale_is_utf8();
    struct bytes line = {0};
    struct bytes safe = {0};
    while (text.length) {
        bytes_assign(&line, text_take_line(&text, width, utf8));
        while (line.length && line.data[line.length - 1] == ' ')
            line.length--;
        safe.length = 0;
        text_append_safe(&safe, bytes_string(&line), utf8);
        fprintf(out, "%*s%s\n", indent, "", bytes_string(&safe));
    }
    bytes_free(&line);
    bytes_free(&safe);
}
