/* A progress bar on standard error, if that is a terminal and the work takes a while. */
#ifndef TUI_COMMANDS_PROGRESS_BAR_H
#define TUI_COMMANDS_PROGRESS_BAR_H

#include <stdint.h>

/* Sets the output path that is printed above the bar. It must last until the bar is cleared. */
void progress_bar_announce(const char *path);

/* Takes the arguments of a progress_function, and draws at most ten times a second. */
void progress_bar_show(const char *stage, uint64_t done, uint64_t total);

void progress_bar_clear(void);

#endif
