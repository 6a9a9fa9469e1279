/* Every symbol that a pane draws, in UTF-8 and in ASCII. Each takes one cell. */
#ifndef VIEWS_DRAW_GLYPHS_H
#define VIEWS_DRAW_GLYPHS_H

#include <stdbool.h>

enum glyph {
    GLYPH_DOT,   /* between the parts of a line */
    GLYPH_INTO,  /* between the scopes of a stack */
    GLYPH_TIMES, /* before a count */
    GLYPH_ELLIPSIS,
    GLYPH_RULE,
    GLYPH_LINE, /* vertical */
    GLYPH_TICK,
    GLYPH_SCALE,
    GLYPH_RANGE,
    GLYPH_CURSOR,
    GLYPH_EXPANDED,
    GLYPH_COLLAPSED,
    GLYPH_MORE_ABOVE,
    GLYPH_MORE_BELOW,
    GLYPH_MORE_LEFT,
    GLYPH_MORE_RIGHT,
    GLYPH_ARROW_UP,
    GLYPH_MARKER,
    GLYPH_IDLE,
    GLYPH_CARRIED,
    GLYPH_BAND,   /* goes on from a letter */
    GLYPH_SPREAD, /* the same, for what happened at some time in it */
    GLYPH_EDGE,   /* where a label's scope starts */
    GLYPH_ARROW,  /* at the end of a rule */
    GLYPH_ARROW_BACK,
    GLYPH_PIN,
    GLYPH_LAST_CELL, /* of a solid bar, with a gap to the next */
    GLYPH_SHADE_1,   /* to GLYPH_SHADE_4, ever darker */
    GLYPH_SHADE_2,
    GLYPH_SHADE_3,
    GLYPH_SHADE_4,
    GLYPH_EIGHTH_1, /* to GLYPH_EIGHTH_8, ever higher */
    GLYPH_EIGHTH_8 = GLYPH_EIGHTH_1 + 7,
    GLYPH_COUNT
};

const char *glyph_text(enum glyph glyph, bool utf8);

enum junction_side {
    SIDE_UP = 1,
    SIDE_DOWN = 2,
    SIDE_LEFT = 4,
    SIDE_RIGHT = 8
};

/* The cell in which lines from these sides meet. */
const char *glyph_junction(unsigned sides, bool utf8);

/* Four dots, a bit each, in reading order. Braille would be finer, but common fonts lack it. */
const char *glyph_quadrants(unsigned quadrants, bool utf8);

/* A cell that is filled from below; `eighths` is taken to be at least 1 and at most all. */
static inline enum glyph glyph_of_eighths(int eighths)
{
    if (eighths > GLYPH_EIGHTH_8 - GLYPH_EIGHTH_1)
        return GLYPH_EIGHTH_8;
    return eighths > 1 ? GLYPH_EIGHTH_1 + (unsigned)eighths - 1 : GLYPH_EIGHTH_1;
}

#endif
