/*
 * A grid of characters and styles that panes draw on. All text is made printable as it is drawn,
 * so nothing from a trace can reach a terminal as a control code. Drawing clips to its area.
 */
#ifndef VIEWS_DRAW_CANVAS_H
#define VIEWS_DRAW_CANVAS_H

#include "base/bytes.h"
#include "views/draw/glyphs.h"
#include "views/draw/palette.h"

struct canvas_cell {
    uint32_t character; /* 0 in the cell that a wide character spills into */
    cell_style style;
};

/* Set `utf8`, leave the rest zeroed, and call canvas_reset(). */
struct canvas {
    bool utf8;
    int width;
    int height;
    struct canvas_cell *cells;
};

/* A rectangle of a canvas, with its own origin. It may be empty. */
struct area {
    struct canvas *canvas;
    int x;
    int y;
    int width;
    int height;
};

/* Sets the size, blanks every cell, and returns the whole as an area. */
struct area canvas_reset(struct canvas *canvas, int width, int height);
void canvas_free(struct canvas *canvas);

static inline struct canvas_cell *canvas_at(const struct canvas *canvas, int x, int y)
{
    return &canvas->cells[y * canvas->width + x];
}

/* Appends the characters, a line for each row, without trailing blanks. */
void canvas_append_text(const struct canvas *canvas, struct bytes *out);

/* Parts of an area, cut to fit within it. */
struct area area_rows(struct area area, int first, int count);
struct area area_columns(struct area area, int first, int count);

/* Whether a place on the canvas lies in the area. */
bool area_holds(struct area area, int x, int y);

/* Each returns the column after what it drew. */
int draw_text(struct area area, int x, int y, cell_style style, const char *text);
int draw_glyph(struct area area, int x, int y, cell_style style, enum glyph glyph);

/* The same in at most `width` cells, ending in an ellipsis where the text is longer. */
int draw_within(struct area area, int x, int y, int width, cell_style style, const char *text);

/* Draws text that ends just before column `end`, and returns where it starts. */
int draw_before(struct area area, int end, int y, cell_style style, const char *text);

/* Draws a one-cell text `count` times. */
void draw_repeated(struct area area, int x, int y, int count, cell_style style, const char *text);

/* Draws text that breaks at spaces, and returns the number of rows that it needs. */
int draw_paragraph(struct area area, cell_style style, const char *text);

/* Whether `count` cells lie in the area, and nothing is drawn on them. */
bool area_is_blank(struct area area, int x, int y, int count);

/* Gives `count` cells another style, and keeps their characters. */
void draw_restyle(struct area area, int x, int y, int count, cell_style style);

#endif
