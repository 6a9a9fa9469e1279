#include "tui/explorer/busy.h"

#include "base/clock.h"
#include "tui/explorer/terminal.h"

enum {
    MS_BEFORE_NOTICE = 100,
    /* More frequent updates would use much of a slow link's bandwidth. */
    MS_BETWEEN_NOTICES = 250,
    MS_BETWEEN_POLLS = 20
};

static struct {
    int64_t start;
    int64_t next_poll;
    int64_t next_notice;
    bool noticed;
} work;

static void show_notice(const char *stage, uint64_t done, uint64_t total, int64_t now)
{
    const struct label amount =
        total ? label_printf("%d%%", (int)(100.0 * (double)done / (double)total))
              : number_size(done);
    const double seconds = (double)(now - work.start) / 1000;
    terminal_show_notice(
        label_printf("%s: %.16s in %.1f s. Esc stops.", stage, amount.text, seconds).text);
}

bool busy_report(const char *stage, uint64_t done, uint64_t total)
{
    const int64_t now = milliseconds_now();
    if (now < work.next_poll)
        return true;
    work.next_poll = now + MS_BETWEEN_POLLS;

    /* An Esc that was typed before the notice was meant for what comes after this work. */
    if (terminal_asks_to_stop(work.noticed))
        return false;
    if (now >= work.next_notice) {
        show_notice(stage, done, total, now);
        work.next_notice = now + MS_BETWEEN_NOTICES;
        work.noticed = true;
    }
    return true;
}

void busy_begin(void)
{
    work.start = milliseconds_now();
    work.next_poll = work.next_notice = work.start + MS_BEFORE_NOTICE;
    work.noticed = false;
}

void busy_watch(const struct explorer *explorer)
{
    store_watch(explorer->view.store, busy_report);
    if (explorer->view.baseline)
        store_watch(explorer->view.baseline, busy_report);
}
