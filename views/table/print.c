#include "views/table/print.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

void append_figure(struct bytes *out, uint64_t figure, const char *absent)
{
    if (figure == UNKNOWN)
        bytes_append_string(out, absent);
    else
        bytes_printf(out, "%" PRIu64, figure);
}

void append_real(struct bytes *out, double figure, const char *absent)
{
    if (isfinite(figure))
        bytes_printf(out, "%.15g", figure);
    else
        bytes_append_string(out, absent);
}

void append_json_or_null(struct bytes *out, const char *text)
{
    if (text && *text)
        text_append_json(out, text);
    else
        bytes_append_string(out, "null");
}

void append_json_lines(struct bytes *out, struct slice text)
{
    struct bytes line = {0};
    bytes_append_byte(out, '[');
    while (text.length) {
        bytes_assign(&line, slice_take_until(&text, '\n'));
        text_append_json(out, bytes_string(&line));
        bytes_append_string(out, text.length ? ", " : "");
    }
    bytes_append_byte(out, ']');
    bytes_free(&line);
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
