/*
 * `catscope --follow`. One explorer shows the Now pane, from the statuses of the logs, which it
 * reads again and again. Any other pane is shown by a second, which has the run up to some moment.
 */
#ifndef TUI_COMMANDS_FOLLOW_H
#define TUI_COMMANDS_FOLLOW_H

#include "import/import.h"
#include "tui/explorer/explorer.h"

/* Set the first two, and leave the rest zeroed. */
struct follower {
    struct import_request request;
    struct store *statuses; /* that of `now`, which it replaces and closes */
    bool on_terminal;
    struct explorer *now;
    struct explorer run; /* open if it has a store */
    enum action pane_of_run;
    struct label read_at;
    int64_t due;
};

/* `now` is open on the statuses. */
void follow_begin(struct follower *follower, struct explorer *now, bool on_terminal);

/* The next two take NULL, for an explorer that follows nothing. */

/* Call it after each event. It refreshes if that is due, and returns the explorer to show. */
struct explorer *follow_step(struct follower *follower, struct explorer *shown);

/* The milliseconds until the next refresh, or -1 if `shown` has none. */
int follow_patience(const struct follower *follower, const struct explorer *shown);

/* Closes the second explorer and both stores. */
void follow_close(struct follower *follower);

#endif
