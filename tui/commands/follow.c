#include "tui/commands/follow.h"

#include "base/clock.h"
#include "tui/commands/command.h"
#include "tui/explorer/busy.h"
#include "tui/explorer/terminal.h"

enum {
    REFRESH_MS = 2000,
    /* A login node is shared, so the pause is at least this many times as long as a refresh. */
    PAUSE_FACTOR = 4
};

static bool report_nothing(const char *stage, uint64_t done, uint64_t total)
{
    (void)stage;
    (void)done;
    (void)total;
    return !terminal_asks_to_stop(false);
}

/* On failure, `shown` says why. */
static struct store *read_logs(struct follower *follower, bool only_status, struct explorer *shown)
{
    struct import_request request = follower->request;
    struct error error = {0};
    request.only_status = only_status;
    if (follower->on_terminal)
        request.progress = only_status ? report_nothing : busy_report;
    busy_begin();
    struct store *store = inputs_import_temporarily(request, &error);
    if (!store)
        view_say(&shown->view, "%s", error.message);
    return store;
}

static void replace_store(struct explorer *explorer, struct store *store)
{
    struct store *old = explorer->view.store;
    explorer_replace_store(explorer, store);
    store_close(old);
}

static void refresh(struct follower *follower)
{
    const int64_t start = milliseconds_now();
    struct store *store = read_logs(follower, true, follower->now);
    if (store)
        replace_store(follower->now, follower->statuses = store);
    const int64_t end = milliseconds_now();
    follower->due = end + MAX(REFRESH_MS, PAUSE_FACTOR * (end - start));
}

static bool read_run(struct follower *follower, struct explorer *shown)
{
    const time_t present = time(NULL);
    struct store *store = read_logs(follower, false, shown);
    if (!store)
        return false;
    const struct explorer *now = follower->now;
    if (follower->run.view.store)
        replace_store(&follower->run, store);
    else
        explorer_open(&follower->run, &(struct explorer_setup){.store = store,
                                                               .keymap = now->keymap,
                                                               .source_paths = now->source.paths,
                                                               .utf8 = now->view.utf8,
                                                               .height = now->height});
    strftime(follower->read_at.text, sizeof follower->read_at.text, "%T", localtime(&present));
    return true;
}

static struct explorer *show_run(struct follower *follower, enum action pane)
{
    struct explorer *run = &follower->run;
    if (explorer_pane(run, pane))
        follower->pane_of_run = pane;
    explorer_show(run, explorer_pane(run, follower->pane_of_run)
                           ? explorer_pane(run, follower->pane_of_run)
                           : &run->panes[0]);
    if (explorer_pane(run, pane))
        view_say(&run->view, "This is the run until %s. %s reads it again.", follower->read_at.text,
                 keymap_keys(run->keymap, ACTION_NONE, ACTION_REDRAW, 1).text);
    else
        view_say(&run->view, "Cannot %s.", action_help(pane));
    return run;
}

void follow_begin(struct follower *follower, struct explorer *now, bool on_terminal)
{
    follower->now = now;
    follower->on_terminal = on_terminal;
    follower->due = milliseconds_now() + REFRESH_MS;
}

struct explorer *follow_step(struct follower *follower, struct explorer *shown)
{
    if (!follower || shown->request == REQUEST_QUIT)
        return shown;
    struct explorer *now = follower->now;
    const enum action pane = shown->lacked_pane ? shown->lacked_pane : shown->active->type->action;
    shown->lacked_pane = ACTION_NONE;
    if (shown == now && pane != ACTION_NOW) {
        now->beside = NULL;
        now->view.message.length = 0;
        explorer_show(now, explorer_pane(now, ACTION_NOW));
        if (follower->run.view.store || read_run(follower, now))
            return show_run(follower, pane);
    } else if (shown != now && pane != ACTION_NOW) {
        follower->pane_of_run = shown->active->type->action;
        const bool is_wanted = shown->is_reload_wanted;
        shown->is_reload_wanted = false;
        if (is_wanted && read_run(follower, shown))
            show_run(follower, follower->pane_of_run);
        return shown;
    }
    if (milliseconds_now() >= follower->due)
        refresh(follower);
    return now;
}

int follow_patience(const struct follower *follower, const struct explorer *shown)
{
    return follower && shown == follower->now ? (int)MAX(follower->due - milliseconds_now(), 0)
                                              : -1;
}

void follow_close(struct follower *follower)
{
    struct store *store = follower->run.view.store;
    if (store)
        explorer_close(&follower->run);
    store_close(store);
    store_close(follower->statuses);
}
