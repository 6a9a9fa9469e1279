/* A bar whose parts share its width, and the key to their marks. */
#ifndef VIEWS_DRAW_STACKED_BAR_H
#define VIEWS_DRAW_STACKED_BAR_H

#include "views/draw/canvas.h"

struct bar_look {
    const char *mark; /* of one cell */
    cell_style style;
    const char *name;
};

void draw_stacked_bar(struct area line, const uint64_t *parts, const struct bar_look *looks,
                      size_t count);

/* Names the parts that would show in a bar of this width. */
void draw_bar_key(struct area line, const uint64_t *parts, const struct bar_look *looks,
                  size_t count);

#endif
