/* Colours by role. Panes never convey anything by colour alone. */
#ifndef VIEWS_DRAW_PALETTE_H
#define VIEWS_DRAW_PALETTE_H

#include "store/model.h"

enum colour_role {
    COLOUR_PLAIN,
    COLOUR_FAINT,
    COLOUR_HEADING,
    COLOUR_KEY,
    COLOUR_WARNING,
    COLOUR_READ,
    COLOUR_WRITE,
    COLOUR_BOTH,
    COLOUR_NEEDED,
    COLOUR_IDLE,
    COLOUR_CONSTANT,
    COLOUR_LINEAR,
    COLOUR_STRIDED,
    COLOUR_INDIRECT,
    /* Bars. Functions take three shades in turn, and loops two, so that neighbours differ. */
    COLOUR_FUNCTION,
    COLOUR_LOOP = COLOUR_FUNCTION + 3,
    COLOUR_CONDITIONAL = COLOUR_LOOP + 2,
    COLOUR_PARALLEL,
    COLOUR_COMMUNICATION,
    COLOUR_SYNC,
    COLOUR_KERNEL,
    COLOUR_REGION,
    COLOUR_RUNTIME,
    COLOUR_SELECTED_BAR,

    /* The bars' colours for glyphs that fill part of a cell; see ink_of(). */
    COLOUR_FUNCTION_INK,
    COLOUR_LOOP_INK,
    COLOUR_CONDITIONAL_INK,
    COLOUR_PARALLEL_INK,
    COLOUR_COMMUNICATION_INK,
    COLOUR_SYNC_INK,
    COLOUR_KERNEL_INK,
    COLOUR_REGION_INK,
    COLOUR_RUNTIME_INK,

    /* Computing, under another activity in the rest of the cell. */
    COLOUR_UNDER_COMMUNICATION,
    COLOUR_UNDER_WAITING,
    COLOUR_UNDER_IO,
    COLOUR_UNDER_SAVED, /* memory that is needed, under memory that is not */
    COLOUR_COUNT
};

/* A colour_role, ORed with any of the STYLE_ attributes below. */
typedef unsigned cell_style;

enum {
    COLOUR_MASK = 0xff,
    STYLE_BOLD = 0x100,
    STYLE_REVERSE = 0x200,
    STYLE_UNDERLINE = 0x400
};

enum {
    TERMINAL_DEFAULT = -1
};

struct colours {
    int16_t foreground;
    int16_t background;
};

struct palette_entry {
    struct colours of_256;
    struct colours of_8;
    cell_style always; /* attributes on any terminal */
    cell_style without_colour;
};

const struct palette_entry *palette_entry(enum colour_role colour);

/* A bar's colour as that of text. The shades become one, which saves bytes on a slow link. */
enum colour_role ink_of(enum colour_role bar);

/* The colour of a scope's bar. */
enum colour_role colour_of_site(const struct model *model, site_id site);

#endif
