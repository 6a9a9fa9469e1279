/* Runs the recorded program so that it cannot tell catscope from its shell. */
#ifndef TUI_COMMANDS_RECORD_CHILD_H
#define TUI_COMMANDS_RECORD_CHILD_H

#include "tui/commands/record/mode.h"

/* Turns this process into the command. It returns only on failure. */
void child_exec(struct recording *recording, struct error *error);

/* Runs the command, passes signals on to it, and gives its status as waitpid() does. */
bool child_run(struct recording *recording, int *status, struct error *error);

/* Ends this process as the child ended: with its exit status, or by its signal. */
_Noreturn void child_exit_with(int status);

#endif
