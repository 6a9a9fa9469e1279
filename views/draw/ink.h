/* What a cell means, from which its colours follow. Colour is never the only thing that tells. */
#ifndef VIEWS_DRAW_INK_H
#define VIEWS_DRAW_INK_H

#include "store/model.h"

enum ink {
    INK_PLAIN,
    INK_FAINT,
    INK_HEADING,
    INK_KEY,
    INK_WARNING,
    INK_READ,
    INK_WRITE,
    INK_BOTH,
    INK_NEEDED,
    INK_IDLE,
    INK_CONSTANT,
    INK_LINEAR,
    INK_STRIDED,
    INK_INDIRECT,
    /* Bars. Functions take three shades in turn, and loops two, so that neighbours differ. */
    INK_FUNCTION,
    INK_LOOP = INK_FUNCTION + 3,
    INK_CONDITIONAL = INK_LOOP + 2,
    INK_PARALLEL,
    INK_COMMUNICATION,
    INK_SYNC,
    INK_KERNEL,
    INK_REGION,
    INK_RUNTIME,
    INK_SELECTED_BAR,
    INK_COUNT
};

/* An ink, with any of these added. */
typedef unsigned cell_style;

enum {
    INK_MASK = 0xff,
    STYLE_BOLD = 0x100,
    STYLE_REVERSE = 0x200,
    STYLE_UNDERLINE = 0x400
};

enum {
    COLOUR_DEFAULT = -1
};

struct colours {
    int16_t foreground;
    int16_t background;
};

struct ink_look {
    struct colours of_256;
    struct colours of_8;
    cell_style always; /* added whatever the terminal */
    cell_style without_colour;
};

const struct ink_look *ink_look(enum ink ink);

/* The ink of a scope's bar. */
enum ink ink_of_site(const struct model *model, site_id site);

#endif
