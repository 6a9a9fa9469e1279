/* Work that takes over 100 ms shows its progress on the bottom line, and Esc cancels it. */
#ifndef TUI_EXPLORER_BUSY_H
#define TUI_EXPLORER_BUSY_H

#include "tui/explorer/explorer.h"

/* Watches the explorer's stores from now on. The terminal must be open. */
void busy_watch(const struct explorer *explorer);

/* Restarts the timer: call it before each piece of work. */
void busy_begin(void);

/* The progress function for such work. */
bool busy_report(const char *stage, uint64_t done, uint64_t total);

#endif
