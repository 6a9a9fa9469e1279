/* The statistics of calls, and how many take how long, on a logarithmic axis. */
#include <math.h>

#include "base/alloc.h"
#include "views/calls/calls.h"
#include "views/data/counts.h"
#include "views/draw/upright_bar.h"
#include "views/text/labels.h"

enum {
    MARGIN = 8,
    BIN_WIDTH = 2,
    TICK_DISTANCE = 6 /* in bins */
};

struct bins {
    double low; /* logarithms */
    double high;
    int count;
};

static int bin_of(const struct bins *bins, uint64_t duration)
{
    const double share = bins->high > bins->low
                             ? (log1p((double)duration) - bins->low) / (bins->high - bins->low)
                             : 0;
    return (int)MAX(MIN(share * bins->count, bins->count - 1), 0);
}

static void draw_statistics(const struct calls *calls, const char *title, struct area area)
{
    static const struct {
        const char *name;
        double percent;
    } marks[] = {{"min", 0}, {"median", 50}, {"95th percentile", 95}, {"max", 100}};
    const struct model *model = store_model(calls->store);
    const struct distribution *durations = &calls->all.durations;
    const struct label totals = label_printf("  %.32s, %.32s in all",
                                             number_counted(durations->count, "call", "calls").text,
                                             label_time(model, calls->all.total).text);
    const int end =
        draw_within(area, 1, 0, area.width - 1 - (int)strlen(totals.text), COLOUR_HEADING, title);
    draw_text(area, end, 0, COLOUR_PLAIN, totals.text);
    int x = 1;
    for (size_t at = 0; at < COUNT_OF(marks); at++) {
        x = draw_text(area, x, 1, COLOUR_FAINT, marks[at].name) + 1;
        const uint64_t duration = distribution_percentile(durations, marks[at].percent);
        x = draw_text(area, x, 1, COLOUR_PLAIN, label_short_time(model, duration).text) + 3;
    }
}

static void draw_axis(const struct model *model, const struct bins *bins, struct area line)
{
    draw_repeated(line, 0, 0, bins->count * BIN_WIDTH, COLOUR_FAINT,
                  glyph_text(GLYPH_RULE, line.canvas->utf8));
    for (int bin = 0; bin == 0 || bin + TICK_DISTANCE - 1 <= bins->count; bin += TICK_DISTANCE) {
        const double duration = expm1(bins->low + (bins->high - bins->low) * bin / bins->count);
        draw_text(line, draw_glyph(line, bin * BIN_WIDTH, 0, COLOUR_FAINT, GLYPH_TICK), 0,
                  COLOUR_PLAIN,
                  label_short_time(model, (uint64_t)MIN(duration + 0.5, 0x1p63)).text);
    }
}

void calls_draw_summary(const struct calls *calls, const char *title, uint64_t marked,
                        struct area area)
{
    const struct distribution *durations = &calls->all.durations;
    draw_statistics(calls, title, area);
    const int height = area.height - CALL_SUMMARY_ROWS;
    if (height < 1 || durations->sorted.count < 2 || area.width < 2 * MARGIN)
        return;
    const struct area bars = area_columns(area_rows(area, 2, height + 1), MARGIN, area.width);
    const struct bins bins = {log1p((double)durations->sorted.items[0].key),
                              log1p((double)vec_last(&durations->sorted)->key),
                              (bars.width - 1) / BIN_WIDTH};
    uint64_t *counts = NEW_ARRAY(uint64_t, (size_t)bins.count);
    uint64_t most = 0;
    vec_each (const struct map_slot, slot, &durations->sorted) {
        uint64_t *count = &counts[bin_of(&bins, slot->key)];
        *count += slot->value;
        most = MAX(most, *count);
    }
    for (int x = 0; x < bins.count * BIN_WIDTH; x++) {
        const bool is_marked = marked != UNKNOWN && bin_of(&bins, marked) == x / BIN_WIDTH;
        draw_upright_bar(area_rows(bars, 0, height), x, is_marked ? COLOUR_KEY : COLOUR_NEEDED,
                         count_scale(counts[x / BIN_WIDTH], most, 8 * height));
    }
    draw_before(area, MARGIN - 2, 2, COLOUR_PLAIN, number_compact(most).text);
    draw_glyph(area, MARGIN - 1, 2, COLOUR_FAINT, GLYPH_SCALE);
    if (height > 1)
        draw_before(area, MARGIN - 2, 3, COLOUR_FAINT, "calls");
    draw_axis(store_model(calls->store), &bins, area_rows(bars, height, 1));
    free(counts);
}
