#include "views/draw/stacked_bar.h"

static double sum_of(const uint64_t *parts, size_t count)
{
    double sum = 0;
    for (size_t at = 0; at < count; at++)
        sum += (double)parts[at];
    return sum;
}

/* Ends are rounded, and not lengths, so that the bar has exactly its width. */
void draw_stacked_bar(struct area line, const uint64_t *parts, const struct bar_look *looks,
                      size_t count)
{
    const double whole = sum_of(parts, count);
    int x = 0;
    for (size_t at = 0; whole > 0 && at < count; at++) {
        const int end = (int)(line.width * sum_of(parts, at + 1) / whole + 0.5);
        draw_repeated(line, x, 0, end - x, looks[at].style, looks[at].mark);
        x = end;
    }
}

void draw_bar_key(struct area line, const uint64_t *parts, const struct bar_look *looks,
                  size_t count)
{
    int x = 0;
    for (size_t at = 0; at < count; at++)
        if (parts[at] && 2.0 * line.width * (double)parts[at] >= sum_of(parts, count))
            x = draw_text(line, draw_text(line, x, 0, looks[at].style, looks[at].mark) + 1, 0,
                          COLOUR_FAINT, looks[at].name) +
                2;
}
