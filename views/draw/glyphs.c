#include "views/draw/glyphs.h"

static const struct {
    const char *utf8;
    const char *ascii;
} glyphs[GLYPH_COUNT] = {
    [GLYPH_DOT] = {"·", "|"},
    [GLYPH_INTO] = {"›", ">"},
    [GLYPH_TIMES] = {"×", "x"},
    [GLYPH_ELLIPSIS] = {"…", "~"},
    [GLYPH_RULE] = {"─", "-"},
    [GLYPH_LINE] = {"│", "|"},
    [GLYPH_TICK] = {"┬", "+"},
    [GLYPH_SCALE] = {"┤", "|"},
    [GLYPH_RANGE] = {"═", "="},
    [GLYPH_CURSOR] = {"▼", "v"},
    [GLYPH_EXPANDED] = {"▾", "-"},
    [GLYPH_COLLAPSED] = {"▸", "+"},
    [GLYPH_MORE_ABOVE] = {"↑", "^"},
    [GLYPH_MORE_BELOW] = {"↓", "v"},
    [GLYPH_MORE_LEFT] = {"←", "<"},
    [GLYPH_MORE_RIGHT] = {"→", ">"},
    [GLYPH_ARROW_UP] = {"▲", "^"},
    [GLYPH_MARKER] = {"◆", "*"},
    [GLYPH_IDLE] = {"·", "."},
    [GLYPH_CARRIED] = {"↺", "@"},
    [GLYPH_BAND] = {"━", "="},
    [GLYPH_SPREAD] = {"╍", "~"},
    [GLYPH_EDGE] = {"|", "|"},
    [GLYPH_ARROW] = {"▶", ">"},
    [GLYPH_ARROW_BACK] = {"◀", "<"},
    [GLYPH_PIN] = {"▪", "*"},
    [GLYPH_LAST_CELL] = {"▉", "#"},
    [GLYPH_SHADE_1] = {"░", "."},
    [GLYPH_SHADE_2] = {"▒", "="},
    [GLYPH_SHADE_3] = {"▓", "%"},
    [GLYPH_SHADE_4] = {"█", "#"},
    [GLYPH_EIGHTH_1] = {"▁", "_"},
    {"▂", "_"},
    {"▃", "_"},
    {"▄", "+"},
    {"▅", "+"},
    {"▆", "+"},
    {"▇", "#"},
    [GLYPH_EIGHTH_8] = {"█", "#"},
};

const char *glyph_text(enum glyph glyph, bool utf8)
{
    return utf8 ? glyphs[glyph].utf8 : glyphs[glyph].ascii;
}

const char *glyph_junction(unsigned sides, bool utf8)
{
    static const char *const boxes[] = {" ", "│", "│", "│", "─", "┘", "┐", "┤",
                                        "─", "└", "┌", "├", "─", "┴", "┬", "┼"};
    static const char *const plain[] = {" ", "|", "|", "|", "-", "+", "+", "+",
                                        "-", "+", "+", "+", "-", "+", "+", "+"};
    return (utf8 ? boxes : plain)[sides];
}

const char *glyph_quadrants(unsigned quadrants, bool utf8)
{
    static const char *const blocks[] = {" ", "▘", "▝", "▀", "▖", "▌", "▞", "▛",
                                         "▗", "▚", "▐", "▜", "▄", "▙", "▟", "█"};
    static const char *const plain[] = {" ", "'",  "'", "\"", ".", ":", "/", ":",
                                        ".", "\\", ":", ":",  "_", ":", ":", "#"};
    return (utf8 ? blocks : plain)[quadrants];
}
