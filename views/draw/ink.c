/*
 * Text colours are mid-tones, which read on both light and dark backgrounds; bars are black on
 * pastels. Reads and writes are blue and orange, which all kinds of colour vision tell apart.
 */
#include "views/draw/ink.h"

enum {
    BLACK,
    RED,
    GREEN,
    YELLOW,
    BLUE,
    MAGENTA,
    CYAN,
    WHITE,
    INK_BLACK = 16 /* of the 256, which themes do not change */
};

#define TEXT(of_256, of_8)    \
    {of_256, COLOUR_DEFAULT}, \
    {                         \
        of_8, COLOUR_DEFAULT  \
    }
#define BAR(of_256, of_8) \
    {INK_BLACK, of_256},  \
    {                     \
        BLACK, of_8       \
    }

static const struct ink_look looks[INK_COUNT] = {
    [INK_PLAIN] = {TEXT(COLOUR_DEFAULT, COLOUR_DEFAULT), 0, 0},
    [INK_FAINT] = {TEXT(244, COLOUR_DEFAULT), 0, 0},
    [INK_HEADING] = {TEXT(COLOUR_DEFAULT, COLOUR_DEFAULT), STYLE_BOLD, 0},
    [INK_KEY] = {TEXT(32, CYAN), STYLE_BOLD, 0},
    [INK_WARNING] = {TEXT(166, RED), 0, STYLE_BOLD},
    [INK_READ] = {TEXT(33, CYAN), 0, 0},
    [INK_WRITE] = {TEXT(166, RED), 0, 0},
    [INK_BOTH] = {TEXT(134, MAGENTA), 0, 0},
    [INK_NEEDED] = {TEXT(31, CYAN), 0, 0},
    [INK_IDLE] = {TEXT(172, YELLOW), 0, 0},
    [INK_CONSTANT] = {TEXT(244, COLOUR_DEFAULT), 0, 0},
    [INK_LINEAR] = {TEXT(33, CYAN), 0, 0},
    [INK_STRIDED] = {TEXT(172, YELLOW), 0, 0},
    [INK_INDIRECT] = {TEXT(161, MAGENTA), 0, 0},
    [INK_FUNCTION] = {BAR(110, CYAN), 0, 0},
    [INK_FUNCTION + 1] = {BAR(117, CYAN), 0, 0},
    [INK_FUNCTION + 2] = {BAR(153, CYAN), 0, 0},
    [INK_LOOP] = {BAR(222, YELLOW), 0, 0},
    [INK_LOOP + 1] = {BAR(215, YELLOW), 0, 0},
    [INK_CONDITIONAL] = {BAR(183, MAGENTA), 0, 0},
    [INK_PARALLEL] = {BAR(79, GREEN), 0, 0},
    [INK_COMMUNICATION] = {BAR(175, MAGENTA), 0, 0},
    [INK_SYNC] = {BAR(209, RED), 0, 0},
    [INK_KERNEL] = {BAR(150, GREEN), 0, 0},
    [INK_REGION] = {BAR(146, WHITE), 0, 0},
    [INK_RUNTIME] = {BAR(249, WHITE), 0, 0},
    [INK_SELECTED_BAR] = {TEXT(COLOUR_DEFAULT, COLOUR_DEFAULT), STYLE_REVERSE | STYLE_BOLD, 0},
};

const struct ink_look *ink_look(enum ink ink)
{
    return &looks[ink];
}

enum ink ink_of_site(const struct model *model, site_id id)
{
    const struct site *site = &model->sites.items[id];
    switch (site->kind) {
    case SITE_CONDITIONAL:
        return INK_CONDITIONAL;
    case SITE_PARALLEL:
        return INK_PARALLEL;
    case SITE_COMMUNICATION:
        return INK_COMMUNICATION;
    case SITE_SYNC:
        return INK_SYNC;
    case SITE_KERNEL:
        return INK_KERNEL;
    case SITE_LOOP:
        return site->runtime ? INK_RUNTIME : INK_LOOP + id % (INK_CONDITIONAL - INK_LOOP);
    case SITE_FUNCTION:
        return site->runtime ? INK_RUNTIME : INK_FUNCTION + site->name % (INK_LOOP - INK_FUNCTION);
    default:
        return site->collector_total ? INK_RUNTIME : INK_REGION;
    }
}
