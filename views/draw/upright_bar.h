/* One column of a bar chart. */
#ifndef VIEWS_DRAW_UPRIGHT_BAR_H
#define VIEWS_DRAW_UPRIGHT_BAR_H

#include "views/draw/canvas.h"

/* It stands on the area's last row, and is so many eighths of a row high. */
static inline void draw_upright_bar(struct area area, int x, cell_style style, int eighths)
{
    for (int y = area.height - 1; eighths > 0; y--, eighths -= 8)
        draw_glyph(area, x, y, style, glyph_of_eighths(eighths));
}

#endif
