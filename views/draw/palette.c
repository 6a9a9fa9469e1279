/*
 * Text colours are mid-tones, which read on both light and dark backgrounds; bars are black on
 * pastels. Reads and writes are blue and orange, which colour-blind users can distinguish.
 */
#include "views/draw/palette.h"

enum {
    BLACK,
    RED,
    GREEN,
    YELLOW,
    BLUE,
    MAGENTA,
    CYAN,
    WHITE,
    FIXED_BLACK = 16 /* of the 256, which themes do not change */
};

#define TEXT(of_256, of_8)      \
    {of_256, TERMINAL_DEFAULT}, \
    {                           \
        of_8, TERMINAL_DEFAULT  \
    }
#define BAR(of_256, of_8)  \
    {FIXED_BLACK, of_256}, \
    {                      \
        BLACK, of_8        \
    }

static const struct palette_entry palette[COLOUR_COUNT] = {
    [COLOUR_PLAIN] = {TEXT(TERMINAL_DEFAULT, TERMINAL_DEFAULT), 0, 0},
    [COLOUR_FAINT] = {TEXT(244, TERMINAL_DEFAULT), 0, 0},
    [COLOUR_HEADING] = {TEXT(TERMINAL_DEFAULT, TERMINAL_DEFAULT), STYLE_BOLD, 0},
    [COLOUR_KEY] = {TEXT(32, CYAN), STYLE_BOLD, 0},
    [COLOUR_WARNING] = {TEXT(166, RED), 0, STYLE_BOLD},
    [COLOUR_READ] = {TEXT(33, CYAN), 0, 0},
    [COLOUR_WRITE] = {TEXT(166, RED), 0, 0},
    [COLOUR_BOTH] = {TEXT(134, MAGENTA), 0, 0},
    [COLOUR_NEEDED] = {TEXT(31, CYAN), 0, 0},
    [COLOUR_IDLE] = {TEXT(172, YELLOW), 0, 0},
    [COLOUR_CONSTANT] = {TEXT(244, TERMINAL_DEFAULT), 0, 0},
    [COLOUR_LINEAR] = {TEXT(33, CYAN), 0, 0},
    [COLOUR_STRIDED] = {TEXT(172, YELLOW), 0, 0},
    [COLOUR_INDIRECT] = {TEXT(161, MAGENTA), 0, 0},
    [COLOUR_FUNCTION] = {BAR(110, CYAN), 0, STYLE_REVERSE},
    [COLOUR_FUNCTION + 1] = {BAR(117, CYAN), 0, STYLE_REVERSE},
    [COLOUR_FUNCTION + 2] = {BAR(153, CYAN), 0, STYLE_REVERSE},
    [COLOUR_LOOP] = {BAR(222, YELLOW), 0, STYLE_REVERSE},
    [COLOUR_LOOP + 1] = {BAR(215, YELLOW), 0, STYLE_REVERSE},
    [COLOUR_CONDITIONAL] = {BAR(183, MAGENTA), 0, STYLE_REVERSE},
    [COLOUR_PARALLEL] = {BAR(79, GREEN), 0, STYLE_REVERSE},
    [COLOUR_COMMUNICATION] = {BAR(175, MAGENTA), 0, STYLE_REVERSE},
    [COLOUR_SYNC] = {BAR(209, RED), 0, STYLE_REVERSE},
    [COLOUR_KERNEL] = {BAR(150, GREEN), 0, STYLE_REVERSE},
    [COLOUR_REGION] = {BAR(146, WHITE), 0, STYLE_REVERSE},
    [COLOUR_RUNTIME] = {BAR(249, WHITE), 0, STYLE_REVERSE},
    [COLOUR_SELECTED_BAR] = {TEXT(TERMINAL_DEFAULT, TERMINAL_DEFAULT), STYLE_REVERSE | STYLE_BOLD,
                             0},
    [COLOUR_FUNCTION_INK] = {TEXT(68, CYAN), 0, 0},
    [COLOUR_LOOP_INK] = {TEXT(179, YELLOW), 0, 0},
    [COLOUR_CONDITIONAL_INK] = {TEXT(140, MAGENTA), 0, 0},
    [COLOUR_PARALLEL_INK] = {TEXT(36, GREEN), 0, 0},
    [COLOUR_COMMUNICATION_INK] = {TEXT(175, MAGENTA), 0, 0},
    [COLOUR_SYNC_INK] = {TEXT(209, RED), 0, 0},
    [COLOUR_KERNEL_INK] = {TEXT(71, GREEN), 0, 0},
    [COLOUR_REGION_INK] = {TEXT(103, TERMINAL_DEFAULT), 0, 0},
    [COLOUR_RUNTIME_INK] = {TEXT(245, TERMINAL_DEFAULT), 0, 0},
    [COLOUR_UNDER_COMMUNICATION] = {{68, 175}, {CYAN, MAGENTA}, 0, 0},
    [COLOUR_UNDER_WAITING] = {{68, 209}, {CYAN, RED}, 0, 0},
    [COLOUR_UNDER_IO] = {{68, 36}, {CYAN, GREEN}, 0, 0},
    [COLOUR_UNDER_SAVED] = {{31, 94}, {CYAN, YELLOW}, 0, 0},
};

const struct palette_entry *palette_entry(enum colour_role colour)
{
    return &palette[colour];
}

enum colour_role ink_of(enum colour_role bar)
{
    if (bar < COLOUR_FUNCTION)
        return bar;
    if (bar < COLOUR_CONDITIONAL)
        return bar < COLOUR_LOOP ? COLOUR_FUNCTION_INK : COLOUR_LOOP_INK;
    return COLOUR_CONDITIONAL_INK + (bar - COLOUR_CONDITIONAL);
}

enum colour_role colour_of_site(const struct model *model, site_id id)
{
    const struct site *site = model_site(model, id);
    switch (site->kind) {
    case SITE_CONDITIONAL:
        return COLOUR_CONDITIONAL;
    case SITE_PARALLEL:
        return COLOUR_PARALLEL;
    case SITE_COMMUNICATION:
        return COLOUR_COMMUNICATION;
    case SITE_SYNC:
        return COLOUR_SYNC;
    case SITE_KERNEL:
        return COLOUR_KERNEL;
    case SITE_LOOP:
        return site->runtime ? COLOUR_RUNTIME
                             : COLOUR_LOOP + id % (COLOUR_CONDITIONAL - COLOUR_LOOP);
    case SITE_FUNCTION:
        return site->runtime ? COLOUR_RUNTIME
                             : COLOUR_FUNCTION + site->name % (COLOUR_LOOP - COLOUR_FUNCTION);
    default:
        return site->collector_total ? COLOUR_RUNTIME : COLOUR_REGION;
    }
}
