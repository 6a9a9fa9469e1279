#include "tui/commands/progress_bar.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "tui/commands/command.h"

enum {
    MILLISECONDS_BETWEEN_FRAMES = 100,
    BAR_WIDTH = 30,
    LINE_WIDTH = 50
};

static struct {
    const char *announcement;
    int64_t next_frame; /* 0 before the first call */
    bool visible;
} bar;

void progress_bar_announce(const char *path)
{
    bar.announcement = path;
}

void progress_bar_show(const char *stage, uint64_t done, uint64_t total)
{
    const int64_t now = milliseconds_now();
    if (now < bar.next_frame)
        return;
    const bool first_call = bar.next_frame == 0;
    bar.next_frame = now + MILLISECONDS_BETWEEN_FRAMES;
    if (first_call || !isatty(STDERR_FILENO))
        return;
    if (bar.announcement && !bar.visible)
        tell("importing into %s", bar.announcement);

    struct label line = label_printf("%-9s %s", stage, number_size(done).text);
    if (total) {
        const double share = (double)MIN(done, total) / (double)total;
        char cells[BAR_WIDTH + 1] = "";
        memset(cells, '#', (size_t)(share * BAR_WIDTH));
        line = label_printf("%-9s [%-*s] %3d%%", stage, BAR_WIDTH, cells, (int)(share * 100));
    }
    fprintf(stderr, "\r%-*s", LINE_WIDTH, line.text);
    bar.visible = true;
}

void progress_bar_clear(void)
{
    if (bar.visible)
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    bar.announcement = NULL;
    bar.next_frame = 0;
    bar.visible = false;
}
