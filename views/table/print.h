/* What the reports that print themselves have in common. */
#ifndef VIEWS_TABLE_PRINT_H
#define VIEWS_TABLE_PRINT_H

#include <stdio.h>

#include "views/draw/canvas.h"

/* For scripts */

/* Each appends a figure, or `absent` if it is UNKNOWN or not finite. */
void append_figure(struct bytes *out, uint64_t figure, const char *absent);
void append_real(struct bytes *out, double figure, const char *absent);

/* Appends a JSON string, or null for an empty one. */
void append_json_or_null(struct bytes *out, const char *text);

/* Appends the lines of `text` as a JSON array of strings. */
void append_json_lines(struct bytes *out, struct slice text);

/* For people */

/* Prints a canvas without its empty last rows, and blanks it. Returns it as an area. */
struct area print_canvas(struct canvas *canvas, FILE *out);

/* Prints text that may come from a trace, in lines of at most `width` cells after the indent. */
void print_paragraphs(struct slice text, int indent, int width, FILE *out);

#endif
