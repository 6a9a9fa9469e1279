/* Helpers for the reports that have a custom printer. */
#ifndef VIEWS_TABLE_PRINT_H
#define VIEWS_TABLE_PRINT_H

#include <stdio.h>

#include "views/draw/canvas.h"

/* Appends a comma and a CSV field, which is empty for UNKNOWN. */
void append_csv_count(struct bytes *out, uint64_t count);

/* Prints a canvas without its empty last rows, and blanks it. Returns it as an area. */
struct area print_canvas(struct canvas *canvas, FILE *out);

/* Prints text that may come from a trace, in lines of at most `width` cells after the indent. */
void print_paragraphs(struct slice text, int indent, int width, FILE *out);

#endif
