/* A screen of the explorer as a picture, in the colours of a light 256-colour terminal. */
#include "base/number.h"
#include "base/text.h"
#include "views/export/export.h"

enum {
    CELL_WIDTH = 9,
    CELL_HEIGHT = 18,
    FONT_SIZE = 15, /* monospace letters are 0.6 of this wide */
    BASELINE = 14,
    BACKGROUND = 0xffffff,
    PLAIN_TEXT = 0x1c1c1c
};

/* xterm's palette past its first 16 colours: a cube of six levels a side, then greys. */
static unsigned rgb_of(int colour, unsigned by_default)
{
    enum {
        CUBE = 16,
        GREYS = 232
    };
    static const unsigned levels[] = {0x00, 0x5f, 0x87, 0xaf, 0xd7, 0xff};
    if (colour < CUBE)
        return by_default;
    if (colour >= GREYS)
        return (unsigned)(8 + 10 * (colour - GREYS)) * 0x010101U;
    colour -= CUBE;
    return levels[colour / 36] << 16 | levels[colour / 6 % 6] << 8 | levels[colour % 6];
}

struct paint {
    unsigned text;
    unsigned background;
    cell_style style;
};

static struct paint paint_of(cell_style style)
{
    const struct palette_entry *look = palette_entry(style & COLOUR_MASK);
    const unsigned text = rgb_of(look->of_256.foreground, PLAIN_TEXT);
    const unsigned background = rgb_of(look->of_256.background, BACKGROUND);
    style |= look->always;
    return style & STYLE_REVERSE ? (struct paint){background, text, style}
                                 : (struct paint){text, background, style};
}

/* A canvas holds only printable characters, all of which XML allows. */
static void append_escaped(struct bytes *out, uint32_t character)
{
    if (character == '<')
        bytes_append_string(out, "&lt;");
    else if (character == '>')
        bytes_append_string(out, "&gt;");
    else if (character == '&')
        bytes_append_string(out, "&amp;");
    else if (character)
        text_append_character(out, character);
}

/* Cells of one row that share a style. */
struct cell_span {
    int y;
    int start;
    int end;
};

static void append_text(const struct canvas *canvas, struct cell_span span, struct paint paint,
                        struct bytes *out)
{
    const struct canvas_cell *row = canvas_at(canvas, 0, span.y);
    while (span.start < span.end && row[span.start].character == ' ')
        span.start++;
    while (span.start < span.end && row[span.end - 1].character == ' ')
        span.end--;
    if (span.start == span.end)
        return;
    /* The stated length keeps the columns in line, whichever font the reader has. */
    bytes_printf(out,
                 "<text x=\"%d\" y=\"%d\" textLength=\"%d\" lengthAdjust=\"spacingAndGlyphs\" "
                 "fill=\"#%06x\"%s%s xml:space=\"preserve\">",
                 span.start * CELL_WIDTH, span.y * CELL_HEIGHT + BASELINE,
                 (span.end - span.start) * CELL_WIDTH, paint.text,
                 paint.style & STYLE_BOLD ? " font-weight=\"bold\"" : "",
                 paint.style & STYLE_UNDERLINE ? " text-decoration=\"underline\"" : "");
    for (int x = span.start; x < span.end; x++)
        append_escaped(out, row[x].character);
    bytes_append_string(out, "</text>\n");
}

static void append_row(const struct canvas *canvas, int y, struct bytes *out)
{
    const struct canvas_cell *row = canvas_at(canvas, 0, y);
    for (struct cell_span span = {.y = y}; span.start < canvas->width; span.start = span.end) {
        while (span.end < canvas->width && row[span.end].style == row[span.start].style)
            span.end++;
        const struct paint paint = paint_of(row[span.start].style);
        if (paint.background != BACKGROUND)
            bytes_printf(out,
                         "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06x\"/>\n",
                         span.start * CELL_WIDTH, y * CELL_HEIGHT,
                         (span.end - span.start) * CELL_WIDTH, CELL_HEIGHT, paint.background);
        append_text(canvas, span, paint, out);
    }
}

static void write_picture(struct export_job *job)
{
    const int width = job->screen->width * CELL_WIDTH;
    const int height = job->screen->height * CELL_HEIGHT;
    bytes_printf(&job->text,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                 "viewBox=\"0 0 %d %d\" font-family=\"DejaVu Sans Mono, Menlo, monospace\" "
                 "font-size=\"%d\">\n"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/>\n",
                 width, height, width, height, FONT_SIZE, (unsigned)BACKGROUND);
    for (int y = 0; y < job->screen->height && export_keep_going(job); y++)
        append_row(job->screen, y, &job->text);
    bytes_append_string(&job->text, "</svg>\n");
}

const struct export_format svg_export = {
    .name = "svg",
    .description = "a picture of the timeline, or of the screen that --keys leads to",
    .accepts = EXPORT_ACCEPTS_SCREEN,
    .write = write_picture,
};
