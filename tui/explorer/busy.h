/* Work that takes longer than a blink shows its progress on the bottom line, and yields to Esc. */
#ifndef TUI_EXPLORER_BUSY_H
#define TUI_EXPLORER_BUSY_H

#include "tui/explorer/explorer.h"

/* Watches the explorer's stores from now on. The terminal must be open. */
void busy_watch(const struct explorer *explorer);

/* Starts the blink anew: call it before each piece of work. */
void busy_begin(void);

#endif
