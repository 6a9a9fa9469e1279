#include "views/draw/canvas.h"

#include "base/alloc.h"
#include "base/text.h"

struct area canvas_reset(struct canvas *canvas, int width, int height)
{
    const size_t count = (size_t)width * (size_t)height;
    canvas->width = width;
    canvas->height = height;
    canvas->cells = alloc_resize(canvas->cells, count, sizeof *canvas->cells);
    for (size_t at = 0; at < count; at++)
        canvas->cells[at] = (struct canvas_cell){' ', COLOUR_PLAIN};
    return (struct area){canvas, 0, 0, width, height};
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->cells);
    canvas->cells = NULL;
}

void canvas_append_text(const struct canvas *canvas, struct bytes *out)
{
    for (int y = 0; y < canvas->height; y++) {
        int end = canvas->width;
        while (end > 0 && canvas_at(canvas, end - 1, y)->character == ' ')
            end--;
        for (int x = 0; x < end; x++)
            if (canvas_at(canvas, x, y)->character)
                text_append_character(out, canvas_at(canvas, x, y)->character);
        bytes_append_byte(out, '\n');
    }
}

static int clamp(int value, int highest)
{
    return MAX(0, MIN(value, highest));
}

struct area area_rows(struct area area, int first, int count)
{
    first = clamp(first, area.height);
    area.y += first;
    area.height = clamp(count, area.height - first);
    return area;
}

struct area area_columns(struct area area, int first, int count)
{
    first = clamp(first, area.width);
    area.x += first;
    area.width = clamp(count, area.width - first);
    return area;
}

static bool holds(struct area area, int x, int y)
{
    return x >= 0 && x < area.width && y >= 0 && y < area.height;
}

bool area_holds(struct area area, int x, int y)
{
    return holds(area, x - area.x, y - area.y);
}

static void put(struct area area, int x, int y, struct canvas_cell cell, int width)
{
    if (!holds(area, x, y) || !holds(area, x + width - 1, y))
        return;
    /* Half of a wide character must not stay behind. */
    struct canvas_cell *target = canvas_at(area.canvas, area.x + x, area.y + y);
    if (target->character == 0)
        target[-1].character = ' ';
    if (area.x + x + width < area.canvas->width && target[width].character == 0)
        target[width].character = ' ';
    target[0] = cell;
    if (width == 2)
        target[1] = (struct canvas_cell){0, cell.style};
}

static int draw_slice(struct area area, int x, int y, cell_style style, struct slice rest)
{
    while (rest.length && x < area.width) {
        uint32_t character = text_take_character(&rest);
        const int width = text_make_printable(&character, area.canvas->utf8);
        if (width > 0)
            put(area, x, y, (struct canvas_cell){character, style}, width);
        x += width;
    }
    return x;
}

int draw_text(struct area area, int x, int y, cell_style style, const char *text)
{
    return draw_slice(area, x, y, style, slice_of(text));
}

int draw_glyph(struct area area, int x, int y, cell_style style, enum glyph glyph)
{
    return draw_text(area, x, y, style, glyph_text(glyph, area.canvas->utf8));
}

int draw_within(struct area area, int x, int y, int width, cell_style style, const char *text)
{
    width = MIN(width, area.width - x);
    if (width <= 0)
        return x;
    if (text_width(text, area.canvas->utf8) <= width)
        return draw_text(area, x, y, style, text);
    /* In very little room, one more letter says more than an ellipsis. */
    draw_text(area_columns(area, 0, x + width), x, y, style, text);
    if (width > 4)
        draw_glyph(area, x + width - 1, y, style, GLYPH_ELLIPSIS);
    return x + width;
}

int draw_before(struct area area, int end, int y, cell_style style, const char *text)
{
    const int start = end - text_width(text, area.canvas->utf8);
    draw_text(area, start, y, style, text);
    return start;
}

void draw_repeated(struct area area, int x, int y, int count, cell_style style, const char *text)
{
    for (int at = 0; at < count; at++)
        draw_text(area, x + at, y, style, text);
}

int draw_paragraph(struct area area, cell_style style, const char *text)
{
    int y = 0;
    for (struct slice rest = slice_of(text); rest.length; y++) {
        const struct slice line = text_take_line(&rest, area.width, area.canvas->utf8);
        draw_slice(area, 0, y, style, line);
    }
    return y;
}

void draw_restyle(struct area area, int x, int y, int count, cell_style style)
{
    for (int at = x; at < x + count; at++)
        if (holds(area, at, y))
            canvas_at(area.canvas, area.x + at, area.y + y)->style = style;
}

bool area_is_blank(struct area area, int x, int y, int count)
{
    for (int at = x; at < x + count; at++) {
        if (!holds(area, at, y))
            return false;
        const struct canvas_cell *cell = canvas_at(area.canvas, area.x + at, area.y + y);
        if (cell->character != ' ' || cell->style != COLOUR_PLAIN)
            return false;
    }
    return true;
}
